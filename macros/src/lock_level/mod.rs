//! `#[lock_level]`.
//!
//! It never names the library. It extends the user's own `Token` path, and an
//! entry function gets its root from a level, so renaming the crate needs no option.

mod args;
mod body;
mod expand;
mod function;
mod mistakes;
mod passing;
mod task;

pub(crate) use expand::expand;
