//! Making each call of an async function a holder of its own.

use proc_macro2::{Ident, Span, TokenStream, TokenTree};
use quote::{ToTokens, format_ident, quote};
use syn::{FnArg, Pat, PatType, ReturnType, Type, parse_quote};

use super::body::{mentions, ours_at, refill, starts_with, wrap};
use super::function::Function;

/// How a function gives a future.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Future {
    AsyncFn,
    /// `impl Future`.
    Opaque,
    /// `Pin<Box<dyn Future>>`, as `async_trait` writes, or `BoxFuture`.
    Boxed,
}

impl Future {
    pub(super) fn of(function: &Function) -> Option<Self> {
        match &function.signature.output {
            _ if function.signature.asyncness.is_some() => Some(Self::AsyncFn),
            ReturnType::Type(_, returned) => Self::returned_as(returned),
            ReturnType::Default => None,
        }
    }

    fn returned_as(returned: &Type) -> Option<Self> {
        match returned {
            Type::Group(group) => Self::returned_as(&group.elem),
            Type::ImplTrait(opaque) => {
                let is_future = |bound: &syn::TypeParamBound| {
                    matches!(bound, syn::TypeParamBound::Trait(bound)
                        if bound.path.segments.last().is_some_and(|last| last.ident == "Future"))
                };
                opaque.bounds.iter().any(is_future).then_some(Self::Opaque)
            }
            Type::Path(named) => {
                let name = &named.path.segments.last()?.ident;
                let is_pinned =
                    name == "Pin" && ["Box", "dyn", "Future"].iter().all(|it| mentions(named, it));
                (is_pinned || name == "BoxFuture" || name == "LocalBoxFuture")
                    .then_some(Self::Boxed)
            }
            _ => None,
        }
    }
}

/// Runs the body's future in a new `Scope`, which `scope` makes.
pub(super) fn run_in_scope(function: &mut Function, future: Future, scope: &TokenStream) {
    let returned = match &function.signature.output {
        ReturnType::Type(_, returned) => returned.to_token_stream(),
        ReturnType::Default => quote!(()),
    };
    let arguments = match future {
        Future::AsyncFn => move_arguments(function),
        Future::Opaque | Future::Boxed => TokenStream::new(),
    };
    // An async block does not know the function's return type, which `?` and coercions need.
    let typed = (!mentions(&returned, "impl") && returned.to_string() != "!").then(|| {
        quote! {
            if let ::core::option::Option::Some(__returned) = ::core::option::Option::None::<#returned> {
                return __returned;
            }
        }
    });
    wrap(function, |body| match future {
        Future::AsyncFn => quote!(#scope.run(async move { #typed #arguments #body }).await),
        Future::Opaque => quote!(#scope.__start(move || #body)),
        Future::Boxed => quote!(::std::boxed::Box::pin(#scope.__start(move || -> #returned #body))),
    });
}

/// Runs each async block that awaits a lock in a new `Scope`, which `scope` makes.
///
/// That is what is left of an async function once `#[tokio::main]` has made it a plain one.
pub(super) fn scope_async_blocks(tokens: TokenStream, scope: &TokenStream) -> TokenStream {
    let tokens: Vec<TokenTree> = tokens.into_iter().collect();
    let (mut rest, mut written) = (&tokens[..], TokenStream::new());
    while let Some(first) = rest.first() {
        let keywords = if starts_with(rest, &["async", "move"]) { 2 } else { 1 };
        let (length, tokens) = match (first, rest.get(keywords)) {
            (TokenTree::Ident(word), Some(TokenTree::Group(block)))
                if word == "async" && awaits_a_lock(&block.stream()) =>
            {
                let block = &rest[..=keywords];
                (block.len(), quote!(#scope.run(#(#block)*)))
            }
            (TokenTree::Group(group), _) => {
                (1, refill(group, scope_async_blocks(group.stream(), scope)))
            }
            _ => (1, first.to_token_stream()),
        };
        written.extend(tokens);
        rest = &rest[length..];
    }
    written
}

pub(super) fn awaits_a_lock(tokens: &TokenStream) -> bool {
    tokens.to_string().contains("lock_async")
}

/// `async_trait` has moved the token into the future with `let locks = locks;`, which needs a `mut`.
pub(super) fn keep_mutable(tokens: TokenStream, token: &Ident) -> TokenStream {
    let (tokens, name): (Vec<TokenTree>, _) = (tokens.into_iter().collect(), token.to_string());
    let written = tokens.iter().enumerate().map(|(index, tree)| match tree {
        TokenTree::Group(group) => refill(group, keep_mutable(group.stream(), token)),
        _ if starts_with(&tokens[index..], &["let", &name, "=", &name, ";"]) => {
            let mutable = syn::Token![mut](ours_at(token.span()));
            quote!(#tree #mutable)
        }
        _ => tree.to_token_stream(),
    });
    written.collect()
}

/// What the signature calls an argument that the block binds again. Clippy would object to using a `_name`.
pub(super) fn moved_in(name: &Ident) -> Ident {
    let mut argument = name.clone();
    if name.to_string().starts_with('_') {
        argument.set_span(ours_at(name.span()));
    }
    argument
}

/// Statements that bind every argument inside the block, so that they are dropped as in an `async fn`.
fn move_arguments(function: &mut Function) -> TokenStream {
    if function.block().is_none() {
        return TokenStream::new();
    }
    let inputs = function.signature.inputs.iter_mut().enumerate();
    let statements = inputs.filter_map(|(index, input)| {
        let FnArg::Typed(PatType { attrs, pat, .. }) = input else { return None };
        Some(match &mut **pat {
            Pat::Ident(binding) if binding.by_ref.is_none() && binding.subpat.is_none() => {
                let (mutable, name) = (binding.mutability.take(), binding.ident.clone());
                binding.ident = moved_in(&name);
                let argument = &binding.ident;
                let set = syn::Token![let](ours_at(name.span()));
                let end = syn::Token![;](ours_at(name.span()));
                quote!(#(#attrs)* #set #mutable #name = #argument #end)
            }
            pattern => {
                let name: Ident = format_ident!("argument_{index}", span = Span::mixed_site());
                let pattern = std::mem::replace(pattern, parse_quote!(#name));
                quote!(#(#attrs)* let mut #name = #name; #(#attrs)* let #pattern = #name;)
            }
        })
    });
    statements.collect()
}
