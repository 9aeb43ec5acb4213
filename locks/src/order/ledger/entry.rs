//! One line of a ledger: the locks that one step of a request took.

use std::panic::Location;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, OnceLock};

use crate::file::hold::Hold;
use crate::file::options::Mode;
use crate::order::lock_id::LockId;

/// The call that took or asked for a lock.
pub(super) type Site = &'static Location<'static>;

/// A number that is greater than every earlier one in this process, and never 0.
pub(super) fn next_number() -> u64 {
    static NEXT: AtomicU64 = AtomicU64::new(1);
    NEXT.fetch_add(1, Ordering::Relaxed)
}

pub(super) struct Entry {
    /// Of one level, in canonical order. A holder's readers of one lock share a `Hold`.
    pub(super) locks: Vec<(LockId, Arc<Hold>)>,
    /// In place of `locks`, the last member that a waiting batch has taken. It counts only for the order.
    reached: Option<LockId>,
    pub(super) mode: Mode,
    pub(super) site: Site,
    /// When it was made, by [`next_number`].
    pub(super) number: u64,
    /// What was said when it was taken.
    pub(super) warning: OnceLock<String>,
}

impl Entry {
    /// `locks` is not empty.
    pub(super) fn new(locks: Vec<(LockId, Arc<Hold>)>, mode: Mode, site: Site) -> Self {
        Self { locks, reached: None, mode, site, number: next_number(), warning: OnceLock::new() }
    }

    /// Stands for the members of a batch up to `reached`, while it waits for the next.
    pub(super) fn unfinished(reached: LockId, mode: Mode, site: Site) -> Self {
        let mut entry = Self::new(Vec::new(), mode, site);
        entry.reached = Some(reached);
        entry
    }

    /// The last of its locks in canonical order.
    pub(super) fn last(&self) -> &LockId {
        self.reached.as_ref().unwrap_or_else(|| &self.locks[self.locks.len() - 1].0)
    }

    /// Its own record of `lock`, whatever the mode.
    pub(super) fn find(&self, lock: &LockId) -> Option<&(LockId, Arc<Hold>)> {
        if !self.last().shares_level_with(lock) {
            return None;
        }
        let index = self.locks.binary_search_by(|(held, _)| held.canonical_cmp(lock)).ok()?;
        Some(&self.locks[index])
    }

    /// The hold of `lock`, if it is at least as strong as `mode`.
    pub(super) fn hold_of(&self, lock: &LockId, mode: Mode) -> Option<&Hold> {
        let is_enough = self.mode == Mode::Exclusive || mode == Mode::Shared;
        self.find(lock).filter(|_| is_enough).map(|(_, hold)| &**hold)
    }
}

impl Drop for Entry {
    fn drop(&mut self) {
        // Released in reverse.
        while self.locks.pop().is_some() {}
    }
}
