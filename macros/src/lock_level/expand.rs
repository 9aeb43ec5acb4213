//! Rewriting the function.
//!
//! After a mistake the function is still emitted, with the error standing as the
//! token's type. The compiler then says nothing more about the token, in the body
//! or in any caller.

use proc_macro2::{Ident, Span, TokenStream, TokenTree};
use quote::{ToTokens, quote};
use syn::punctuated::Punctuated;
use syn::spanned::Spanned;
use syn::{
    AngleBracketedGenericArguments, Attribute, Error, GenericArgument, ItemTrait, Lifetime, Meta,
    Pat, Path, PathArguments, PathSegment, TraitItem, Type, Visibility, parse_quote, token,
};

use super::args::{Args, level_set};
use super::body::{find, ours_at, wrap};
use super::function::{Function, TokenParameter};
use super::mistakes::{guard_of_borrowed_token, new_root};
use super::passing::check_passing;
use super::task::{
    Future, awaits_a_lock, keep_mutable, moved_in, run_in_scope, scope_async_blocks,
};

pub(crate) fn expand(args: TokenStream, item: &TokenStream) -> TokenStream {
    let Ok(mut function) = syn::parse2::<Function>(item.clone()) else {
        if let (true, Ok(declaration)) = (args.is_empty(), syn::parse2(item.clone())) {
            return expand_methods(declaration);
        }
        let message = "`#[lock_level]` goes on a function: move it to each `fn` that takes or needs \
                       locks; in a trait with `#[automock]`, also put a bare `#[lock_level]` above that";
        let fault = Error::new(Span::call_site(), message).into_compile_error();
        return quote!(#fault #item);
    };
    let (args, fault) = Args::parse(with_stacked(args, &mut function.attrs));
    let new_root = new_root(&function).map(Error::into_compile_error);
    if let (None, None, Some(level)) = (&fault, Future::of(&function), args.acquires.first())
        && awaits_a_lock(&function.body)
    {
        let scope = quote!(<#level>::__entry::<()>().__scope());
        function.body = scope_async_blocks(function.body, &scope);
    }
    let unplaced = match &args.entry {
        Some(root) => write_entry(&mut function, root, &args, fault),
        None => write_token(&mut function, &args, fault),
    };
    let unplaced = unplaced.map(Error::into_compile_error);
    let doc = locks_section(&function, &args);
    let Function { attrs, visibility, signature, body } = function;
    quote!(#new_root #unplaced #(#attrs)* #doc #visibility #signature #body)
}

/// Expands a trait's methods now, before a macro on the trait that would copy their attributes.
fn expand_methods(mut declaration: ItemTrait) -> TokenStream {
    for item in &mut declaration.items {
        let TraitItem::Fn(method) = item else { continue };
        if !method.attrs.iter().any(is_ours) {
            continue;
        }
        let Ok(mut function) = syn::parse2::<Function>(method.to_token_stream()) else { continue };
        function.name_token_lifetime();
        let Function { attrs, visibility, signature, body } = function;
        *item = TraitItem::Verbatim(expand(
            TokenStream::new(),
            &quote!(#(#attrs)* #visibility #signature #body),
        ));
    }
    declaration.into_token_stream()
}

fn locks_section(function: &Function, args: &Args) -> TokenStream {
    let is_text =
        |attr: &Attribute| matches!(&attr.meta, Meta::NameValue(it) if it.path.is_ident("doc"));
    let text = args.doc();
    if function.attrs.iter().any(is_text) {
        let section = format!("\n# Locks\n{text}");
        quote!(#[doc = #section])
    } else if matches!(function.visibility, Visibility::Inherited) {
        // It may be a trait's method, which shows the trait's docs only if it has none.
        TokenStream::new()
    } else {
        // An undocumented function must stay so for `missing_docs`.
        quote!(#[cfg_attr(doc, doc = #text)])
    }
}

fn is_ours(attr: &Attribute) -> bool {
    attr.path().segments.last().is_some_and(|last| last.ident == "lock_level")
}

/// Takes in the options of any further `#[lock_level]`, such as one that `cfg_attr` adds.
fn with_stacked(args: TokenStream, attrs: &mut Vec<Attribute>) -> TokenStream {
    let stacked = attrs.extract_if(.., |attr| is_ours(attr)).filter_map(|attr| match attr.meta {
        Meta::List(list) => Some(list.tokens),
        _ => None,
    });
    let lists = std::iter::once(args).chain(stacked).filter(|list| !list.is_empty());
    let lists = lists.map(|list| match list.clone().into_iter().last() {
        Some(TokenTree::Punct(mark)) if mark.as_char() == ',' => list,
        _ => quote!(#list,),
    });
    lists.collect()
}

/// The token's `Acquires`. That of an async function is the library's `Async`.
fn acquires(args: &Args, future: Option<Future>) -> TokenStream {
    let levels = level_set(&args.acquires);
    if future.is_some() { quote!(::core::task::Poll<#levels>) } else { levels }
}

/// Fills in the token's type. Returns a fault that found no place in the function.
fn write_token(function: &mut Function, args: &Args, fault: Option<Error>) -> Option<Error> {
    let (has_body, future) = (function.block().is_some(), Future::of(function));
    let scoped = future.filter(|_| has_body && !args.acquires.is_empty());
    // `async_trait` has already run, and bounds only the lifetimes that it could see.
    let mut lifetimes = function.signature.generics.lifetimes().map(|it| &it.lifetime);
    let unwritten = lifetimes.find(|it| it.ident == "async_trait").cloned();
    let mut parameters = function.token_parameters().into_iter();
    let Some(first) = parameters.next() else {
        drop(parameters);
        return report_missing_token(function, args, fault);
    };
    // A `Token` by another path is someone else's type, such as a lexer's.
    let second = parameters.find(|other| names(other).eq(names(&first))).map(|second| {
        Error::new_spanned(second.pattern, "a function has one token: remove this parameter")
    });
    let TokenParameter { pattern, path, fault: by_reference } = first;
    let PathSegment { ident, arguments } = path.segments.last_mut()?;
    // Errors about the type then point at `Token`, not at the attribute.
    let place = ident.span();
    let (lifetime, written_out) = lifetime_of(arguments);
    let lifetime = lifetime.or(unwritten).unwrap_or_else(|| parse_quote!('_));
    let fault = fault.or(by_reference).or(second).or(written_out);
    let is_sound = fault.is_none();
    let sets = match fault {
        Some(fault) => {
            // As a length: in a type's place the error would be taken for `()`.
            let fault = args.expression_for(fault);
            [quote!([(); #fault]), quote!(())]
        }
        None => [acquires(args, future), level_set(&args.holds)],
    };
    let sets = sets.map(|set| GenericArgument::Type(Type::Verbatim(set)));
    *arguments = PathArguments::AngleBracketed(AngleBracketedGenericArguments {
        colon2_token: None,
        lt_token: syn::Token![<](place),
        args: std::iter::once(GenericArgument::Lifetime(lifetime.clone()))
            .chain(sets)
            .collect::<Punctuated<_, _>>(),
        gt_token: syn::Token![>](place),
    });
    let Pat::Ident(binding) = pattern else { return None };
    let name = binding.ident.clone();
    if has_body {
        binding.mutability.get_or_insert(token::Mut { span: ours_at(name.span()) });
    }
    if let Some(fault) = guard_of_borrowed_token(function, &name, &lifetime) {
        // In place of the body, whose own error would follow.
        wrap(function, |_| fault.into_compile_error());
    } else if is_sound {
        if future == Some(Future::Boxed) {
            function.body = keep_mutable(function.body.clone(), &name);
        }
        check_passing(function, &name);
        if let Some(future) = scoped {
            let token = if future == Future::AsyncFn { moved_in(&name) } else { name };
            run_in_scope(function, future, &quote!(#token.__scope()));
        }
    }
    None
}

fn names<'p>(parameter: &'p TokenParameter<'_>) -> impl Iterator<Item = &'p Ident> {
    parameter.path.segments.iter().map(|segment| &segment.ident)
}

/// The lifetime in `Token<'a>`, and a fault if more than that is written.
fn lifetime_of(arguments: &PathArguments) -> (Option<Lifetime>, Option<Error>) {
    let (mut lifetime, mut fault) = (None, None);
    if let PathArguments::AngleBracketed(written) = arguments {
        for argument in &written.args {
            if let GenericArgument::Lifetime(given) = argument {
                lifetime = Some(given.clone());
            } else {
                let message =
                    "`#[lock_level]` writes the token's levels: leave just `Token` or `Token<'a>`";
                fault.get_or_insert(Error::new_spanned(argument, message));
            }
        }
    }
    (lifetime, fault)
}

fn report_missing_token(
    function: &mut Function,
    args: &Args,
    fault: Option<Error>,
) -> Option<Error> {
    let fault = fault.unwrap_or_else(|| {
        let name = &function.signature.ident;
        // Such a method is one that a mocking macro wrote, with a copy of this attribute.
        let message = if name.to_string().starts_with("expect_") {
            "`#[automock]` copies this attribute: put a bare `#[lock_level]` on the trait, above it"
                .into()
        } else {
            format!(
                "`{name}` has no token: add the parameter `locks: Token`, \
                 or keep its signature by adding `entry(locks)` to the attribute"
            )
        };
        Error::new(name.span(), message)
    });
    // Define the usual name if the body uses it, or each use would be another error.
    match find(function.body.clone(), "locks", &|_| true) {
        Some(locks) => {
            bind(function, &locks, &args.expression_for(fault));
            None
        }
        None => Some(fault),
    }
}

/// Gives the body its root. Returns a fault that found no place in the function.
fn write_entry(
    function: &mut Function,
    root: &Ident,
    args: &Args,
    fault: Option<Error>,
) -> Option<Error> {
    if function.block().is_none() {
        let message = "`entry(..)` needs a body: put the attribute on each implementation";
        return fault.or(Some(Error::new(root.span(), message)));
    }
    let has_token =
        function.token_parameters().into_iter().find(TokenParameter::is_surely_ours).map(|token| {
            let message =
                "this function already has a token: remove `entry(..)`, or this parameter";
            Error::new_spanned(token.pattern, message)
        });
    if let Some(fault) = fault.or(has_token) {
        bind(function, root, &args.expression_for(fault));
        return None;
    }
    check_passing(function, root);
    let future = Future::of(function);
    if let Some(future) = future {
        run_in_scope(function, future, &quote!(#root.__scope()));
    }
    bind(function, root, &root_of(args.acquires.first()?, &acquires(args, future)));
    None
}

/// Calls the level's own `__entry`. Any other type finds the trait's, whose error says what is wrong.
fn root_of(level: &Path, acquires: &TokenStream) -> TokenStream {
    let entry = Ident::new("__entry", ours_at(level.span()));
    quote!({
        #[diagnostic::on_unimplemented(
            message = "`{Self}` is not a lock level",
            label = "expected a level",
            note = "use a type from `mkit_locks::level`, or one made by `#[derive(LockOrder)]`"
        )]
        trait __Level {}
        trait __Entry {
            fn __entry<Acquires>() {}
        }
        impl<Any: __Level> __Entry for Any {}
        <#level>::#entry::<#acquires>()
    })
}

/// Puts `let mut name = value;` before the body.
fn bind(function: &mut Function, name: &Ident, value: &TokenStream) {
    let mutable = token::Mut { span: ours_at(name.span()) };
    wrap(function, |body| quote!(let #mutable #name = #value; #body));
}
