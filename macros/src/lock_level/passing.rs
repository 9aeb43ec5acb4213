//! Our own error for `callee(locks)` where `callee(locks.token())` is needed.
//!
//! The compiler's is "mismatched types". So the argument becomes `locks.__pass(0)`,
//! which is the same token if the types agree, and otherwise a bound with our words.

use proc_macro2::{Delimiter, Ident, Literal, TokenStream, TokenTree};
use quote::quote_spanned;

use super::body::{Around, ends_with, find, refill, starts_with};
use super::function::Function;

/// Words that can stand before parentheses that are no call.
const KEYWORDS: [&str; 10] =
    ["break", "else", "for", "if", "in", "let", "match", "mut", "return", "while"];

/// It leaves the body alone unless each use of the name is surely the token.
pub(super) fn check_passing(function: &mut Function, token: &Ident) {
    let name = token.to_string();
    let is_bare = |around: Around<'_>| !starts_with(around.after, &["."]);
    if find(function.body.clone(), &name, &is_bare).is_none() {
        return;
    }
    let rewritten = rewrite(function.body.clone(), token, false);
    // Any other bare use might bind the name to something else.
    if find(rewritten.clone(), &name, &is_bare).is_none() {
        function.body = rewritten;
    }
}

/// `is_call` if `tokens` are the arguments of a function or method.
fn rewrite(tokens: TokenStream, token: &Ident, is_call: bool) -> TokenStream {
    let tokens: Vec<TokenTree> = tokens.into_iter().collect();
    // Commas between bars separate a closure's parameters.
    let is_call = is_call
        && !tokens.iter().any(|it| matches!(it, TokenTree::Punct(mark) if mark.as_char() == '|'));
    let mut written = TokenStream::new();
    for (index, tree) in tokens.iter().enumerate() {
        let (before, after) = (&tokens[..index], &tokens[index + 1..]);
        match tree {
            // A macro may print its arguments, or bind them.
            TokenTree::Group(group) if !ends_with(before, &["!"]) => {
                let is_call = group.delimiter() == Delimiter::Parenthesis && ends_in_callee(before);
                written.extend(refill(group, rewrite(group.stream(), token, is_call)));
            }
            TokenTree::Ident(name)
                if is_call
                    && name == token
                    && (before.is_empty() || ends_with(before, &[","]))
                    && (after.is_empty() || starts_with(after, &[","])) =>
            {
                let mut zero = Literal::u8_unsuffixed(0);
                zero.set_span(name.span());
                written.extend(quote_spanned!(name.span()=> #name.__pass(#zero)));
            }
            other => written.extend([other.clone()]),
        }
    }
    written
}

/// A capitalised name could start a pattern.
fn ends_in_callee(tokens: &[TokenTree]) -> bool {
    let Some(TokenTree::Ident(name)) = tokens.last() else { return false };
    let name = name.to_string();
    name.starts_with(char::is_lowercase) && !KEYWORDS.contains(&name.as_str())
}
