//! Taking the steps of a request in turn, all or nothing, by blocking or by polling.

use std::task::{Context, Poll, ready};
use std::{mem, vec};

use super::attempt::{Attempt, Origin};
use super::entry::Site;
use super::held::HeldLocks;
use crate::error::Error;
use crate::file::acquire::Acquire;
use crate::order::wanted::Wanted;

/// Adds every step to `held`. On failure, it releases everything.
pub(crate) fn take(
    mut held: HeldLocks,
    steps: Vec<Wanted>,
    stays_on_thread: bool,
    site: Site,
) -> Result<HeldLocks, Error> {
    check_names(&steps)?;
    let origin = Origin { site, stays_on_thread, blocks_thread: true };
    for wanted in steps {
        let attempt = Attempt::new(wanted, &held, origin)?;
        let holds = attempt.acquire().map_or(Ok(Vec::new()), |acquire| acquire.wait(&attempt))?;
        attempt.finish(holds, &mut held)?;
    }
    Ok(held)
}

/// An invalid name anywhere in a request is reported before any wait.
fn check_names(steps: &[Wanted]) -> Result<(), Error> {
    steps.iter().try_for_each(|wanted| wanted.members.check())
}

/// [`take`], for a task. Dropping it releases everything.
pub(crate) struct Taking {
    // Before `held`, so that later locks are released first.
    current: Option<(Acquire, Attempt)>,
    held: HeldLocks,
    steps: vec::IntoIter<Wanted>,
    origin: Origin,
}

impl Taking {
    pub(crate) fn new(held: HeldLocks, steps: Vec<Wanted>, site: Site) -> Self {
        let origin = Origin { site, stays_on_thread: false, blocks_thread: false };
        Self { current: None, held, steps: steps.into_iter(), origin }
    }

    pub(crate) fn poll(&mut self, context: &mut Context<'_>) -> Poll<Result<HeldLocks, Error>> {
        check_names(self.steps.as_slice())?;
        loop {
            ready!(self.poll_current(context))?;
            let Some(wanted) = self.steps.next() else {
                return Poll::Ready(Ok(mem::take(&mut self.held)));
            };
            let attempt = Attempt::new(wanted, &self.held, self.origin)?;
            match attempt.acquire() {
                Some(acquire) => self.current = Some((acquire, attempt)),
                None => attempt.finish(Vec::new(), &mut self.held)?,
            }
        }
    }

    fn poll_current(&mut self, context: &mut Context<'_>) -> Poll<Result<(), Error>> {
        let Some((mut acquire, attempt)) = self.current.take() else { return Poll::Ready(Ok(())) };
        if let Poll::Ready(holds) = acquire.poll(context, &attempt) {
            return Poll::Ready(attempt.finish(holds?, &mut self.held));
        }
        attempt.check_pending()?;
        self.current = Some((acquire, attempt));
        Poll::Pending
    }
}
