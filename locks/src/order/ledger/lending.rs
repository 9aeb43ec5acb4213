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
#[derive(Clone, Copy)]
pub(crate) struct Loan {
    /// `None` if it held nothing.
    number: Option<u64>,
    before: u64,
}

impl Loan {
    pub(crate) fn of_this_holder() -> Self {
        Self::of(stack::frames(), next_number())
    }

    /// Lends the entries of `frames` whose numbers are below `before`.
    pub(super) fn of(mut frames: Vec<Frame>, before: u64) -> Self {
        // The innermost frame that is left keeps the loan, so an empty scope may end before the proof does.
        frames.retain(|frame| frame.before == WORKER || !frame.ledger.is_empty());
        let lent =
            frames.iter().map(|frame| (Arc::downgrade(&frame.ledger), frame.before)).collect();
        Self { number: frames.last().map(|keeper| keeper.ledger.loans.number_for(lent)), before }
    }

    pub(crate) fn during<R>(self, work: impl FnOnce() -> R) -> R {
        let frames = self.number.and_then(|number| by_number().get(&number).cloned());
        let frames = frames.into_iter().flatten().filter_map(|(ledger, before)| {
            Some(Frame { ledger: ledger.upgrade()?, before: before.min(self.before) })
        });
        stack::enter(frames.chain([Frame { ledger: Ledger::new(), before: WORKER }]), work)
    }
}
