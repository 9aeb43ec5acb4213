//! mkit's own rules: its order, names, layout and server detection.
//!
//! It imports only what the crate exports, so mkit could own it. A test compiles it as a crate of its own.

mod discover;
mod layout;
pub(crate) mod lazy;
pub mod level;
mod names;
pub(crate) mod repo;
pub(crate) mod serve;
mod status;
