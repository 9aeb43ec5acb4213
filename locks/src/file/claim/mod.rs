//! The claim protocol, which alone decides who holds a lock.
//!
//! [`attempt`], [`placing`], [`judge`] and [`removal`] reach files only through [`disk::Disk`],
//! so the simulation searches the code that ships. Every check in them closes a race: the
//! simulation removes each in turn and finds the failure. [`files`] and [`author`] are the real side.

pub(super) mod attempt;
pub(super) mod author;
pub(super) mod disk;
pub(super) mod files;
pub(super) mod judge;
mod placing;
pub(super) mod record;
pub(super) mod removal;
mod sentinel;
#[cfg(test)]
mod simulation;
pub(super) mod witness;
