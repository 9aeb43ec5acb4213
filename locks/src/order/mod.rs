//! Lock orders: the proofs at compile time and the ledger at run time.
//! Nothing here knows about mkit.

pub(crate) mod declaration;
pub(crate) mod ledger;
pub(crate) mod lock;
pub(crate) mod lock_id;
pub(crate) mod types;
mod wanted;
