//! Waiting: a queue of tickets on disk, sleeping, and finding deadlocks.
//!
//! The queue only decides when the claim protocol is tried, so no fault in it can give two holders.

pub(crate) mod deadlock;
mod gate;
mod per_process;
mod position;
#[cfg(test)]
mod simulation;
pub(super) mod ticket;
pub(super) mod timer;
pub(super) mod waiter;
mod watch;
