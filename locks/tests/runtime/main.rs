//! What the locks promise at run time, through the public API and with real processes.
//!
//! Each module is one promise. They share a binary so that mkit-core is linked once.

#![cfg(any(target_os = "linux", target_os = "macos"))]
#![allow(clippy::unwrap_used, reason = "a panic is how a test fails")]

#[path = "../support/mod.rs"]
mod support;

#[cfg(target_os = "linux")]
mod containers;
mod deadlocks;
#[cfg(target_os = "linux")]
mod descriptors;
#[cfg(target_os = "linux")]
mod edge_cases;
mod errors;
mod file_names;
#[cfg(target_os = "linux")]
mod file_systems;
mod forking;
#[cfg(target_os = "linux")]
mod kill_at_each_call;
mod kill_storm;
mod mkit_core_exclusion;
mod odd_files;
mod one_holder;
mod opening;
mod paths;
#[cfg(target_os = "linux")]
mod queue;
mod readers;
mod recovery;
mod released_binary;
#[cfg(target_os = "linux")]
mod remote_claims;
mod requests;
mod serving;
mod status;
mod tickets;
#[cfg(feature = "tracing")]
mod tracing_events;
#[cfg(target_os = "linux")]
mod users;
#[cfg(target_os = "linux")]
mod version_1;
mod visibility;
mod who_waits;
#[cfg(target_os = "linux")]
mod without_flock;
