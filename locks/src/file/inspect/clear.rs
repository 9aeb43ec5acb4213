//! Removing what a status shows to be stale, and by force what it cannot judge.

use std::panic::Location;
use std::time::{Duration, Instant};

use super::status::LockStatus;
use super::survey::{Seen, claims_of};
use crate::error::Error;
use crate::file::claim::author::{Requester, Signer};
use crate::file::claim::disk::{Disk, Obstacle, Stop};
use crate::file::claim::files::{Files, OLD_CREATOR_TIME};
use crate::file::claim::judge::{self, Verdict};
use crate::file::claim::record::Nonce;
use crate::file::claim::removal;
use crate::file::part::Part;
use crate::file::queue::ticket;
use crate::sys::{Flock, Mode};

/// How long to keep trying while someone may be in the middle of a few system calls.
const PATIENCE: Duration = OLD_CREATOR_TIME.saturating_add(Duration::from_millis(250));

impl LockStatus {
    /// Removes every file of the lock whose owner is provably gone, and says whether no claim is left.
    ///
    /// # Errors
    /// [`Error::ReadOnly`] or [`Error::Io`] if a claim cannot be read or removed.
    pub fn clear(&self) -> Result<bool, Error> {
        ticket::clear(&self.files);
        let cleared = patiently(|| dead_files(&self.files));
        let claim = judge::read(&self.files, Part::Claim).map(|claim| claim?.nonce);
        for &nonce in &self.old_break_files {
            // It guards one claim, and that one is gone for good.
            if claim.as_ref().is_ok_and(|claim| *claim != Some(nonce)) {
                let _ = self.files.remove(Part::OldBreakFile(nonce));
            }
        }
        self.outcome(cleared)
    }

    /// Also removes what this status could not judge, if it is still the same.
    /// It never removes a claim that is known to be live.
    ///
    /// If its owner is alive after all, the lock can then have two holders.
    ///
    /// # Errors
    /// As [`clear`](Self::clear).
    pub fn force_clear(&self) -> Result<bool, Error> {
        if !self.unknown.is_empty() {
            self.outcome(patiently(|| self.remove_unknown()))?;
        }
        self.clear()
    }

    fn remove_unknown(&self) -> Result<(), Stop> {
        let mut files = self.files.clone();
        let sentinel = files.open_sentinel().map_err(Part::Sentinel.failed())?;
        // Where locks cross machines, a locked sentinel shows that the owner lives.
        if sentinel.try_lock(Mode::Exclusive).map_err(Part::Sentinel.failed())? == Flock::Busy {
            return Err(Obstacle::Passing.into());
        }
        // A person has vouched for the holder that was shown, and for no later one.
        let removed = self.unknown.iter().try_for_each(|&(part, nonce)| {
            let is_same = |now: Seen| now.record.nonce == nonce && now.verdict != Verdict::Live;
            let is_same = Seen::at(&files, part).is_some_and(is_same);
            if is_same { files.remove(part).map_err(part.failed()) } else { Ok(()) }
        });
        sentinel.unlock();
        removed
    }

    fn outcome(&self, result: Result<(), Stop>) -> Result<bool, Error> {
        match result {
            Ok(()) => Ok(true),
            Err(Stop::Blocked(_)) => Ok(false),
            Err(Stop::Failed(part, cause)) => Err(self.files.error(part, cause)),
        }
    }
}

/// One try at removing the claims and extras of the dead. It never waits.
pub(in crate::file) fn dead_files(files: &Files) -> Result<(), Stop> {
    let mut files = files.clone();
    let sentinel = files.open_sentinel().map_err(Part::Sentinel.failed())?;
    let requester = Requester::new(Mode::Exclusive, Location::caller());
    let nonce = Nonce::fresh().map_err(Part::Claim.failed())?;
    removal::clear(&files, &sentinel, &Signer::new(&requester, nonce))
}

/// As [`dead_files`], but it leaves the sentinel alone unless someone is dead.
pub(in crate::file) fn dead_files_if_any(files: &Files) {
    let mut until_live = claims_of(files).take_while(|seen| seen.verdict != Verdict::Live);
    if until_live.any(|seen| seen.verdict == Verdict::Dead) {
        let _ = dead_files(files);
    }
}

fn patiently(step: impl Fn() -> Result<(), Stop>) -> Result<(), Stop> {
    let started = Instant::now();
    loop {
        match step() {
            Err(Stop::Blocked(Obstacle::Passing)) if started.elapsed() < PATIENCE => {
                std::thread::sleep(Duration::from_millis(2));
            }
            outcome => return outcome,
        }
    }
}
