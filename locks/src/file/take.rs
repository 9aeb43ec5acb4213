//! A request's state, and one try at its next lock.

use std::sync::Arc;
use std::time::{Duration, Instant};

use super::acquire::Caller;
use super::claim::author::{Prepared, Requester, Signer};
use super::claim::disk::{Obstacle, Stop};
use super::claim::files::Files;
use super::claim::record::Nonce;
use super::claim::{attempt, judge};
use super::hold::{Fingerprint, Hold};
use super::inspect::clear;
use super::lock_file::LockFile;
use super::options::{Mode, Options};
use super::part::{Part, QUEUE_SUFFIX};
use super::queue::waiter::Waiter;
use super::target::Target;
use super::wait::Wait;
use crate::error::Error;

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
    pub(super) options: Options,
    pub(super) requester: Requester,
    pub(super) is_task: bool,
    pub(super) started: Instant,
    pub(super) has_spoken: bool,
    /// The newest claim names the locks before this index, and so can be theirs too.
    group_end: usize,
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

    pub(super) fn remaining(&self) -> Duration {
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
        *wait = Some(Wait::new(target, obstacle, refusal).into());
        Ok(Progress::Sleep(Duration::ZERO))
    }

    /// One attempt, at the sentinel that the path leads to now.
    pub(super) fn try_once(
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
                    self.group_end = group_end;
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
        let (nonce, prepared) = waiter.map_or_else(in_group, |it| it.prepared(files)).unzip();
        let nonce = nonce.map_or_else(Nonce::fresh, Ok);
        Ok(Signer {
            followers: if waiter.is_some() { &[] } else { self.followers() },
            prepared,
            is_contended: waiter.is_some(),
            ..Signer::new(&self.requester, nonce.map_err(|cause| files.error(Part::Claim, cause))?)
        })
    }

    /// The later locks that a new claim for this one must name, since they may share it.
    fn followers(&self) -> &[Arc<LockFile>] {
        let next = self.taken.len() + 1;
        if next <= self.group_end {
            return &self.locks[next..self.group_end];
        }
        let (later, mut bytes) = (&self.locks[next..], 0);
        let fits = |lock: &&Arc<LockFile>| {
            bytes += lock.name.name.len();
            bytes <= GROUP_BYTES
        };
        &later[..later.iter().take(GROUP_LOCKS - 1).take_while(fits).count()]
    }
}

impl Drop for Request {
    fn drop(&mut self) {
        self.release_all();
    }
}
