//! The future of `lock_async`.

use std::fmt;
use std::marker::PhantomData;
use std::panic::Location;
use std::pin::Pin;
use std::task::{Context, Poll};

use super::guard::Guard;
use super::home::Task;
use super::request::Request;
use crate::error::Error;
use crate::order::ledger::held::HeldLocks;
use crate::order::ledger::take::Taking;

/// A request that `lock_async` is making. Its deadline runs from when it is first polled.
///
/// Dropping it gives up its place in the queue, and releases whatever it had taken.
#[must_use = "nothing is locked until this is awaited"]
pub struct Locking<'a, Taken, Outer = (), On = Task> {
    /// `None` once it is over. Boxed, to keep the futures that await it small.
    taking: Option<Box<Taking>>,
    guard: PhantomData<Guard<'a, Taken, Outer, On>>,
}

impl<Taken, Outer, On> Locking<'_, Taken, Outer, On> {
    /// Callers vouch that the request is in order, and that `Taken` describes the result.
    #[track_caller]
    pub(super) fn new(already: HeldLocks, request: impl Request) -> Self {
        let taking = Taking::new(already, request.into_steps(), Location::caller());
        Self { taking: Some(Box::new(taking)), guard: PhantomData }
    }
}

impl<'a, Taken, Outer, On> Future for Locking<'a, Taken, Outer, On> {
    type Output = Result<Guard<'a, Taken, Outer, On>, Error>;

    fn poll(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Self::Output> {
        // Taken out, so that a request that a callback's panic cut short cannot go on to succeed.
        let mut taking = self.taking.take().expect("`lock_async` was polled after it had ended");
        let outcome = taking.poll(context);
        if outcome.is_pending() {
            self.taking = Some(taking);
        }
        outcome.map_ok(Guard::vouch)
    }
}

/// As for a guard, this makes the borrow last for as long as part of the request may be held.
impl<Taken, Outer, On> Drop for Locking<'_, Taken, Outer, On> {
    #[inline]
    fn drop(&mut self) {}
}

impl<Taken, Outer, On> fmt::Debug for Locking<'_, Taken, Outer, On> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Locking").finish_non_exhaustive()
    }
}
