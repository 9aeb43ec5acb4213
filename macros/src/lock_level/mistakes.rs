//! Mistakes in a body that can be seen in its text, and that the compiler would word badly or miss.

use proc_macro2::{Ident, TokenTree};
use quote::ToTokens;
use syn::{Error, Lifetime};

use super::body::{Around, ends_with, find, mentions, starts_with};
use super::function::Function;

/// `Unlocked::new()`, unless that is plainly someone else's type.
pub(super) fn new_root(function: &Function) -> Option<Error> {
    // Printing is much faster than walking, and nearly every body stops here.
    if !function.body.to_string().contains("Unlocked") {
        return None;
    }
    let is_ours = |Around { mut before, mut after }: Around<'_>| {
        if ends_with(before, &["mkit_locks", ":", ":"]) {
            before = &before[..before.len() - 3];
        } else if ends_with(before, &[":", ":"]) && ends_in_name(&before[..before.len() - 2]) {
            return false;
        }
        // `<Unlocked>::new()`, but not `Vault::<Unlocked>::new()`.
        if ends_with(before, &["<"]) && starts_with(after, &[">"]) {
            let outside = &before[..before.len() - 1];
            if ends_with(outside, &[":", ":"]) || ends_in_name(outside) {
                return false;
            }
            after = &after[1..];
        }
        starts_with(after, &[":", ":", "new", "()"])
    };
    let root = find(function.body.clone(), "Unlocked", &is_ours)?;
    let message = "this function already has a token, and a new root would hide what it holds: \
                   use that token or its guard; for another thread, lend a proof with `share()`, \
                   or make the root in a separate function";
    Some(Error::new(root.span(), message))
}

/// `token.lock(..)` as the only source of a guard that must outlive the function.
pub(super) fn guard_of_borrowed_token(
    function: &Function,
    token: &Ident,
    lifetime: &Lifetime,
) -> Option<Error> {
    let (signature, life) = (&function.signature, lifetime.ident.to_string());
    let has_lifetime = |around: Around<'_>| starts_with(around.after, &["<", "'", &life]);
    let returned = signature.output.to_token_stream();
    ["Guard", "TaskGuard"].iter().find_map(|guard| find(returned.clone(), guard, &has_lifetime))?;
    let could_lend = |input: &&syn::FnArg| {
        mentions(input, &life) || (life == "_" && input.to_token_stream().to_string().contains('&'))
    };
    let (body, name) = (&function.body, token.to_string());
    let is_lock = |around: &Around<'_>| {
        ["lock", "lock_async"].iter().any(|verb| starts_with(around.after, &[".", verb]))
    };
    let has_other_source = signature.inputs.iter().filter(could_lend).count() > 1
        || body.to_string().contains("into_")
        || find(body.clone(), &name, &|around| !is_lock(&around)).is_some();
    let call =
        find(body.clone(), &name, &|around| is_lock(&around)).filter(|_| !has_other_source)?;
    let message = format!(
        "this guard borrows `{name}`, so it cannot be returned: use `into_lock` \
         (or `into_lock_async`) in place of each `lock` that it comes from"
    );
    Some(Error::new(call.span(), message))
}

fn ends_in_name(tokens: &[TokenTree]) -> bool {
    matches!(tokens.last(), Some(TokenTree::Ident(_)))
}
