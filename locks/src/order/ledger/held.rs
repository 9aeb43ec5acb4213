//! The locks of one guard.

use std::fmt;
use std::sync::Arc;

use super::entry::{Entry, next_number};
use super::holder::Ledger;
use super::lending::Loan;
use super::stack::{self, Frame};
use crate::error::Error;
use crate::file::hold::Hold;
use crate::file::lock_file::LockName;
use crate::order::lock_id::LockId;
use crate::order::wanted::Wanted;

/// Checks that a ledger in effect has this one lock, at least in its mode.
pub(crate) fn require(wanted: &Wanted) -> Result<(), Error> {
    require_with(None, wanted)
}

pub(super) fn require_with(also: Option<&Ledger>, wanted: &Wanted) -> Result<(), Error> {
    let lock = wanted.single()?;
    let found = stack::find(also, |entry| entry.hold_of(lock, wanted.mode).map(drop));
    found.ok_or_else(|| lock.not_held())
}

/// What a guard holds, in the order taken. Dropping it releases the locks in reverse.
#[derive(Default)]
pub(crate) struct HeldLocks {
    entries: Vec<(Arc<Ledger>, Arc<Entry>)>,
    /// The last ledger other than a thread's that it, or the guard that it came from, used.
    ledger: Option<Arc<Ledger>>,
}

impl HeldLocks {
    /// Nothing yet, for a guard that is taken from this one.
    pub(crate) fn nested(&self) -> Self {
        Self { entries: Vec::new(), ledger: self.ledger.clone() }
    }

    /// Where its next locks go. Only a guard that `stays_on_thread` may use the thread's ledger.
    pub(super) fn next_ledger(&self, stays_on_thread: bool) -> Arc<Ledger> {
        let new = || if stays_on_thread { stack::thread_ledger() } else { Ledger::new() };
        stack::scope_ledger().or_else(|| self.ledger.clone()).unwrap_or_else(new)
    }

    pub(super) fn add(&mut self, ledger: Arc<Ledger>, entry: Arc<Entry>) {
        if !ledger.is_thread {
            self.ledger = Some(Arc::clone(&ledger));
        }
        self.entries.push((stack::record(ledger, &entry), entry));
    }

    /// Takes its locks out of their holder's ledger.
    pub(crate) fn into_own_ledger(mut self) -> Self {
        let (mut moved, own) = (Self::default(), Ledger::new());
        for (ledger, entry) in self.entries.drain(..) {
            stack::erase(&ledger, &entry);
            moved.add(Arc::clone(&own), entry);
        }
        moved
    }

    /// Lends its locks, and those that the holder has besides.
    pub(crate) fn lend_with_outer(&self) -> Loan {
        self.lend_alone().and_this_holder()
    }

    /// Lends its locks, and those that its ledgers had before them, which it may have been taken from.
    ///
    /// A ledger may be that of a task that sent this guard away, whose later locks are no part of the proof.
    pub(crate) fn lend_alone(&self) -> Loan {
        let Some((newest_ledger, newest)) = self.entries.last() else {
            return Loan::of_guard(self.ledger.iter().map(Frame::own).collect(), next_number());
        };
        let earlier = self.entries.iter().filter(|(it, _)| !Arc::ptr_eq(it, newest_ledger));
        let earlier = earlier
            .map(|(ledger, entry)| Frame { ledger: Arc::clone(ledger), before: entry.number + 1 });
        Loan::of_guard(earlier.chain([Frame::own(newest_ledger)]).collect(), newest.number + 1)
    }

    pub(crate) fn covers(&self, wanted: &Wanted) -> bool {
        wanted.single().is_ok_and(|lock| self.find(lock, wanted).is_some())
    }

    /// The hold of this one lock, if it is at least in its mode.
    pub(crate) fn hold_of(&self, wanted: &Wanted) -> Result<&Hold, Error> {
        let lock = wanted.single()?;
        self.find(lock, wanted).ok_or_else(|| lock.not_held())
    }

    pub(crate) fn names(&self) -> impl Iterator<Item = &LockName> {
        self.locks().map(|(lock, _)| &lock.file.name)
    }

    pub(crate) fn pass_to_children(&self) -> Result<(), Error> {
        self.locks().try_for_each(|(_, hold)| hold.pass_to_children())
    }

    fn find(&self, lock: &LockId, wanted: &Wanted) -> Option<&Hold> {
        self.entries.iter().find_map(|(_, entry)| entry.hold_of(lock, wanted.mode))
    }

    fn locks(&self) -> impl Iterator<Item = &(LockId, Arc<Hold>)> {
        self.entries.iter().flat_map(|(_, entry)| &entry.locks)
    }
}

impl Drop for HeldLocks {
    fn drop(&mut self) {
        while let Some((ledger, entry)) = self.entries.pop() {
            stack::erase(&ledger, &entry);
        }
    }
}

impl fmt::Debug for HeldLocks {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.names()).finish()
    }
}
