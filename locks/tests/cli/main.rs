//! The `mkit-locks` command, as a person or a script uses it.

#![cfg(all(test, feature = "cli", unix))]
#![allow(clippy::unwrap_used, reason = "a panic is how a test fails")]

mod clear;
mod deadlock;
mod folder;
mod invoke;
mod lifetime;
#[cfg(target_os = "linux")]
mod many_waiters;
mod order;
mod run;
mod signals;
mod status;
#[path = "../support/mod.rs"]
mod support;
