//! A held lock, and giving it back.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use super::claim::attempt::{self, Claim};
use super::claim::disk::Disk;
use super::claim::files::Files;
use super::claim::record::Nonce;
use super::claim::witness::Witness;
use super::inspect::clear;
use super::part::Part;
use super::queue::ticket;
use crate::error::Error;
use crate::sys::{self, FileId, Flock, Mode};

/// What two names for one lock have in common.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Fingerprint {
    pub(super) sentinel: FileId,
    /// Two mounts of one folder show different sentinels but the same claim.
    pub(super) claim: Option<Nonce>,
}

impl Fingerprint {
    pub(crate) fn matches(self, other: Self) -> bool {
        self.sentinel == other.sentinel || (self.claim.is_some() && self.claim == other.claim)
    }
}

/// A lock that this process holds until the value is dropped.
#[derive(Debug)]
pub(crate) struct Hold {
    pub(super) files: Files,
    /// `None` only during `drop`.
    sentinel: Option<sys::File>,
    pub(super) claim: Option<Claim<sys::File>>,
    witness: Option<Arc<Witness>>,
    pid: u32,
    /// There was a queue, which is ours to remove if we are the last.
    has_queue: bool,
    is_passed_on: AtomicBool,
    #[cfg(feature = "tracing")]
    since: std::time::Instant,
}

impl Hold {
    pub(super) fn new(
        files: Files,
        sentinel: sys::File,
        claim: Option<Claim<sys::File>>,
        requester: &super::claim::author::Requester,
        has_queue: bool,
    ) -> Self {
        Self {
            files,
            sentinel: Some(sentinel),
            claim,
            witness: requester.witness().cloned(),
            pid: requester.pid,
            has_queue,
            is_passed_on: false.into(),
            #[cfg(feature = "tracing")]
            since: std::time::Instant::now(),
        }
    }

    fn locked_file(&self) -> &sys::File {
        self.sentinel.as_ref().expect("only `drop` takes the sentinel")
    }

    pub(crate) fn sentinel(&self) -> &std::fs::File {
        self.locked_file().std()
    }

    pub(crate) fn fingerprint(&self) -> Fingerprint {
        let claim = self.claim.as_ref().map(|claim| claim.nonce);
        Fingerprint { sentinel: self.locked_file().metadata().id, claim }
    }

    /// Programs started from now on keep the lock for as long as they keep its files open.
    pub(crate) fn pass_to_children(&self) -> Result<(), Error> {
        self.is_passed_on.store(true, Ordering::Relaxed);
        let claim = self.claim.as_ref().and_then(|claim| claim.file.as_deref());
        let witness = self.witness.as_ref().map(|witness| &witness.file);
        let mut files = [Some(self.locked_file()), claim, witness].into_iter().flatten();
        files
            .try_for_each(sys::File::pass_to_children)
            .map_err(|cause| self.files.error(Part::Sentinel, cause))
    }

    /// Closes our copy of the sentinel, and locks it anew unless a child still has it.
    fn take_back(&self, sentinel: sys::File) -> Option<sys::File> {
        drop(sentinel);
        let again = self.files.open(Part::Sentinel).ok()??;
        (again.try_lock(Mode::Exclusive).ok()? != Flock::Busy).then_some(again)
    }
}

impl Drop for Hold {
    fn drop(&mut self) {
        // A forked child shares our `flock`s. It may close them, but unlocking would release ours.
        if std::process::id() != self.pid {
            return;
        }
        let is_passed_on = *self.is_passed_on.get_mut();
        let mut sentinel = self.sentinel.take();
        if is_passed_on {
            sentinel = sentinel.and_then(|sentinel| self.take_back(sentinel));
        }
        let release = |sentinel| attempt::release(&self.files, sentinel, self.claim.as_ref());
        if !sentinel.as_ref().is_some_and(release) {
            self.witness.iter().for_each(|witness| witness.keep());
        }
        // The next waiter sleeps on one of these two.
        let claim = self.claim.take().and_then(|claim| Arc::into_inner(claim.file?));
        claim.iter().filter(|_| !is_passed_on).for_each(sys::File::unlock);
        self.witness = None;
        if is_passed_on && sentinel.is_none() {
            // Whoever has the sentinel may be no child of ours, and another machine could not tell.
            drop(claim);
            if self.files.open.dir.metadata(&self.files.relative(Part::Sentinel)).is_ok() {
                let _ = clear::dead_files(&self.files);
            }
        }
        if self.has_queue {
            // The waiter that we woke may be on this core, and tidying can wait for it.
            std::thread::yield_now();
            ticket::tidy(&self.files);
        }
        #[cfg(feature = "tracing")]
        tracing::debug!(lock = %self.files.lock.name, held = ?self.since.elapsed(), "released");
    }
}
