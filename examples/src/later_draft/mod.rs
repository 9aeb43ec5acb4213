//! The locks of a later draft of mkit's spec, as an order declared outside the library.
//!
//! It has readers, stripes, a lock on a data file, and a set that is listed under its parent.

pub mod objects;
pub mod order;
pub mod store;
pub mod transport;
