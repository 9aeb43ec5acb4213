//! Searching and wrapping a function's body, without parsing it.

use proc_macro2::{Delimiter, Group, Ident, Span, TokenStream, TokenTree};
use quote::{ToTokens, quote};

use super::function::Function;

/// A span that points at the user's code but counts as ours, so that lints such as `unused_mut` pass over it.
pub(super) fn ours_at(place: Span) -> Span {
    Span::call_site().located_at(place)
}

/// The tokens on each side of a name, within its brackets.
pub(super) struct Around<'a> {
    pub(super) before: &'a [TokenTree],
    pub(super) after: &'a [TokenTree],
}

/// The first use of the name `wanted`, at any depth, whose surroundings fit.
pub(super) fn find(
    tokens: TokenStream,
    wanted: &str,
    fits: &dyn Fn(Around<'_>) -> bool,
) -> Option<Ident> {
    let tokens: Vec<TokenTree> = tokens.into_iter().collect();
    tokens.iter().enumerate().find_map(|(index, token)| match token {
        TokenTree::Group(group) => find(group.stream(), wanted, fits),
        TokenTree::Ident(name) if name == wanted => {
            let around = Around { before: &tokens[..index], after: &tokens[index + 1..] };
            fits(around).then(|| name.clone())
        }
        _ => None,
    })
}

pub(super) fn mentions(tokens: &impl ToTokens, name: &str) -> bool {
    find(tokens.to_token_stream(), name, &|_| true).is_some()
}

/// Whether `tokens` start with these, each as it is printed.
pub(super) fn starts_with(tokens: &[TokenTree], start: &[&str]) -> bool {
    tokens.len() >= start.len()
        && tokens.iter().zip(start).all(|(it, text)| it.to_string() == *text)
}

pub(super) fn ends_with(tokens: &[TokenTree], end: &[&str]) -> bool {
    starts_with(&tokens[tokens.len().saturating_sub(end.len())..], end)
}

/// The same brackets around other tokens.
pub(super) fn refill(group: &Group, tokens: TokenStream) -> TokenStream {
    let mut new = Group::new(group.delimiter(), tokens);
    new.set_span(group.span());
    new.into_token_stream()
}

/// Replaces the body with what `write` makes of it. Its inner attributes stay the function's.
pub(super) fn wrap(function: &mut Function, write: impl FnOnce(Group) -> TokenStream) {
    let Some(block) = function.block() else { return };
    let tokens: Vec<TokenTree> = block.stream().into_iter().collect();
    let attributes = tokens.chunks_exact(3).take_while(|it| starts_with(it, &["#", "!"])).count();
    let (attributes, statements) = tokens.split_at(attributes * 3);
    // The body keeps a block of its own, so that its items still come before any statement.
    let mut inner = Group::new(Delimiter::Brace, statements.iter().cloned().collect());
    inner.set_span(ours_at(block.span()));
    let written = write(inner);
    let mut outer = Group::new(Delimiter::Brace, quote!(#(#attributes)* #written));
    outer.set_span(block.span());
    function.body = outer.into_token_stream();
}
