//! One holder's ledger.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use super::entry::{Entry, next_number};
use super::lending::Loans;

/// What one thread, scope or detached guard holds.
///
/// Only guards add and remove entries, and a guard outlives each of its own.
/// So no lock is ever released by, or while it is seen by, someone who reads a ledger.
pub(super) struct Ledger {
    /// Tells the holder from others in claims and tickets.
    pub(super) holder: u64,
    pub(super) is_thread: bool,
    pub(super) loans: Loans,
    contents: Mutex<Contents>,
}

#[derive(Default)]
struct Contents {
    entries: Vec<Arc<Entry>>,
    /// The ledgers of finished inner scopes that returned a guard.
    inherited: Vec<Arc<Ledger>>,
}

impl Ledger {
    /// For a new holder that is not a thread.
    pub(super) fn new() -> Arc<Self> {
        Self::of(next_number(), false)
    }

    pub(super) fn of(holder: u64, is_thread: bool) -> Arc<Self> {
        Arc::new(Self { holder, is_thread, loans: Loans::default(), contents: Mutex::default() })
    }

    pub(super) fn add(&self, entry: Arc<Entry>) {
        self.contents().entries.push(entry);
    }

    /// Says whether that was its last entry.
    pub(super) fn remove(&self, entry: &Arc<Entry>) -> bool {
        let entries = &mut self.contents().entries;
        if let Some(index) = entries.iter().rposition(|ours| Arc::ptr_eq(ours, entry)) {
            entries.remove(index);
        }
        entries.is_empty()
    }

    pub(super) fn is_empty(&self) -> bool {
        self.find(&mut |_| Some(())).is_none()
    }

    /// Counts what `inner` still holds as its own.
    pub(super) fn inherit(&self, inner: &Arc<Self>) {
        // Two ledgers that had each other would be searched for ever.
        if !inner.is_empty() && !inner.includes(self) {
            let inherited = &mut self.contents().inherited;
            inherited.retain(|earlier| !earlier.is_empty());
            inherited.push(Arc::clone(inner));
        }
    }

    pub(super) fn includes(&self, other: &Self) -> bool {
        std::ptr::eq(self, other) || self.contents().inherited.iter().any(|it| it.includes(other))
    }

    /// The first answer that `look` gives, newest entry first. It must not use a ledger itself.
    pub(super) fn find<T>(&self, look: &mut dyn FnMut(&Entry) -> Option<T>) -> Option<T> {
        let Contents { entries, inherited } = &*self.contents();
        let own = entries.iter().rev().find_map(|entry| look(entry));
        own.or_else(|| inherited.iter().find_map(|inner| inner.find(look)))
    }

    fn contents(&self) -> MutexGuard<'_, Contents> {
        self.contents.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
