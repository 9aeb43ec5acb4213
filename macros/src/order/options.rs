//! Reading one level's `#[level(..)]`.

use std::ops::RangeInclusive;

use syn::meta::ParseNestedMeta;
use syn::parse::{Parse, ParseStream};
use syn::{Attribute, Error, Fields, Ident, LitInt, LitStr, Result, Token, Variant};

const STRIPES: RangeInclusive<u32> = 2..=65_536;
const PLACEHOLDERS: [&str; 3] = ["<name>", "<digest>", "<stripe>"];

pub(super) struct Level {
    pub(super) name: Ident,
    /// The variant's attributes that its type gets too.
    pub(super) attrs: Vec<Attribute>,
    pub(super) file: String,
    pub(super) after: Vec<Outer>,
    pub(super) shared: bool,
    pub(super) try_only: bool,
    pub(super) existing: bool,
    pub(super) stripes: Option<u32>,
    pub(super) all: Option<All>,
}

/// A level that another comes under: `Index`, or `Shared<Index>`.
pub(super) struct Outer {
    pub(super) name: Ident,
    pub(super) is_shared: bool,
}

/// `all(name = AllWorktrees, under = Registry)`.
pub(super) struct All {
    pub(super) name: Ident,
    pub(super) under: Outer,
}

impl Parse for Outer {
    fn parse(input: ParseStream<'_>) -> Result<Self> {
        let name: Ident = input.parse()?;
        if name != "Shared" || input.parse::<Option<Token![<]>>()?.is_none() {
            return Ok(Self { name, is_shared: false });
        }
        let name = input.parse()?;
        input.parse::<Token![>]>()?;
        Ok(Self { name, is_shared: true })
    }
}

impl Level {
    /// Keeps what it read before a fault.
    pub(super) fn parse(variant: &Variant) -> (Self, Option<Error>) {
        let is_passed_on = |attr: &&Attribute| {
            ["doc", "deprecated", "allow"].iter().any(|it| attr.path().is_ident(it))
        };
        let mut level = Self {
            name: variant.ident.clone(),
            attrs: variant.attrs.iter().filter(is_passed_on).cloned().collect(),
            file: String::new(),
            after: Vec::new(),
            shared: false,
            try_only: false,
            existing: false,
            stripes: None,
            all: None,
        };
        let mut ours = variant.attrs.iter().filter(|attr| attr.path().is_ident("level"));
        let read = ours.try_for_each(|attr| attr.parse_nested_meta(|option| level.read(&option)));
        let fault = read.and_then(|()| level.check(&variant.fields)).err();
        (level, fault)
    }

    /// Whether it has a lock for each name, not one lock.
    pub(super) fn is_named(&self) -> bool {
        self.file.contains('<')
    }

    /// Whether its writers neither wait nor take more, so that its readers need no place in the order.
    pub(super) fn reads_anywhere(&self) -> bool {
        self.shared && self.try_only
    }

    fn read(&mut self, option: &ParseNestedMeta<'_>) -> Result<()> {
        match option.path.get_ident().map(Ident::to_string).unwrap_or_default().as_str() {
            "file" => {
                let file: LitStr = option.value()?.parse()?;
                if !std::mem::replace(&mut self.file, file.value()).is_empty() {
                    return Err(option.error("a level has one `file`: remove the other"));
                }
                check_file(&self.file).map_err(|rule| Error::new(file.span(), rule))?;
            }
            "after" => {
                let list;
                syn::parenthesized!(list in option.input);
                self.after.extend(list.parse_terminated(Outer::parse, Token![,])?);
            }
            "shared" => self.shared = flag(option)?,
            "try_only" => self.try_only = flag(option)?,
            "existing" => self.existing = flag(option)?,
            "stripes" => {
                let written: LitInt = option.value()?.parse()?;
                let count = written.base10_parse().ok().filter(|count| STRIPES.contains(count));
                let fault = || Error::new(written.span(), "a level has from 2 to 65536 stripes");
                self.stripes = Some(count.ok_or_else(fault)?);
            }
            "all" => self.all = Some(All::parse(option)?),
            _ => {
                return Err(option.error(
                    "unknown option: use `file = \"name.lock\"`, `after(Level)`, `shared`, \
                     `try_only`, `existing`, `stripes = N` or `all(name = .., under = ..)`",
                ));
            }
        }
        Ok(())
    }

    fn check(&self, fields: &Fields) -> Result<()> {
        if !matches!(fields, Fields::Unit) {
            let message = "a level has no fields: for a lock per name, put `<name>` in its `file`";
            return Err(Error::new_spanned(fields, message));
        }
        let name = &self.name;
        let message = match (self.stripes, self.file.contains("<stripe>")) {
            _ if self.file.is_empty() => {
                let file = name.to_string().to_lowercase();
                format!("`{name}` has no lock file: add `#[level(file = \"{file}.lock\")]`")
            }
            (Some(_), false) => format!("`{name}` has stripes: put `<stripe>` in its `file`"),
            (None, true) => format!("say how many stripes `{name}` has: add `stripes = 256`"),
            _ if self.all.is_some() && self.try_only => {
                format!("`all(..)` waits for each lock, which `try_only` forbids for `{name}`")
            }
            _ => return Ok(()),
        };
        Err(Error::new(name.span(), message))
    }
}

impl All {
    fn parse(option: &ParseNestedMeta<'_>) -> Result<Self> {
        let malformed = || option.error("write this as `all(name = AllTables, under = Catalog)`");
        let (mut name, mut under) = (None, None);
        let read = option.parse_nested_meta(|part| {
            if part.path.is_ident("name") {
                name = Some(part.value()?.parse()?);
            } else if part.path.is_ident("under") {
                under = Some(part.value()?.parse()?);
            } else {
                return Err(malformed());
            }
            Ok(())
        });
        let both = read.ok().and(name.zip(under));
        both.map(|(name, under)| Self { name, under }).ok_or_else(malformed)
    }
}

fn flag(option: &ParseNestedMeta<'_>) -> Result<bool> {
    if option.input.is_empty() || option.input.peek(Token![,]) {
        Ok(true)
    } else {
        Err(option.error("this option takes no value: write it alone, or leave it out"))
    }
}

fn check_file(file: &str) -> std::result::Result<(), &'static str> {
    let placeholder = PLACEHOLDERS.iter().find(|placeholder| file.contains(*placeholder));
    let fixed = placeholder.map_or_else(|| file.to_owned(), |it| file.replacen(it, "", 1));
    if fixed.contains(['<', '>', '{', '}']) {
        Err("a file name can have one placeholder, `<name>`, `<digest>` or `<stripe>`")
    } else if matches!(file, "" | "." | "..")
        || fixed.contains('/')
        || fixed.contains(char::is_control)
    {
        Err("give a plain file name here, and its folder to `at`")
    } else if [".holder", ".claims", ".queue"].iter().any(|suffix| file.ends_with(suffix)) {
        Err(
            "files that end in `.holder`, `.claims` or `.queue` belong to other locks: end this one in `.lock`",
        )
    } else {
        Ok(())
    }
}
