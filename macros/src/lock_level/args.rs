//! The attribute's options.

use proc_macro2::{Span, TokenStream, TokenTree};
use quote::{ToTokens, quote};
use syn::meta::ParseNestedMeta;
use syn::parse::{Parse, Parser};
use syn::{Error, Ident, Path, Result, token};

#[derive(Default)]
pub(super) struct Args {
    pub(super) acquires: Vec<Path>,
    pub(super) holds: Vec<Path>,
    /// The name of the root that an entry function's body gets.
    pub(super) entry: Option<Ident>,
    /// What was written, for [`Self::expression_for`].
    written: TokenStream,
}

impl Args {
    /// Keeps what it read before a fault.
    pub(super) fn parse(tokens: TokenStream) -> (Self, Option<Error>) {
        let mut args = Self { written: tokens.clone(), ..Self::default() };
        let read = syn::meta::parser(|option| args.read(&option)).parse2(tokens);
        let fault = read.and_then(|()| args.check()).err();
        (args, fault)
    }

    fn read(&mut self, option: &ParseNestedMeta<'_>) -> Result<()> {
        let name = option.path.get_ident().map(Ident::to_string).unwrap_or_default();
        let example = match name.as_str() {
            "acquires" | "holds" => "Level",
            "entry" => "locks",
            _ => {
                return Err(option.error(
                    "unknown option: use `acquires(Level)`, `holds(Level)` or `entry(locks)`",
                ));
            }
        };
        let malformed = || option.error(format!("write this as `{name}({example})`"));
        if !option.input.peek(token::Paren) {
            return Err(malformed());
        }
        let list;
        syn::parenthesized!(list in option.input);
        let paths = list
            .parse_terminated(<Path as Parse>::parse, syn::Token![,])
            .map_err(|_| malformed())?;
        paths.iter().try_for_each(check_level)?;
        match (name.as_str(), paths.first()) {
            (_, None) => return Err(malformed()),
            ("acquires", _) => self.acquires.extend(paths),
            ("holds", _) => self.holds.extend(paths),
            (_, Some(root)) if paths.len() == 1 => self.entry = Some(root.require_ident()?.clone()),
            _ => return Err(malformed()),
        }
        Ok(())
    }

    fn check(&self) -> Result<()> {
        match (&self.entry, self.holds.first()) {
            (Some(_), Some(held)) => Err(Error::new_spanned(
                held,
                "an entry function gets no proof from its caller: replace `entry(..)` with a \
                 `Token` parameter, or drop `holds(..)` and check with `locks.require(&lock)`",
            )),
            (_, None) if self.acquires.is_empty() => Err(Error::new(
                Span::call_site(),
                "say what this function does with locks: add `acquires(Level)` or `holds(Level)`",
            )),
            _ => Ok(()),
        }
    }

    /// The fault as an expression. It uses the levels, or their imports would be reported as unused.
    pub(super) fn expression_for(&self, fault: Error) -> TokenStream {
        let (levels, fault) = (level_names(self.written.clone()), fault.into_compile_error());
        quote!({ #(let _: #levels;)* #fault })
    }

    /// The text of the "Locks" section of the function's docs.
    pub(super) fn doc(&self) -> String {
        let mut doc = String::new();
        let mut line = |start: &str, levels: &[Path], end: &str| {
            let names = levels.iter().filter_map(|level| level.segments.last());
            let names: Vec<_> = names.map(|name| format!("`{}`", as_written(name))).collect();
            if !names.is_empty() {
                doc.extend(["\n", start, &names.join(", "), end, "\n"]);
            }
        };
        line("The caller must hold ", &self.holds, ".");
        line("May take ", &self.acquires, " and any later level.");
        if self.entry.is_some() {
            doc.push_str("\nThe locks that the caller holds are checked at run time.\n");
        }
        doc
    }
}

fn as_written(tokens: &impl ToTokens) -> String {
    tokens.to_token_stream().to_string().replace(' ', "")
}

/// Refuses `Store::Catalog`, for which the compiler would suggest the enum.
fn check_level(level: &Path) -> Result<()> {
    let mut names = level.segments.iter().rev();
    let (Some(last), Some(parent)) = (names.next(), names.next()) else { return Ok(()) };
    let (name, parent) = (as_written(last), parent.ident.to_string());
    if parent == "Self" || !parent.starts_with(char::is_uppercase) {
        return Ok(());
    }
    let message = format!("a level is a type beside its enum, not a variant of it: write `{name}`");
    Err(Error::new_spanned(level, message))
}

/// Each capitalised name that stands alone, even in options that cannot be parsed.
fn level_names(tokens: TokenStream) -> Vec<Ident> {
    let (mut names, mut is_qualified) = (Vec::new(), false);
    let mut tokens = tokens.into_iter().peekable();
    while let Some(token) = tokens.next() {
        let is_start =
            matches!(tokens.peek(), Some(TokenTree::Punct(next)) if "<:".contains(next.as_char()));
        let is_colon = matches!(&token, TokenTree::Punct(mark) if mark.as_char() == ':');
        match token {
            TokenTree::Group(group) => names.extend(level_names(group.stream())),
            TokenTree::Ident(name)
                if !is_qualified
                    && !is_start
                    && name.to_string().starts_with(char::is_uppercase) =>
            {
                names.push(name);
            }
            _ => {}
        }
        is_qualified = is_colon;
    }
    names
}

/// `()`, a level, or a tuple. The library's tuples have at most four members, so longer ones nest.
pub(super) fn level_set(levels: &[Path]) -> TokenStream {
    match levels {
        [level] => quote!(#level),
        _ if levels.len() <= 4 => quote!((#(#levels),*)),
        _ => {
            let quarters = levels.chunks(levels.len().div_ceil(4)).map(level_set);
            quote!((#(#quarters),*))
        }
    }
}
