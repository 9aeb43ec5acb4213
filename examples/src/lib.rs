//! mkit's commands, as an mkit developer would write them with `#[lock_level]`.
//!
//! The locking is real. Where a command would change the repository, it calls
//! [`Work::step`] instead, so that a test can see what is held at that moment.
//!
//! [`later_draft`] and [`cargo_cache`] declare orders of their own.

#![forbid(unsafe_code)]
#![expect(clippy::missing_errors_doc, reason = "every command fails only as `lock` does")]

pub mod bridge;
pub mod cargo_cache;
pub mod later_draft;
pub mod local;
pub mod recovery;
pub mod refs;
pub mod remote;
pub mod trees;
pub mod zit;

use mkit_locks::{Error, Repo};

/// What every command returns.
pub type Done = Result<(), Error>;

/// A command's surroundings.
pub struct Work<'a> {
    /// The tree that the command runs in.
    pub repo: &'a Repo,
    /// Whether mkit's `history-mmr` feature is on.
    pub keeps_history: bool,
    /// Hears each step.
    pub on_step: &'a dyn Fn(&str),
}

impl Work<'_> {
    /// Stands for real work.
    pub fn step(&self, what: &str) {
        (self.on_step)(what);
    }
}

impl std::fmt::Debug for Work<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Work").field("repo", self.repo).finish_non_exhaustive()
    }
}
