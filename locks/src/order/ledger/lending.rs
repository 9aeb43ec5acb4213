//! Putting one holder's ledgers in effect on another thread.
//!
//! A proof is `Copy`, so it cannot own a ledger. It has a number instead, which is looked up here.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};

use super::entry::next_number;
use super::holder::Ledger;
use super::stack::{self, Frame};

/// The frames that each [`Lender`] lends, outermost first.
type Lent = BTreeMap<u64, Vec<(Weak<Ledger>, u64)>>;

fn lent() -> MutexGuard<'static, Lent> {
    static LENT: Mutex<Lent> = Mutex::new(Lent::new());
    LENT.lock().unwrap_or_else(PoisonError::into_inner)
}

/// The number under which a ledger lends, for as long as it lasts.
pub(super) struct Lender(u64);

impl Drop for Lender {
    fn drop(&mut self) {
        lent().remove(&self.0);
    }
}

/// What a holder held at one moment.
#[derive(Clone, Copy)]
pub(crate) struct Loan {
    /// `None` if it held nothing.
    lender: Option<u64>,
    before: u64,
}

impl Loan {
    pub(crate) fn of_this_holder() -> Self {
        Self::of(&stack::frames())
    }

    /// The innermost frame lends them all, since its ledger always has the same ones around it.
    pub(super) fn of(frames: &[Frame]) -> Self {
        let lender = frames.last().map(|innermost| {
            let Lender(number) = innermost.ledger.lender.get_or_init(|| Lender(next_number()));
            let weak = frames.iter().map(|frame| (Arc::downgrade(&frame.ledger), frame.before));
            lent().insert(*number, weak.collect());
            *number
        });
        Self { lender, before: next_number() }
    }

    pub(crate) fn during<R>(self, work: impl FnOnce() -> R) -> R {
        let frames = self.lender.and_then(|number| lent().get(&number).cloned());
        let frames = frames.into_iter().flatten().filter_map(|(ledger, before)| {
            Some(Frame { ledger: ledger.upgrade()?, before: before.min(self.before) })
        });
        // An empty frame on top, to be the lender if the worker lends in turn.
        stack::enter(frames.chain([Frame { ledger: Ledger::new(), before: 0 }]), work)
    }
}
