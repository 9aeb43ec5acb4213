//! Writing a level's type, and the functions that name its locks.

use proc_macro2::{Span, TokenStream};
use quote::quote;
use syn::{Ident, Path};

use super::options::{Level, Outer};
use super::parse::Declaration;

/// The name, placed where it was written but marked as ours, so that the user's lints pass over it.
pub(super) fn ours(name: &Ident) -> Ident {
    let mut name = name.clone();
    name.set_span(Span::call_site().located_at(name.span()));
    name
}

/// The type that `outer` stands for.
pub(super) fn step(library: &Path, outer: &Outer) -> TokenStream {
    let name = ours(&outer.name);
    if outer.is_shared { quote!(#library::Shared<#name>) } else { quote!(#name) }
}

pub(super) fn level_type(declaration: &Declaration, level: &Level) -> TokenStream {
    let Declaration { visibility, library, .. } = declaration;
    let (attrs, name) = (&level.attrs, ours(&level.name));
    let file_doc = format!("A lock level, with the file `{}`.", level.file);
    let (parameter, argument) = if level.is_named() {
        (quote!(name: &str,), quote!(::core::option::Option::Some(name)))
    } else {
        (quote!(), quote!(::core::option::Option::None))
    };
    let (lock, marked) = if level.try_only {
        (quote!(#library::Lock<Self, #library::TryOnly>), quote!(.try_only()))
    } else {
        (quote!(#library::Lock<Self>), quote!())
    };
    let all = all_of(declaration, level);
    quote! {
        #(#attrs)*
        #[doc = ""]
        #[doc = #file_doc]
        #[derive(::core::fmt::Debug)]
        #visibility struct #name(());

        impl #name {
            /// Names a lock of this level in `folder`.
            pub(crate) fn at(folder: &#library::Folder, #parameter) -> #lock {
                #library::Lock::at(Self(()), folder, #argument) #marked
            }

            /// As `at`, for a lock that its folder and name do not fully describe.
            pub(crate) fn at_with(
                folder: &#library::Folder,
                #parameter
                naming: #library::Naming,
            ) -> #lock {
                #library::Lock::at_with(Self(()), folder, #argument, naming) #marked
            }

            /// Lets `#[lock_level(entry(..))]` reach the library under any name.
            #[doc(hidden)]
            #[inline]
            pub fn __entry<__Acquires>() -> #library::Token<'static, __Acquires> {
                #library::Token::__entry()
            }
        }

        #all
    }
}

fn all_of(declaration: &Declaration, level: &Level) -> Option<TokenStream> {
    let Declaration { visibility, library, .. } = declaration;
    let all = level.all.as_ref()?;
    let (name, set) = (ours(&level.name), ours(&all.name));
    let doc = format!("Every `{name}` lock, as listed once `{}` is held.", all.under.name);
    Some(quote! {
        #[doc = #doc]
        #visibility type #set = #library::All<#name>;

        impl #name {
            /// Names every lock of this level. `list` runs when they are taken, which needs `parent` held.
            pub(crate) fn all(
                parent: #library::Lock<<Self as #library::Listable>::Parent, impl ::core::marker::Sized>,
                list: impl ::core::ops::Fn() -> ::core::result::Result<
                        #library::Lock<#library::Batch<Self>>,
                        #library::Error,
                    > + ::core::marker::Send + ::core::marker::Sync + 'static,
            ) -> #library::Lock<#set> {
                #library::Lock::all(Self(()), parent, list)
            }
        }
    })
}
