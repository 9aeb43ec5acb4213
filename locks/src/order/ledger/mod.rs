//! What each holder really holds, which catches what types cannot see.
//!
//! A holder is a thread or a [`Scope`](scope::Scope). Each has a ledger, and a request is
//! checked against every ledger that is in effect on the thread that makes it.

mod attempt;
mod entry;
pub(crate) mod held;
mod holder;
pub(crate) mod lending;
mod rules;
pub(crate) mod scope;
mod stack;
pub(crate) mod take;
pub(crate) mod violation;
