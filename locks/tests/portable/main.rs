//! What holds on every system, tested through std and the public API alone.
//!
//! `.ci/systems` runs it under wine, on the portable Unix back end, and on two systems at once.

#![cfg(test)]

mod actor;
#[cfg(feature = "cli")]
mod command;
mod exclusion;
mod kill_storm;
mod names;
mod orders;
mod readers;
mod recovery;
mod scratch;
mod tasks;
mod two_systems;
mod waiting;
#[cfg(windows)]
mod windows;
