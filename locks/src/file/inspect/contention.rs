//! What a waiter can tell about the lock that it did not get.

use std::cell::LazyCell;
use std::fmt;
use std::path::PathBuf;
use std::time::Duration;

use super::holder::{Holder, our_ancestors, rounded};
use super::survey::{Seen, claims_of};
use crate::file::claim::disk::Obstacle;
use crate::file::claim::files::Files;
use crate::file::claim::judge::Verdict;
use crate::file::lock_file::LockName;
use crate::file::part::Part;
use crate::sys::{KernelLocks, Mode};
use crate::text::printable_path;

/// A lock that is being waited for, and who is in the way.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Contention {
    /// The lock.
    pub lock: LockName,
    /// Its sentinel. Removing this file is never right.
    pub path: PathBuf,
    /// How long the request has waited.
    pub waited: Duration,
    /// Who holds it, if that can be told. Never the owner of a claim known to be stale.
    ///
    /// After a zero timeout, and in a task, a holder that wrote no claim is looked up only for the message.
    pub holder: Option<Holder>,
    /// False if `holder` is only what a claim says, and cannot be checked from here.
    pub verified: bool,
    /// The holder started this process, and so is probably waiting for it.
    pub holder_is_parent: bool,
    /// The file that a person may remove, once sure that no process uses the lock.
    pub removable: Option<PathBuf>,
    holder_is_us: bool,
    /// Set while the kernel may know more.
    ask_kernel: Option<Files>,
}

impl Contention {
    /// Everything that the lock's own files tell a request in `mode`. It never blocks.
    pub(in crate::file) fn observe(
        files: &Files,
        obstacle: Option<Obstacle>,
        mode: Mode,
        waited: Duration,
    ) -> Self {
        let is_in_the_way = |seen: &Seen| {
            let is_beside_us = mode == Mode::Shared && seen.record.mode == Mode::Shared;
            seen.verdict != Verdict::Dead && (!is_beside_us || !seen.is_hold())
        };
        let mut claims: Vec<_> = claims_of(files).filter(is_in_the_way).collect();
        claims.sort_by_key(|seen| seen.verdict != Verdict::Live);
        let ancestors = LazyCell::new(our_ancestors);
        let is_one_of = |seen: &Seen, is_wanted: &dyn Fn(u32) -> bool| {
            seen.verdict == Verdict::Live
                && seen.record.pid.is_some_and(is_wanted)
                && seen.record.shares_our_pids()
        };
        // Of several readers, a parent is the one that will never leave.
        let parent = claims.iter().find(|seen| is_one_of(seen, &|pid| ancestors.contains(&pid)));
        let named = parent.or_else(|| claims.iter().find(|seen| seen.record.pid.is_some()));
        let verified = named.is_some_and(|seen| seen.verdict == Verdict::Live);
        let unknown = claims.first().filter(|seen| seen.verdict == Verdict::Unknown);
        let removable = match obstacle {
            Some(Obstacle::Unknown(part @ Part::OldBreakFile(_))) => Some(part),
            // Someone is alive, and it may well be the claim's author.
            Some(Obstacle::Sentinel) => None,
            _ => unknown.map(|seen| seen.part),
        };
        Self {
            lock: files.lock.name.clone(),
            path: files.path_of(Part::Sentinel),
            waited,
            holder: named.map(Seen::holder),
            verified,
            holder_is_parent: parent.is_some(),
            holder_is_us: named.is_some_and(|it| is_one_of(it, &|pid| pid == std::process::id())),
            removable: removable.map(|part| files.path_of(part)),
            ask_kernel: (!verified && removable.is_none()).then(|| files.clone()),
        }
    }

    /// Names a holder that wrote no claim. Reading the kernel's table blocks for milliseconds.
    pub(in crate::file) fn with_kernels_holder(mut self) -> Self {
        let locker = |files: Files| {
            let locks = KernelLocks::read().on(&files.open.dir, &files.relative(Part::Sentinel));
            locks.into_iter().find(|lock| lock.pid.is_some())
        };
        if let Some(lock) = self.ask_kernel.take().and_then(locker) {
            (self.holder, self.verified) = (Some(Holder::of_kernel_lock(lock)), true);
            self.holder_is_parent = lock.pid.is_some_and(|pid| our_ancestors().contains(&pid));
            self.holder_is_us = lock.pid == Some(std::process::id());
        }
        self
    }

    fn describe_holder(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (&self.holder, &self.removable) {
            (Some(holder), _) if self.holder_is_parent => {
                write!(f, "held by its parent process, {holder}")
            }
            (Some(holder), _) if holder.is_stopped => {
                write!(f, "held by {holder}, which is stopped")
            }
            (Some(holder), _) if self.verified => write!(f, "held by {holder}"),
            (Some(holder), _) => {
                write!(f, "claimed by {holder}, which cannot be checked from here")
            }
            (None, Some(_)) => f.write_str("blocked by a file whose owner cannot be checked"),
            (None, None) => f.write_str("held by a process that cannot be named"),
        }
    }

    pub(crate) fn describe_timeout(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let folder = printable_path(self.path.parent().unwrap_or(&self.path));
        write!(f, "{} in {folder} is busy after {}: ", self.lock, rounded(self.waited))?;
        let known = self.clone().with_kernels_holder();
        known.describe_holder(f)?;
        match &known.removable {
            Some(path) => write!(
                f,
                ". If no process on any host is using this lock, remove {}",
                printable_path(path)
            ),
            None if known.holder_is_parent => f.write_str(
                ". If the parent is waiting for this process, as it does for a hook, retrying \
                 cannot help: do this step once the parent has finished",
            ),
            None if known.holder_is_us => f.write_str(
                ". Try again once another thread or task of this process has released it",
            ),
            None if known.holder.is_some_and(|holder| holder.is_stopped) => {
                f.write_str(". Resume that process, or end it")
            }
            None => f.write_str(". Try again when that process has finished, or stop it"),
        }
    }
}

impl fmt::Display for Contention {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "waiting for {}, ", self.lock)?;
        self.clone().with_kernels_holder().describe_holder(f)
    }
}
