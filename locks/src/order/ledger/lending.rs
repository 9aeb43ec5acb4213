//! Putting one holder's ledgers in effect on another thread.
//!
//! A proof is `Copy`, so it cannot own a ledger. It has a number instead, which is looked up here.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};

use super::entry::next_number;
use super::holder::Ledger;
use super::stack::{self, Frame};

/// The `before` of the empty frame that keeps the loans that a worker makes in turn.
const WORKER: u64 = 0;

/// Ledgers that are lent together, outermost first, each with its frame's `before`.
type Lent = Vec<(Weak<Ledger>, u64)>;

fn by_number() -> MutexGuard<'static, BTreeMap<u64, Lent>> {
    static LENT: Mutex<BTreeMap<u64, Lent>> = Mutex::new(BTreeMap::new());
    LENT.lock().unwrap_or_else(PoisonError::into_inner)
}

/// The numbers of the loans that last as long as one ledger.
#[derive(Default)]
pub(super) struct Loans(Mutex<Vec<u64>>);

impl Loans {
    /// A holder that lends again and again from the same frames gets the same number.
    fn number_for(&self, lent: Lent) -> u64 {
        let mut numbers = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let mut by_number = by_number();
        let address = |(ledger, before): &(Weak<Ledger>, u64)| (ledger.as_ptr(), *before);
        let is_same =
            |number: &&u64| by_number[number].iter().map(address).eq(lent.iter().map(address));
        numbers.iter().rfind(is_same).copied().unwrap_or_else(|| {
            let number = next_number();
            by_number.insert(number, lent);
            numbers.push(number);
            number
        })
    }
}

impl Drop for Loans {
    fn drop(&mut self) {
        for number in self.0.get_mut().unwrap_or_else(PoisonError::into_inner) {
            by_number().remove(number);
        }
    }
}

/// What a holder held at one moment.
///
/// It has two parts because they can end at different times. A task that borrows a guard for a
/// while must neither take that guard's locks away when it ends, nor leave a number behind.
#[derive(Clone, Copy)]
pub(crate) struct Loan {
    /// The ledgers of the guard that lends, if one does.
    guard: Option<Part>,
    /// The ledgers that were in effect.
    holder: Option<Part>,
}

#[derive(Clone, Copy)]
struct Part {
    number: u64,
    before: u64,
}

impl Loan {
    pub(crate) fn of_this_holder() -> Self {
        Self { guard: None, holder: Part::of(stack::frames(), next_number()) }
    }

    /// Lends only the entries of a guard's `frames` whose numbers are below `before`.
    pub(super) fn of_guard(frames: Vec<Frame>, before: u64) -> Self {
        Self { guard: Part::of(frames, before), holder: None }
    }

    pub(super) fn and_this_holder(self) -> Self {
        Self { guard: self.guard, ..Self::of_this_holder() }
    }

    pub(crate) fn during<R>(self, work: impl FnOnce() -> R) -> R {
        let lent = merged([self.guard, self.holder].into_iter().flatten().flat_map(Part::frames));
        stack::enter(
            lent.into_iter().chain([Frame { ledger: Ledger::new(), before: WORKER }]),
            work,
        )
    }
}

impl Part {
    /// `None` if `frames` hold nothing.
    fn of(mut frames: Vec<Frame>, before: u64) -> Option<Self> {
        // The innermost frame that is left keeps the loan, so an empty scope may end before the proof does.
        frames.retain(|frame| frame.before == WORKER || !frame.ledger.is_empty());
        let keeper = Arc::clone(&frames.last()?.ledger);
        let frames = merged(frames.into_iter().filter(|frame| frame.before != WORKER));
        let lent = frames.iter().map(|frame| (Arc::downgrade(&frame.ledger), frame.before));
        Some(Self { number: keeper.loans.number_for(lent.collect()), before })
    }

    fn frames(self) -> impl Iterator<Item = Frame> {
        let lent = by_number().get(&self.number).cloned();
        lent.into_iter().flatten().filter_map(move |(ledger, before)| {
            Some(Frame { ledger: ledger.upgrade()?, before: before.min(self.before) })
        })
    }
}

/// Each ledger once. Otherwise workers that lend in turn on one thread would double the frames each time.
fn merged(frames: impl Iterator<Item = Frame>) -> Vec<Frame> {
    let mut merged: Vec<Frame> = Vec::new();
    for frame in frames {
        match merged.iter_mut().find(|earlier| Arc::ptr_eq(&earlier.ledger, &frame.ledger)) {
            Some(earlier) => earlier.before = earlier.before.max(frame.before),
            None => merged.push(frame),
        }
    }
    merged
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::file::options::Mode;
    use crate::order::ledger::entry::Entry;

    fn holder_of_a_lock() -> Arc<Ledger> {
        let ledger = Ledger::new();
        ledger.add(Arc::new(Entry::new(
            Vec::new(),
            Mode::Exclusive,
            std::panic::Location::caller(),
        )));
        ledger
    }

    #[test]
    fn tasks_that_lend_one_lasting_guard_leave_no_numbers_behind() {
        let lasting = holder_of_a_lock();
        let lend = || Loan::of_guard(vec![Frame::own(&lasting)], next_number()).and_this_holder();
        for _ in 0..10 {
            let loan = stack::enter([Frame::own(&holder_of_a_lock())], lend);
            assert!(!by_number().contains_key(&loan.holder.unwrap().number));
        }
        assert_eq!(lasting.loans.0.lock().unwrap().len(), 1);
    }

    #[test]
    fn each_worker_that_lends_in_turn_adds_only_its_own_frames() {
        fn frames_at(depth: usize) -> usize {
            let Some(depth) = depth.checked_sub(1) else { return stack::frames().len() };
            Loan::of_this_holder().during(|| frames_at(depth))
        }

        let frames = stack::enter([Frame::own(&holder_of_a_lock())], || frames_at(10));
        assert_eq!(frames, 1 + 10 * 2);
    }
}
