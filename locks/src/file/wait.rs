//! The wait for one lock: when to try again, when to speak, and when to give up.

use std::sync::Arc;
use std::task::Waker;
use std::time::{Duration, Instant};

use super::acquire::Caller;
use super::claim::author::Requester;
use super::claim::disk::Obstacle;
use super::inspect::clear;
use super::inspect::contention::Contention;
use super::part::Part;
use super::queue::waiter::{TICK, Waiter};
use super::take::{Progress, Request};
use super::target::Target;
use crate::error::Error;
use crate::event::Event;
use crate::sys::{Flock, machine};

const SPEAK_AFTER: Duration = Duration::from_secs(1);
const FOLLOW_PATH_EVERY: Duration = Duration::from_millis(500);
/// How long past its deadline a request waits for someone who is in the middle of a few system calls.
pub(super) const GRACE: Duration = Duration::from_millis(250);
const GRACE_NAP: Duration = Duration::from_millis(1);
/// One spin lasts this long. A wait may spend `FIRST_CHASING` on them, and then a small share of its time.
const CHASE: Duration = Duration::from_micros(1500);
const FIRST_CHASING: Duration = Duration::from_millis(6);
const WAIT_PER_CHASE: u32 = 1000;

/// The wait for one lock.
#[derive(Debug)]
pub(super) struct Wait {
    target: Target,
    /// What the last try met. `None` before the first.
    obstacle: Option<Obstacle>,
    /// Nothing has happened since that try.
    has_just_tried: bool,
    /// Why the caller may not wait.
    refusal: Option<Error>,
    overdue_since: Option<Instant>,
    follow_path_at: Instant,
    chased: Duration,
    waiter: Option<Waiter>,
}

impl Wait {
    /// `obstacle` is what the first try met, if there was one.
    pub(super) fn new(target: Target, obstacle: Option<Obstacle>, refusal: Option<Error>) -> Self {
        let (has_just_tried, follow_path_at) = (obstacle.is_some(), Instant::now());
        Self {
            target,
            obstacle,
            has_just_tried,
            refusal,
            overdue_since: None,
            chased: Duration::ZERO,
            follow_path_at,
            waiter: None,
        }
    }

    /// Tries if it is our turn or our last chance, and otherwise says how long to sleep.
    pub(super) fn resume(
        &mut self,
        request: &mut Request,
        caller: &dyn Caller,
        waker: &Waker,
    ) -> Result<Progress, Error> {
        self.follow_path();
        let remaining = if self.refusal.is_some() { Duration::ZERO } else { request.remaining() };
        let has_just_tried = std::mem::take(&mut self.has_just_tried);
        let is_turn = self.waiter.as_mut().is_some_and(|it| it.is_turn(&request.requester, waker));
        if is_turn || (remaining.is_zero() && !has_just_tried) {
            if let Some(won) = self.waiter.as_mut().and_then(Waiter::take_won_sentinel) {
                self.target.sentinel = Some(won);
            }
            match request.try_once(&mut self.target, self.waiter.as_ref())? {
                Ok(hold) => return Ok(Progress::Taken(hold)),
                Err(obstacle) => self.note_failure(obstacle, &request.requester),
            }
            if !remaining.is_zero()
                && self.chase(request)
                && let Ok(hold) = request.try_once(&mut self.target, self.waiter.as_ref())?
            {
                return Ok(Progress::Taken(hold));
            }
        }
        if remaining.is_zero() {
            let overdue = self.overdue_since.get_or_insert_with(Instant::now).elapsed();
            if self.obstacle == Some(Obstacle::Passing) && overdue < GRACE {
                return Ok(Progress::Sleep(random_part_of(GRACE_NAP.max(overdue / 2))));
            }
            return Err(self
                .refusal
                .take()
                .unwrap_or_else(|| Error::Busy(self.contention(request))));
        }
        // A queue that turns out to be empty is no reason to cancel.
        let must_wait = self.waiter.is_some() || self.obstacle.is_some();
        if must_wait && request.options.cancel.as_ref().is_some_and(|cancelled| cancelled()) {
            return Err(Error::Cancelled(self.contention(request)));
        }
        let until_speaking = SPEAK_AFTER.saturating_sub(request.started.elapsed());
        if until_speaking.is_zero() && !std::mem::replace(&mut request.has_spoken, true) {
            request.options.emit(&Event::Waiting(self.contention(request)));
        }
        let Some(waiter) = &mut self.waiter else {
            self.join(request, caller, waker)?;
            return Ok(Progress::Sleep(Duration::ZERO));
        };
        let held = || {
            let own =
                request.taken.iter().map(|it| (Arc::clone(&it.files.lock), request.requester.mode));
            caller.held().into_iter().chain(own).collect()
        };
        if let Some(deadlock) = waiter.find_deadlock(&held) {
            return Err(Error::Deadlock(deadlock.into()));
        }
        if waiter.is_due_to_judge_for_others() {
            clear::dead_files_if_any(&self.target.files);
        }
        if waiter.must_spare_descriptors() {
            self.target.sentinel = None;
        }
        let mut nap = waiter.nap().min(request.remaining());
        if request.options.cancel.is_some() {
            nap = nap.min(TICK);
        }
        if self.obstacle == Some(Obstacle::Passing) {
            nap = random_part_of(nap);
        }
        Ok(Progress::Sleep(if request.has_spoken { nap } else { nap.min(until_speaking) }))
    }

    /// Spins briefly on a sentinel whose holder has no claim, and says whether that won it.
    ///
    /// Such a holder can release and retake before a blocked helper has even woken.
    fn chase(&mut self, request: &Request) -> bool {
        let is_allowed = !request.is_task
            && self.chased < FIRST_CHASING + request.started.elapsed() / WAIT_PER_CHASE
            && self.waiter.as_ref().is_some_and(Waiter::is_behind_stranger);
        let Some(sentinel) = self.target.sentinel.as_ref().filter(|_| is_allowed) else {
            return false;
        };
        let (started, longest) = (Instant::now(), CHASE.min(request.remaining()));
        let mut answer = Ok(Flock::Busy);
        while matches!(answer, Ok(Flock::Busy)) && started.elapsed() < longest {
            answer = sentinel.try_lock(request.requester.mode);
        }
        self.chased += started.elapsed();
        matches!(answer, Ok(Flock::Taken))
    }

    /// Whoever holds the lock in a folder that has been replaced is not in our way.
    fn follow_path(&mut self) {
        if Instant::now() < self.follow_path_at {
            return;
        }
        if let Some(successor) = self.target.successor() {
            *self = Self::new(successor, None, self.refusal.take());
        }
        self.follow_path_at = Instant::now() + FOLLOW_PATH_EVERY;
    }

    fn join(&mut self, request: &Request, caller: &dyn Caller, waker: &Waker) -> Result<(), Error> {
        let files = &self.target.files;
        #[cfg(feature = "tracing")]
        tracing::debug!(lock = %files.lock.name, site = %request.requester.site, "waiting");
        let is_holding = !request.taken.is_empty() || !caller.held().is_empty();
        let task = request.is_task.then_some(waker);
        let waiter = Waiter::join(files.clone(), request.requester.mode, is_holding, task);
        self.waiter = Some(waiter.map_err(|cause| files.error(Part::Claim, cause))?);
        Ok(())
    }

    fn contention(&self, request: &Request) -> Box<Contention> {
        let (mode, waited) = (request.requester.mode, request.started.elapsed());
        let seen = Contention::observe(&self.target.files, self.obstacle, mode, waited);
        // Neither a try nor a task may block, so theirs is looked up only for the message.
        let may_block = !request.is_task && !request.options.timeout.is_zero();
        Box::new(if may_block { seen.with_kernels_holder() } else { seen })
    }

    fn note_failure(&mut self, obstacle: Obstacle, requester: &Requester) {
        self.obstacle = Some(obstacle);
        // The folder was replaced, and its queue with it.
        self.waiter.take_if(|waiter| !waiter.is_in(&self.target.files));
        if let Some(waiter) = &mut self.waiter {
            waiter.note_failure(obstacle, requester);
        }
    }
}

/// Breakers that see each other all give way, and after equal naps they would meet again.
fn random_part_of(nap: Duration) -> Duration {
    let sixteenths = machine::random().map_or(16, |bits| 1 + u32::from(bits.to_le_bytes()[0] % 16));
    nap * sixteenths / 16
}
