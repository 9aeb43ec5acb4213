//! What the tests share: scratch repositories, child processes and mounts.

#![allow(dead_code, unused_imports, reason = "each test binary uses a part")]
#![allow(clippy::unwrap_used, reason = "a panic is how a test fails")]

mod claims;
#[cfg(target_os = "linux")]
mod container;
mod counter;
mod fork;
mod kind;
#[cfg(target_os = "linux")]
pub(crate) mod linux;
mod locker;
#[cfg(target_os = "linux")]
mod mount;
mod process;
mod scratch;
mod store;

use std::process::Command;
use std::time::{Duration, Instant};

pub(crate) use claims::{
    LOCAL, REMOTE, assert_left_to_a_person, busy, crash, field, only_lock, plant, record_events,
    set_field,
};
#[cfg(target_os = "linux")]
pub(crate) use container::{with_own_temp_folders, with_witnesses_in_memory};
pub(crate) use counter::assert_counter_stays_exact;
pub(crate) use fork::{fork, wait_for};
pub(crate) use kind::{Held, Kind, MAIN_DIGEST};
pub(crate) use locker::Locker;
#[cfg(target_os = "linux")]
pub(crate) use mount::{Mount, TwoMounts};
pub(crate) use process::{
    Launch, Process, argument, end_on_interrupt, hear, is_dismissed, isolated, say,
};
pub(crate) use scratch::{
    Scratch, assert_no_other_file_remains, assert_only_sentinels_remain, claim_of, files_under,
    leftovers, mkit, mode_of, queue_of, tickets_of, witnesses_of,
};
pub(crate) use store::{Client, Item, await_waiters};

/// A wait that only a fault exhausts, however loaded the machine is.
pub(crate) const LONG: Duration = Duration::from_secs(30);
/// A wait that is meant to run out.
pub(crate) const BRIEF: Duration = Duration::from_millis(30);
/// One try. Success with it shows that nothing was waited for.
pub(crate) const NOW: Duration = Duration::ZERO;

/// Waits until `condition` holds.
#[track_caller]
pub(crate) fn eventually(what: &str, mut condition: impl FnMut() -> bool) {
    let started = Instant::now();
    while !condition() {
        assert!(started.elapsed() < LONG, "it never happened that {what}");
        std::thread::sleep(Duration::from_millis(1));
    }
}

/// Runs a command that must succeed, and returns its stdout.
#[track_caller]
pub(crate) fn succeed(command: &mut Command) -> String {
    let output = command.output().unwrap_or_else(|cause| panic!("{command:?}: {cause}"));
    assert!(output.status.success(), "{command:?}: {}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8_lossy(&output.stdout).into_owned()
}

#[track_caller]
pub(crate) fn assert_mentions(text: impl std::fmt::Display, parts: &[&str]) {
    let text = text.to_string();
    for part in parts {
        assert!(text.contains(part), "`{part}` is missing from: {text}");
    }
}
