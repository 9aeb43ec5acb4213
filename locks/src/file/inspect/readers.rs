//! Whether a lock has readers now, asked without waiting and without creating anything.

use std::sync::Arc;
use std::time::{Duration, Instant};

use super::survey::{Seen, claims_of};
use crate::file::claim::disk::Disk;
use crate::file::claim::files::Files;
use crate::file::claim::judge::Verdict;
use crate::file::lock_file::LockFile;
use crate::file::part::Part;
use crate::sys::{self, Flock, Mode};

/// A probe takes microseconds, so one that holds up others for this long is stopped.
const LONGEST_PROBE: Duration = Duration::from_millis(250);
/// Other probes lock the sentinel for a moment. They do not do so at just the wrong moments this often.
const ROUNDS: usize = 12;

/// A probe that fails finds none.
pub(crate) fn has_readers(lock: &LockFile) -> bool {
    let Ok(open) = lock.folder.follow() else { return false };
    lock.folder.refresh_names(&open);
    if open.dir.metadata(&lock.folder.relative(&lock.sentinel)).is_err() {
        return false;
    }
    let files = Files::in_dir(Arc::new(lock.clone()), open);
    let is_reader = |seen: Seen| {
        seen.is_hold() && seen.record.mode == Mode::Shared && seen.verdict != Verdict::Dead
    };
    claims_of(&files).any(is_reader) || has_reader_without_claim(&files)
}

/// Such a reader, like released mkit's server, shows only in that it lets readers in and keeps writers out.
fn has_reader_without_claim(files: &Files) -> bool {
    let Ok(Some(sentinel)) = files.open(Part::Sentinel) else { return false };
    let is_refused = |mode| {
        let answer = sentinel.try_lock(mode);
        sentinel.unlock();
        matches!(answer, Ok(Flock::Busy))
    };
    if !is_refused(Mode::Exclusive) {
        return false;
    }
    // Telling a reader from another probe takes a shared lock, so probes take turns at it.
    let turn = take_turn(files);
    let mut rounds = 0..ROUNDS;
    let has_reader = rounds.all(|_| !is_refused(Mode::Shared) && is_refused(Mode::Exclusive));
    turn.inspect(sys::File::unlock);
    has_reader
}

/// `None` if no turn can be had. The probe then goes on, since a missed reader is the worse fault.
fn take_turn(files: &Files) -> Option<sys::File> {
    let turn = files.open.dir.open_folder(&files.lock.folder.relative(".")).ok()?;
    let started = Instant::now();
    while turn.try_lock(Mode::Exclusive).ok()? == Flock::Busy {
        if started.elapsed() > LONGEST_PROBE {
            return None;
        }
        std::thread::yield_now();
    }
    Some(turn)
}
