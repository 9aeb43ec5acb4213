//! Writing the levels' traits, their relation and the run-time table.

use std::collections::BTreeSet;

use proc_macro2::TokenStream;
use quote::{format_ident, quote};
use syn::{Error, Ident};

use super::graph::{Graph, Node};
use super::level_type::{level_type, ours, step};
use super::messages::{self, Message};
use super::options::Level;
use super::parse::Declaration;
use super::relations::{InMode, against_nesting, against_reaching};

pub(super) fn order(declaration: &Declaration, graph: &Graph<'_>) -> TokenStream {
    let Declaration { name, library, .. } = declaration;
    let chains = graph.chains();
    let mut writer = Writer {
        declaration,
        graph,
        chains: &chains,
        reasons: BTreeSet::new(),
        items: TokenStream::new(),
    };
    for (level, node) in graph.nodes.iter().enumerate() {
        writer.level(level, node.level);
        for wanted in 0..graph.nodes.len() {
            writer.relation(InMode { level, is_shared: false }, wanted);
            if node.level.shared {
                writer.relation(InMode { level, is_shared: true }, wanted);
            }
        }
    }
    let (items, name) = (writer.items, ours(name));
    let types = declaration.levels.iter().map(|level| level_type(declaration, level));
    let rows = graph.nodes.iter().map(|node| row(declaration, node));
    let table = table(declaration, &quote!(&[#(#rows),*], #chains));
    let variants = declaration.levels.iter().map(|level| ours(&level.name));
    quote! {
        #(#types)*
        const _: () = {
            // The variants are only names, and must not be reported as unused.
            const _: &[#name] = &[#(#name::#variants),*];
            use #library::__private::{
                Accepted as __Accepted, Allowed as __Yes, No as __No, Refused as __Refused,
            };
            #table
            #items
        };
    }
}

/// The error, and levels that cause no other error.
pub(super) fn fallback(declaration: &Declaration, fault: &Error) -> TokenStream {
    let Declaration { name, library, generics, levels, .. } = declaration;
    let fault = fault.to_compile_error();
    let table = table(declaration, &quote!(&[], ""));
    let order = if generics.params.is_empty() { quote!(#name) } else { quote!(__Fault) };
    let types = levels.iter().map(|level| level_type(declaration, level));
    let names: Vec<_> = levels.iter().map(|level| ours(&level.name)).collect();
    let parents = levels.iter().map(|level| {
        let parent = level.all.as_ref().map(|all| &all.under);
        let known = parent.filter(|parent| names.contains(&parent.name));
        known.map_or_else(|| quote!(Self), |parent| step(library, parent))
    });
    let permissive = quote! {
        type Precedes = __Yes;
        type PrecedesReader = __Yes;
        type Reaches = __Yes;
        type ReachesReader = __Yes;
        type Same = __No;
    };
    let readers = names.iter().flat_map(|held| names.iter().map(move |wanted| (held, wanted)));
    let readers =
        readers.filter(|(held, _)| levels.iter().any(|it| it.shared && it.name == **held));
    let readers = readers.map(|(held, wanted)| {
        quote!(impl #library::__private::Relation<#wanted> for #library::Shared<#held> { #permissive })
    });
    quote! {
        #(#types)*
        const _: () = {
            use #library::__private::{Allowed as __Yes, No as __No};
            // The compiler reports no bound that mentions a type with an error in it.
            type __Fault = [(); #fault];
            #table
            #(
                impl #library::Level for #names {
                    type Order = #order;
                    const INDEX: usize = 0;
                    type Undeclared = __Fault;
                    type Unheld = __Fault;
                }
                impl #library::Readable for #names {
                    type ReadsAnywhere = __No;
                    type Unread = __Fault;
                }
                impl #library::Listable for #names {
                    type Parent = #parents;
                    type NotAllHeld = __Fault;
                }
                impl<Other> #library::__private::Relation<Other> for #names { #permissive }
            )*
            #(#readers)*
        };
    }
}

fn table(declaration: &Declaration, arguments: &TokenStream) -> TokenStream {
    let Declaration { name, library, generics, .. } = declaration;
    let (name, (parameters, type_arguments, bounds)) = (ours(name), generics.split_for_impl());
    quote! {
        // A static, because the ledger tells orders apart by address.
        static __ORDER: #library::Order = #library::Order::new(#arguments);
        impl #parameters #library::LockOrder for #name #type_arguments #bounds {
            const ORDER: &'static #library::Order = &__ORDER;
        }
    }
}

fn row(Declaration { library, .. }: &Declaration, node: &Node<'_>) -> TokenStream {
    let Node { level, after, later, later_if_shared } = node;
    let Level { name, file, shared, try_only, existing, stripes, .. } = level;
    let (text, name) = (name.to_string(), ours(name));
    let stripes = stripes.map_or_else(|| quote!(None), |count| quote!(Some(#count)));
    quote! {
        #library::LevelInfo::new::<#name>(
            #text,
            #file,
            &[#(#after),*],
            #library::LevelOptions::new(#shared, #try_only, #existing, ::core::option::Option::#stripes),
            [#later, #later_if_shared],
        )
    }
}

struct Writer<'a> {
    declaration: &'a Declaration,
    graph: &'a Graph<'a>,
    chains: &'a str,
    /// The keys of the messages that are in `items`.
    reasons: BTreeSet<String>,
    items: TokenStream,
}

impl Writer<'_> {
    fn level(&mut self, index: usize, level: &Level) {
        let Declaration { library, name: order, .. } = self.declaration;
        let (order, name) = (ours(order), ours(&level.name));
        let undeclared = self.reason(&messages::undeclared(level));
        let unheld = self.reason(&messages::unheld(level));
        self.items.extend(quote! {
            impl #library::Level for #name {
                type Order = #order;
                const INDEX: usize = #index;
                type Undeclared = #undeclared;
                type Unheld = #unheld;
            }
        });
        if level.shared {
            let unread = self.reason(&messages::unread(level));
            let anywhere = if level.reads_anywhere() { quote!(__Yes) } else { quote!(__No) };
            self.items.extend(quote! {
                #[diagnostic::do_not_recommend]
                impl #library::Readable for #name {
                    type ReadsAnywhere = #anywhere;
                    type Unread = #unread;
                }
            });
        }
        if let Some(all) = &level.all {
            let not_all_held = self.reason(&messages::not_all_held(level, all));
            let parent = step(library, &all.under);
            self.items.extend(quote! {
                impl #library::Listable for #name {
                    type Parent = #parent;
                    type NotAllHeld = #not_all_held;
                }
            });
        }
    }

    fn relation(&mut self, held: InMode, wanted: usize) {
        let (library, graph) = (&self.declaration.library, self.graph);
        let inner = graph.nodes[wanted].level;
        let writer = InMode { level: wanted, is_shared: false };
        let reader = InMode { level: wanted, is_shared: inner.shared };
        let [precedes, precedes_reader] =
            [writer, reader].map(|next| self.verdict(against_nesting(graph, held, next)));
        let [reaches, reaches_reader] =
            [writer, reader].map(|next| self.verdict(against_reaching(graph, held, next)));
        let same = if held.level == wanted { quote!(__Yes) } else { quote!(__No) };
        let (outer, inner) = (ours(&graph.nodes[held.level].level.name), ours(&inner.name));
        let outer = if held.is_shared { quote!(#library::Shared<#outer>) } else { quote!(#outer) };
        self.items.extend(quote! {
            #[diagnostic::do_not_recommend]
            impl #library::__private::Relation<#inner> for #outer {
                type Precedes = #precedes;
                type PrecedesReader = #precedes_reader;
                type Reaches = #reaches;
                type ReachesReader = #reaches_reader;
                type Same = #same;
            }
        });
    }

    fn verdict(&mut self, objection: Option<Message>) -> TokenStream {
        let why = objection.map(|message| self.reason(&message));
        why.map_or_else(|| quote!(__Yes), |why| quote!(__Refused<#why>))
    }

    /// A type that the compiler rejects with `message`. See `Accepted` in the library.
    fn reason(&mut self, message: &Message) -> Ident {
        let Message { key, headline, label, files, fix } = message;
        let why = format_ident!("Refused_{key}");
        if !self.reasons.insert(key.clone()) {
            return why;
        }
        let (order, fix) = (format!("order: {}", self.chains), format!("fix: {fix}"));
        let (rule, relay) = (format_ident!("{key}"), format_ident!("Relay_{key}"));
        let (library, any_level) =
            (&self.declaration.library, ours(&self.declaration.levels[0].name));
        self.items.extend(quote! {
            pub struct #why;
            #[diagnostic::on_unimplemented(
                message = #headline, label = #label, note = #files, note = #order, note = #fix
            )]
            pub trait #rule: #library::Level { type Rule; }
            // Without any impl, the compiler would advise writing one.
            #[diagnostic::do_not_recommend]
            impl #rule for #any_level { type Rule = (); }
            // The bound reaches the rule one step later than `Here::Rule` does, so only that is reported.
            pub trait #relay: #rule {}
            impl<__Here: #rule> #relay for __Here {}
            impl<__Here: #relay> __Accepted<__Here> for #why { type Rule = __Here::Rule; }
        });
        why
    }
}
