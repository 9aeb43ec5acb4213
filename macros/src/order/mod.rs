//! `#[derive(LockOrder)]`.

mod expand;
mod graph;
mod level_type;
mod messages;
mod options;
mod parse;
mod relations;

use proc_macro2::TokenStream;
use syn::DeriveInput;

use graph::Graph;
use parse::Declaration;

pub(crate) fn derive(input: &DeriveInput) -> TokenStream {
    let (declaration, fault) = Declaration::parse(input);
    match fault.map_or_else(|| Graph::new(&declaration), Err) {
        Ok(graph) => expand::order(&declaration, &graph),
        Err(fault) => expand::fallback(&declaration, &fault),
    }
}
