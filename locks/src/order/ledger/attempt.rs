//! One step of a request, from the first check to its entry in a ledger.

use std::cell::Cell;
use std::sync::Arc;
use std::time::Duration;

use super::entry::{Entry, Site};
use super::held::{HeldLocks, require_with};
use super::holder::Ledger;
use super::violation::{Acquisition, Breach, Violation};
use super::{rules, stack};
use crate::error::Error;
use crate::file::acquire::{Acquire, Caller};
use crate::file::hold::{Fingerprint, Hold};
use crate::file::lock_file::LockFile;
use crate::file::options::{Mode, Options};
use crate::order::lock_id::LockId;
use crate::order::wanted::{Wanted, Warning};

/// Who makes a request, and from where.
#[derive(Clone, Copy)]
pub(super) struct Origin {
    pub(super) site: Site,
    /// Whether its guard stays on this thread.
    pub(super) stays_on_thread: bool,
    /// Whether its waits block this thread.
    pub(super) blocks_thread: bool,
}

pub(super) struct Attempt {
    origin: Origin,
    ledger: Arc<Ledger>,
    /// The members that must be taken, in canonical order.
    needed: Vec<LockId>,
    /// The members that the holder already reads.
    reread: Vec<(LockId, Arc<Hold>)>,
    mode: Mode,
    options: Options,
    warning: Option<Warning>,
    is_outermost: bool,
    /// The last of `needed` that had to be waited for.
    waited_for: Cell<Option<usize>>,
    /// Keeps the members before that one in the ledger meanwhile.
    unfinished: Cell<HeldLocks>,
}

impl Attempt {
    /// Lists and checks the members.
    pub(super) fn new(wanted: Wanted, already: &HeldLocks, origin: Origin) -> Result<Self, Error> {
        let Wanted { members, mode, mut options, warning, is_outermost } = wanted;
        let ledger = already.next_ledger(origin.stays_on_thread);
        let mut needed = members.into_sorted(&|parent| require_with(Some(&ledger), parent))?;
        let mut reread = Vec::new();
        if mode == Mode::Shared {
            needed.retain(|lock| {
                let hold = stack::find(Some(&ledger), |entry| {
                    Some(Arc::clone(&entry.find(lock).filter(|_| entry.mode == mode)?.1))
                });
                hold.map(|hold| reread.push((lock.clone(), hold))).is_none()
            });
        } else if needed.first().is_some_and(|lock| lock.options().try_only) {
            options.timeout = Duration::ZERO;
        }
        let attempt = Self {
            origin,
            ledger,
            needed,
            reread,
            mode,
            options,
            warning,
            is_outermost,
            waited_for: Cell::new(None),
            unfinished: Cell::default(),
        };
        attempt.check_taking()?;
        Ok(attempt)
    }

    /// `None` if no file has to be locked.
    pub(super) fn acquire(&self) -> Option<Acquire> {
        (!self.needed.is_empty()).then(|| {
            let files = self.needed.iter().map(|lock| Arc::clone(&lock.file)).collect();
            Acquire::new(files, self.mode, self.options.clone(), self.origin.site)
        })
    }

    /// Checks a wait again, since a task can take other locks between two polls.
    pub(super) fn check_pending(&self) -> Result<(), Error> {
        self.waited_for.get().map_or(Ok(()), |index| self.check_waiting(&self.needed[index]))
    }

    /// Records `holds`, one for each needed member, in `held` and in the holder's ledger.
    pub(super) fn finish(self, holds: Vec<Hold>, held: &mut HeldLocks) -> Result<(), Error> {
        if self.waited_for.get().is_some() {
            drop(self.unfinished.take());
            // A callback that ran during the wait may have taken a lock and kept it.
            self.check_taking()?;
        }
        let Self { origin: Origin { site, .. }, ledger, needed, mode, options, .. } = self;
        let mut locks = self.reread;
        let is_mixed = !locks.is_empty() && !needed.is_empty();
        locks.extend(needed.into_iter().zip(holds.into_iter().map(Arc::new)));
        if is_mixed {
            locks.sort_by(|(left, _), (right, _)| left.canonical_cmp(right));
        }
        if locks.is_empty() {
            return Ok(());
        }
        let entry = Arc::new(Entry::new(locks, mode, site));
        // Recorded first, so that whatever the callbacks take is checked against it.
        held.add(Arc::clone(&ledger), Arc::clone(&entry));
        if let Some(event) = self.warning.and_then(|look| look()) {
            let text = event.to_string();
            let has_said = |outer: &Entry| (outer.warning.get() == Some(&text)).then_some(());
            let is_new = stack::find(Some(&ledger), has_said).is_none();
            entry.warning.get_or_init(|| text);
            if is_new {
                options.emit(&event);
            }
        }
        Ok(())
    }

    fn check_taking(&self) -> Result<(), Error> {
        if self.needed.is_empty() {
            return Ok(());
        }
        self.refuse(|entry| {
            let (held, wanted, breach) = rules::against_taking(entry, &self.needed, self.mode)?;
            Some(self.violation((held, entry.site), wanted, breach))
        })
    }

    fn check_waiting(&self, wanted: &LockId) -> Result<(), Error> {
        self.refuse(|entry| {
            let breach = if self.is_outermost && !entry.last().shares_order_with(wanted) {
                Breach::NotOutermost
            } else {
                rules::against_waiting(entry, wanted, self.mode)?
            };
            let violation = self.violation((entry.last(), entry.site), wanted, breach);
            Some(Violation { was_busy: true, ..violation })
        })
    }

    fn refuse(&self, look: impl FnMut(&Entry) -> Option<Violation>) -> Result<(), Error> {
        stack::find(Some(&self.ledger), look).map_or(Ok(()), |found| Err(found.into_error()))
    }

    fn violation(&self, held: (&LockId, Site), wanted: &LockId, breach: Breach) -> Violation {
        Violation {
            held: Acquisition::new(held.0, held.1),
            wanted: Acquisition::new(wanted, self.origin.site),
            breach,
            was_busy: false,
            order: wanted.order,
        }
    }
}

impl Caller for Attempt {
    fn id(&self) -> u64 {
        self.ledger.holder
    }

    fn may_wait(&self, index: usize, found: Fingerprint, taken: &[Hold]) -> Result<(), Error> {
        let wanted = &self.needed[index];
        if let Some(member) = taken.iter().position(|hold| found.matches(hold.fingerprint())) {
            let held = (&self.needed[member], self.origin.site);
            return Err(self.violation(held, wanted, Breach::SameFile).into_error());
        }
        self.refuse(|entry| {
            let (held, _) = entry.locks.iter().find(|(_, it)| found.matches(it.fingerprint()))?;
            Some(self.violation((held, entry.site), wanted, Breach::SameFile))
        })?;
        if self.options.timeout.is_zero() {
            return Ok(());
        }
        self.check_waiting(wanted)?;
        self.waited_for.set(Some(index));
        if let Some(reached) = self.needed[..index].last() {
            let entry = Entry::unfinished(reached.clone(), self.mode, self.origin.site);
            let mut unfinished = HeldLocks::default();
            unfinished.add(Arc::clone(&self.ledger), Arc::new(entry));
            self.unfinished.set(unfinished);
        }
        Ok(())
    }

    fn held(&self) -> Vec<(Arc<LockFile>, Mode)> {
        let mut held = Vec::new();
        let mut add = |entry: &Entry| {
            held.extend(entry.locks.iter().map(|(lock, _)| (Arc::clone(&lock.file), entry.mode)));
            None::<()>
        };
        if self.origin.blocks_thread {
            stack::find(Some(&self.ledger), add);
        } else {
            // The thread that polls a task may well go on, and release its own locks.
            stack::find_in_frames(Some(&self.ledger), &mut add);
        }
        held
    }
}
