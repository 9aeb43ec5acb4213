//! Reading the enum and its attributes.

use syn::{Attribute, Data, DeriveInput, Error, Generics, Ident, Path, Result, Visibility};

use super::options::Level;

pub(super) struct Declaration {
    pub(super) name: Ident,
    pub(super) visibility: Visibility,
    pub(super) generics: Generics,
    /// The path of `mkit-locks`.
    pub(super) library: Path,
    pub(super) levels: Vec<Level>,
}

impl Declaration {
    /// Reads on after a fault, so that the levels still exist for the code that uses them.
    pub(super) fn parse(input: &DeriveInput) -> (Self, Option<Error>) {
        let mut declaration = Self {
            name: input.ident.clone(),
            visibility: input.vis.clone(),
            generics: input.generics.clone(),
            library: syn::parse_quote!(::mkit_locks),
            levels: Vec::new(),
        };
        let mut fault = declaration.read_options(&input.attrs).err();
        let Data::Enum(data) = &input.data else {
            let message = "`LockOrder` needs an enum, with one variant for each level";
            return (declaration, Some(Error::new(input.ident.span(), message)));
        };
        if !input.generics.params.is_empty() {
            let message = "a lock order cannot be generic: remove the parameters";
            fault.get_or_insert(Error::new_spanned(&input.generics, message));
        }
        for variant in &data.variants {
            let (level, level_fault) = Level::parse(variant);
            fault = fault.or(level_fault);
            declaration.levels.push(level);
        }
        (declaration, fault)
    }

    fn read_options(&mut self, attrs: &[Attribute]) -> Result<()> {
        for attr in attrs.iter().filter(|attr| attr.path().is_ident("lock_order")) {
            attr.parse_nested_meta(|option| {
                if !option.path.is_ident("crate") {
                    return Err(option
                        .error("unknown option: the only one is `crate = path::to::mkit_locks`"));
                }
                self.library = option.value()?.parse()?;
                Ok(())
            })?;
        }
        Ok(())
    }
}
