//! Taking the next lock of a request: the first try, and the wait that may follow.

use std::io::ErrorKind;
use std::sync::Arc;
use std::task::Waker;
use std::time::{Duration, Instant};

use super::acquire::Caller;
use super::claim::author::{Prepared, Requester, Signer};
use super::claim::disk::{Obstacle, Stop, is_forbidden};
use super::claim::files::Files;
use super::claim::record::Nonce;
use super::claim::{attempt, judge};
use super::hold::{Fingerprint, Hold};
use super::inspect::clear;
use super::inspect::contention::Contention;
use super::lock_file::LockFile;
use super::options::{Mode, Options};
use super::part::{Part, QUEUE_SUFFIX};
use super::queue::waiter::{TICK, Waiter};
use crate::error::Error;
use crate::event::Event;
use crate::sys;

const SPEAK_AFTER: Duration = Duration::from_secs(1);
/// How long past its deadline a request waits for someone who is in the middle of a few system calls.
const GRACE: Duration = Duration::from_millis(250);
const GRACE_NAP: Duration = Duration::from_micros(500);
/// The most locks, and the most bytes of their names, that share one claim in a batch.
const GROUP_LOCKS: usize = 128;
const GROUP_BYTES: usize = 8 * 1024;

#[allow(clippy::large_enum_variant, reason = "it is only ever returned")]
pub(super) enum Progress {
    Taken(Hold),
    Sleep(Duration),
}

/// What lasts from the first lock of a request to its last.
#[derive(Debug)]
pub(super) struct Request {
    locks: Vec<Arc<LockFile>>,
    pub(super) taken: Vec<Hold>,
    options: Options,
    pub(super) requester: Requester,
    pub(super) is_task: bool,
    started: Instant,
    has_spoken: bool,
    /// The newest claim names the locks before this index, and so can be theirs too.
    group_end: usize,
}

/// The lock that is being asked for, with its sentinel if that is open.
#[derive(Debug)]
struct Target {
    files: Files,
    sentinel: Option<sys::File>,
    has_queue: bool,
}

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
    waiter: Option<Waiter>,
}

impl Request {
    pub(super) fn new(locks: Vec<Arc<LockFile>>, options: Options, requester: Requester) -> Self {
        let (taken, started) = (Vec::with_capacity(locks.len()), Instant::now());
        let (is_task, has_spoken, group_end) = (false, false, 0);
        Self { locks, taken, options, requester, is_task, started, has_spoken, group_end }
    }

    pub(super) fn is_done(&self) -> bool {
        self.taken.len() == self.locks.len()
    }

    pub(super) fn current(&self) -> &Arc<LockFile> {
        &self.locks[self.taken.len()]
    }

    pub(super) fn add(&mut self, hold: Hold) {
        #[cfg(feature = "tracing")]
        tracing::debug!(
            lock = %self.current().name, site = %self.requester.site,
            waited = ?self.started.elapsed(), "acquired"
        );
        self.taken.push(hold);
    }

    pub(super) fn release_all(&mut self) {
        self.requester.witness.take();
        while self.taken.pop().is_some() {}
    }

    fn remaining(&self) -> Duration {
        self.options.timeout.saturating_sub(self.started.elapsed())
    }

    /// Takes the next lock if it is free and nobody is ahead. Otherwise it starts a `wait`.
    pub(super) fn first_try(
        &mut self,
        caller: &dyn Caller,
        wait: &mut Option<Box<Wait>>,
    ) -> Result<Progress, Error> {
        let mut files = Files::last_known(self.current());
        let is_beside = |earlier: &Hold| Arc::ptr_eq(&earlier.files.open, &files.open);
        files.is_path_checked =
            self.taken.len() < self.group_end && self.taken.last().is_some_and(is_beside);
        files.lock.folder.refresh_names(&files.open);
        let has_queue = matches!(files.exists(QUEUE_SUFFIX), Ok(Some(_)));
        let mut target = Target { files, sentinel: None, has_queue };
        let obstacle = if has_queue && !self.remaining().is_zero() {
            target.open_sentinel()?.err()
        } else {
            match self.try_once(&mut target, None)? {
                Ok(hold) => return Ok(Progress::Taken(hold)),
                Err(obstacle) => Some(obstacle),
            }
        };
        target.files.is_path_checked = false;
        let refusal = target.sentinel.as_ref().and_then(|sentinel| {
            let claim = judge::read(&target.files, Part::Claim).ok().flatten();
            let claim = claim.and_then(|record| record.nonce);
            let found = Fingerprint { sentinel: sentinel.metadata().id, claim };
            caller.may_wait(self.taken.len(), found, &self.taken).err()
        });
        if refusal.is_none() && self.requester.mode == Mode::Exclusive {
            let files = &target.files;
            files.ensure_writable().map_err(|cause| files.error(Part::Claim, cause))?;
        }
        let (has_just_tried, overdue_since, waiter) = (obstacle.is_some(), None, None);
        *wait =
            Some(Wait { target, obstacle, has_just_tried, refusal, overdue_since, waiter }.into());
        Ok(Progress::Sleep(Duration::ZERO))
    }

    /// One attempt, at the sentinel that the path leads to now.
    fn try_once(
        &mut self,
        target: &mut Target,
        waiter: Option<&Waiter>,
    ) -> Result<Result<Hold, Obstacle>, Error> {
        // Each round follows a change that someone else made.
        for _ in 0..4 {
            if let Err(obstacle) = target.open_sentinel()? {
                return Ok(Err(obstacle));
            }
            let Some(sentinel) = target.sentinel.take() else { continue };
            let files = &target.files;
            let signer = self.signer(files, waiter)?;
            let group_end = self.taken.len() + 1 + signer.followers.len();
            let stop = match attempt::attempt(files, &sentinel, &signer) {
                Ok(claim) => {
                    if self.taken.len() >= self.group_end || waiter.is_some() {
                        self.group_end = group_end;
                    }
                    let has_queue = target.has_queue || waiter.is_some();
                    return Ok(Ok(Hold::new(
                        files.clone(),
                        sentinel,
                        claim,
                        &self.requester,
                        has_queue,
                    )));
                }
                Err(stop) => stop,
            };
            match stop {
                Stop::Failed(part, cause) => return Err(files.error(part, cause)),
                Stop::Blocked(Obstacle::Replaced) => target.sentinel = Some(target.reopen()?),
                // Only with the sentinel to itself can a reader tell that another one died breaking.
                Stop::Blocked(Obstacle::Unknown(Part::Extra(_)))
                    if self.requester.mode == Mode::Shared && clear::dead_files(files).is_ok() => {}
                Stop::Blocked(obstacle) => {
                    target.sentinel = Some(sentinel);
                    return Ok(Err(obstacle));
                }
            }
        }
        Ok(Err(Obstacle::Passing))
    }

    fn signer<'a>(
        &'a self,
        files: &Files,
        waiter: Option<&'a Waiter>,
    ) -> Result<Signer<'a>, Error> {
        let index = self.taken.len();
        let in_group = || {
            let earlier = self.taken.last().filter(|_| index < self.group_end)?;
            let claim = earlier.claim.as_ref().filter(|claim| claim.part == Part::Claim)?;
            Some((claim.nonce, Prepared::ClaimOf(&earlier.files, claim.file.as_ref()?)))
        };
        if let Some((nonce, prepared)) = waiter.map_or_else(in_group, |it| it.prepared(files)) {
            return Ok(Signer { prepared: Some(prepared), ..Signer::new(&self.requester, nonce) });
        }
        let later =
            if waiter.is_some() || index < self.group_end { &[] } else { &self.locks[index + 1..] };
        let mut bytes = 0;
        let fits = |lock: &&Arc<LockFile>| {
            bytes += lock.name.name.len();
            bytes <= GROUP_BYTES
        };
        let followers = &later[..later.iter().take(GROUP_LOCKS - 1).take_while(fits).count()];
        let nonce = Nonce::fresh().map_err(|cause| files.error(Part::Claim, cause))?;
        Ok(Signer {
            followers,
            is_contended: waiter.is_some(),
            ..Signer::new(&self.requester, nonce)
        })
    }

    fn contention(&self, wait: &Wait) -> Box<Contention> {
        let (obstacle, mode) = (wait.obstacle, self.requester.mode);
        let seen = Contention::observe(&wait.target.files, obstacle, mode, self.started.elapsed());
        // Neither a try nor a task may block, so theirs is looked up only for the message.
        let may_block = !self.is_task && !self.options.timeout.is_zero();
        Box::new(if may_block { seen.with_kernels_holder() } else { seen })
    }
}

impl Drop for Request {
    fn drop(&mut self) {
        self.release_all();
    }
}

impl Target {
    /// The sentinel stays open during a wait, so that a waiter creates none in a folder that is being removed.
    fn open_sentinel(&mut self) -> Result<Result<(), Obstacle>, Error> {
        if self.sentinel.is_some() {
            return Ok(Ok(()));
        }
        match self.files.open_sentinel() {
            Ok(sentinel) => self.sentinel = Some(sentinel),
            Err(cause) if cause.kind() == ErrorKind::WouldBlock => {
                return Ok(Err(Obstacle::Passing));
            }
            Err(cause) if is_forbidden(&cause) && self.may_be_new() => {
                return Ok(Err(Obstacle::Passing));
            }
            Err(cause) => return Err(self.files.error(Part::Sentinel, cause)),
        }
        Ok(Ok(()))
    }

    fn reopen(&mut self) -> Result<sys::File, Error> {
        self.files.follow_to_sentinel().map_err(|cause| self.files.error(Part::Sentinel, cause))
    }

    /// Whether another user may be between creating the sentinel and opening it to us.
    fn may_be_new(&self) -> bool {
        let found = self.files.open.dir.metadata(&self.files.relative(Part::Sentinel));
        let is_new = |found: sys::Metadata| found.modified.elapsed().is_ok_and(|age| age < GRACE);
        found.is_ok_and(is_new) && self.files.ensure_writable().is_ok()
    }
}

impl Wait {
    /// Tries if it is our turn or our last chance, and otherwise says how long to sleep.
    pub(super) fn resume(
        &mut self,
        request: &mut Request,
        caller: &dyn Caller,
        waker: &Waker,
    ) -> Result<Progress, Error> {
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
        }
        if remaining.is_zero() {
            let overdue = self.overdue_since.get_or_insert_with(Instant::now).elapsed();
            if self.obstacle == Some(Obstacle::Passing) && overdue < GRACE {
                return Ok(Progress::Sleep(GRACE_NAP.max(overdue / 4)));
            }
            return Err(self
                .refusal
                .take()
                .unwrap_or_else(|| Error::Busy(request.contention(self))));
        }
        // A queue that turns out to be empty is no reason to cancel.
        let must_wait = self.waiter.is_some() || self.obstacle.is_some();
        if must_wait && request.options.cancel.as_ref().is_some_and(|cancelled| cancelled()) {
            return Err(Error::Cancelled(request.contention(self)));
        }
        let until_speaking = SPEAK_AFTER.saturating_sub(request.started.elapsed());
        if until_speaking.is_zero() && !std::mem::replace(&mut request.has_spoken, true) {
            request.options.emit(&Event::Waiting(request.contention(self)));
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
        Ok(Progress::Sleep(if request.has_spoken { nap } else { nap.min(until_speaking) }))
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

    fn note_failure(&mut self, obstacle: Obstacle, requester: &Requester) {
        self.obstacle = Some(obstacle);
        // The folder was replaced, and its queue with it.
        self.waiter.take_if(|waiter| !waiter.is_in(&self.target.files));
        if let Some(waiter) = &mut self.waiter {
            waiter.note_failure(obstacle, requester);
        }
    }
}
