//! Any function: free, a method, or a trait's declaration.

use proc_macro2::{Delimiter, Group, Ident, TokenStream, TokenTree};
use quote::ToTokens;
use syn::parse::{Parse, ParseStream};
use syn::{
    Attribute, Error, FnArg, Pat, Path, PathArguments, Result, Signature, Type, Visibility,
    parse_quote,
};

pub(super) struct Function {
    pub(super) attrs: Vec<Attribute>,
    pub(super) visibility: Visibility,
    pub(super) signature: Signature,
    /// A block or `;`. It is never parsed, so a half-typed body is the compiler's to report.
    pub(super) body: TokenStream,
}

impl Parse for Function {
    fn parse(input: ParseStream<'_>) -> Result<Self> {
        Ok(Self {
            attrs: input.call(Attribute::parse_outer)?,
            visibility: input.parse()?,
            signature: input.parse()?,
            body: input.parse()?,
        })
    }
}

pub(super) struct TokenParameter<'a> {
    pub(super) pattern: &'a mut Pat,
    pub(super) path: &'a mut Path,
    /// A fault in how it is passed.
    pub(super) fault: Option<Error>,
}

impl TokenParameter<'_> {
    /// Other crates have a `Token` too, and a macro cannot resolve names.
    pub(super) fn is_surely_ours(&self) -> bool {
        let is_usual = |name: &Ident| name == "locks" || name == "_locks";
        matches!(&*self.pattern, Pat::Ident(binding) if is_usual(&binding.ident))
            || self.path.segments.iter().any(|segment| segment.ident == "mkit_locks")
    }
}

impl Function {
    /// The parameters whose type is called `Token`, starting with the likeliest to be ours.
    pub(super) fn token_parameters(&mut self) -> Vec<TokenParameter<'_>> {
        let found = self.signature.inputs.iter_mut().filter_map(|input| {
            let FnArg::Typed(parameter) = input else { return None };
            let (path, fault) = token_path(&mut parameter.ty)?;
            Some(TokenParameter { pattern: &mut parameter.pat, path, fault })
        });
        let mut found: Vec<_> = found.collect();
        found.sort_by_key(|parameter| !parameter.is_surely_ours());
        found
    }

    /// Gives an elided token lifetime a name, which mocking macros need.
    pub(super) fn name_token_lifetime(&mut self) {
        let mut parameters = self.token_parameters();
        let Some(token) = parameters.first_mut().and_then(|it| it.path.segments.last_mut()) else {
            return;
        };
        if ["", "< '_ >"].contains(&token.arguments.to_token_stream().to_string().as_str()) {
            token.arguments = PathArguments::AngleBracketed(parse_quote!(<'locks>));
            self.signature.generics.params.insert(0, parse_quote!('locks));
        }
    }

    pub(super) fn block(&self) -> Option<Group> {
        block_in(self.body.clone())
    }
}

fn token_path(ty: &mut Type) -> Option<(&mut Path, Option<Error>)> {
    match ty {
        // `macro_rules!` wraps each fragment in an invisible group.
        Type::Group(group) => token_path(&mut group.elem),
        Type::Reference(reference) => {
            let message =
                "a token is passed by value: write `Token`, and call with `locks.token()`";
            let fault = Error::new(reference.and_token.span, message);
            Some((token_path(&mut reference.elem)?.0, Some(fault)))
        }
        Type::Path(ty) if ty.path.segments.last()?.ident == "Token" => Some((&mut ty.path, None)),
        _ => None,
    }
}

fn block_in(tokens: TokenStream) -> Option<Group> {
    match tokens.into_iter().next()? {
        TokenTree::Group(group) if group.delimiter() == Delimiter::None => block_in(group.stream()),
        TokenTree::Group(group) => Some(group),
        _ => None,
    }
}
