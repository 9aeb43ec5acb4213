//! Two real orders: what each forbids, and how each behaves.

#![cfg(test)]

mod cargo_cache;
mod later_draft;
mod rule;
