//! Tokens, guards, and the rules of an order as the compiler checks them.

pub(crate) mod detached;
pub(crate) mod guard;
pub(crate) mod home;
pub(crate) mod locking;
pub(crate) mod proof;
pub(crate) mod relation;
pub(crate) mod request;
pub(crate) mod steps;
pub(crate) mod token;
pub(crate) mod verdict;
pub(crate) mod waiting;
