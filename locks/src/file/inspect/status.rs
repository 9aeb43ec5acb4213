//! The state of each lock that is in use. Looking takes no lock and writes nothing.

use std::fmt;
use std::path::PathBuf;
use std::sync::Arc;

use super::cycles::{self, Party};
use super::holder::Holder;
use super::survey::{Seen, claims_of, sentinels_in_use};
use crate::error::Error;
use crate::file::claim::disk::Disk;
use crate::file::claim::files::Files;
use crate::file::claim::judge::Verdict;
use crate::file::claim::record::{Kind, Nonce};
use crate::file::folder::Folder;
use crate::file::lock_file::{LockFile, LockName, digest};
use crate::file::part::{EXTRAS_SUFFIX, Extra, Part, QUEUE_SUFFIX, Role, TicketName};
use crate::file::queue::ticket::{self, SILENCE};
use crate::sys::{FileKind, KernelLocks, Mode, unless_gone};

/// Whether anyone is behind a lock.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Liveness {
    /// A process holds it, or is about to.
    Live,
    /// Whoever left its files is provably gone. The next process to want the lock removes them.
    Stale,
    /// It cannot be judged from here: the claim is from another machine, or damaged.
    Unknown,
}

impl fmt::Display for Liveness {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Live => "live",
            Self::Stale => "stale",
            Self::Unknown => "unknown",
        })
    }
}

/// A lock that was held, claimed or waited for when it was looked at.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct LockStatus {
    /// The lock.
    pub lock: LockName,
    /// The level that its holder or a waiter gave it. [`Folder::status`] knows no other.
    pub recorded_level: Option<String>,
    /// Its sentinel.
    pub path: PathBuf,
    /// Its claim, if it has one. Released mkit writes none.
    pub claim: Option<PathBuf>,
    /// The first of `holders`.
    pub holder: Option<Holder>,
    /// Its writer or all its readers, oldest first. For a stale lock, whoever left the claim.
    pub holders: Vec<Holder>,
    /// Those who wait for it, in the order in which they will be served.
    pub waiters: Vec<Holder>,
    /// Whether the holders are still there.
    pub liveness: Liveness,
    /// Its holder waits for a lock whose holder, through any number of others, waits for this one.
    pub is_in_cycle: bool,
    /// A holder or waiter that is gone left a file, which [`clear`](Self::clear) removes.
    pub has_leftovers: bool,
    pub(super) files: Files,
    /// The files that could not be judged, each with the nonce that it had.
    pub(super) unknown: Vec<(Part, Option<Nonce>)>,
    pub(super) old_break_files: Vec<Nonce>,
    /// One for each of `holders`, and one for each waiter that holds a lock.
    pub(super) parties: (Vec<Option<Party>>, Vec<Party>),
}

/// Names the lock that a file in a folder stands for, given the level in its claim, or refuses the file.
type Identify<'a> = &'a dyn Fn(&Folder, &str, Option<&str>) -> Option<LockName>;

impl LockStatus {
    /// Every lock in `folders` that is held, claimed or waited for, by folder and then by file name.
    ///
    /// `identify` gets a folder, a file's name and the level that the file's claim gives, if any.
    /// It names the lock, or returns `None` for a file that is none.
    ///
    /// # Errors
    /// [`Error::Io`] if a folder that exists cannot be listed. A child folder that is closed to this user is passed over.
    pub fn survey(folders: &[Folder], identify: Identify<'_>) -> Result<Vec<Self>, Error> {
        let (kernel, mut found) = (KernelLocks::read(), Vec::new());
        for folder in folders {
            let failed = |cause| Error::io(folder.path(), cause);
            let Some(open) = unless_gone(folder.follow()).map_err(failed)? else { continue };
            let in_use = match sentinels_in_use(folder, &open, &kernel) {
                Err(cause) if folder.below.is_some() && is_closed(&cause) => continue,
                listed => listed.map_err(failed)?,
            };
            for (sentinel, old_break_files) in in_use {
                let name = LockName::new("", sentinel.as_str());
                let lock = LockFile { name, folder: folder.clone(), sentinel, must_exist: false };
                let files = Files::in_dir(Arc::new(lock), Arc::clone(&open));
                found.extend(look(files, old_break_files, &kernel, identify));
            }
        }
        cycles::mark(&mut found);
        Ok(found)
    }
}

fn is_closed(cause: &std::io::Error) -> bool {
    cause.kind() == std::io::ErrorKind::PermissionDenied
}

impl Folder {
    /// Every lock in this folder that is held, claimed or waited for, whatever its order.
    ///
    /// Each has the level `file`, and its true level in [`LockStatus::recorded_level`].
    ///
    /// # Errors
    /// [`Error::Io`] if the folder cannot be listed.
    pub fn status(&self) -> Result<Vec<LockStatus>, Error> {
        LockStatus::survey(std::slice::from_ref(self), &|_, file, _| {
            Some(LockName::new("file", file))
        })
    }
}

/// `None` if the lock is idle.
fn look(
    files: Files,
    old_break_files: Vec<Nonce>,
    kernel: &KernelLocks,
    identify: Identify<'_>,
) -> Option<LockStatus> {
    let mut claims: Vec<_> = claims_of(&files).collect();
    claims.sort_by_key(|seen| (!seen.is_hold(), seen.record.since));
    let tickets = ticket::list(&files).into_iter().map(Part::Ticket);
    let tickets: Vec<_> = tickets.filter_map(|part| Seen::at(&files, part)).collect();
    let records = || claims.iter().chain(&tickets).map(|seen| &seen.record);
    let recorded_level = records().find_map(|record| record.level.clone());
    let mut lock = identify(&files.lock.folder, &files.lock.sentinel, recorded_level.as_deref())?;
    if let Some(name) = records().find_map(|record| name_for(&files.lock.sentinel, &record.locks)) {
        name.clone_into(&mut lock.name);
    }

    let is_waiting = |seen: &&Seen| seen.verdict != Verdict::Dead && seen.record.pid.is_some();
    let waiters: Vec<_> = tickets.iter().filter(is_waiting).collect();
    let unknown = unknown_files(&claims, &old_break_files);
    let (liveness, holders) = match holders(&files, &claims, kernel) {
        Some((Liveness::Stale, holders)) if !unknown.is_empty() => (Liveness::Unknown, holders),
        Some(found) => found,
        None if waiters.iter().any(|seen| seen.verdict == Verdict::Live) => {
            (Liveness::Live, vec![])
        }
        None if !tickets.is_empty()
            || !old_break_files.is_empty()
            || has_abandoned_folder(&files) =>
        {
            (Liveness::Stale, Vec::new())
        }
        None => return None,
    };
    let (holders, holding): (Vec<_>, Vec<_>) = holders.into_iter().unzip();
    let is_holding = |seen: &&&Seen| matches!(seen.part, Part::Ticket(name) if name.is_holding);
    let waiting = waiters.iter().filter(is_holding).filter_map(|seen| Party::of(&seen.record));
    let claim = unknown.first().map(|(part, _)| *part).filter(|_| liveness == Liveness::Unknown);
    Some(LockStatus {
        lock,
        recorded_level,
        path: files.path_of(Part::Sentinel),
        claim: claim.or(claims.first().map(|seen| seen.part)).map(|part| files.path_of(part)),
        holder: holders.first().cloned(),
        holders,
        parties: (holding, waiting.collect()),
        waiters: waiters.iter().map(|seen| seen.holder()).collect(),
        liveness,
        is_in_cycle: false,
        has_leftovers: liveness == Liveness::Stale
            || claims.iter().chain(&tickets).any(|seen| seen.verdict == Verdict::Dead),
        files,
        unknown,
        old_break_files,
    })
}

/// A claim that a batch shares names all its locks. One with a digest for a name needs its own back.
fn name_for<'a>(sentinel: &str, names: &'a [String]) -> Option<&'a String> {
    match names {
        [only] => Some(only),
        _ if sentinel.len() < 64 => None,
        _ => names.iter().find(|name| sentinel.contains(&digest(name))),
    }
}

fn unknown_files(claims: &[Seen], old_break_files: &[Nonce]) -> Vec<(Part, Option<Nonce>)> {
    let unknown = claims.iter().filter(|seen| seen.verdict == Verdict::Unknown);
    let blocks_claim = |nonce: &&Nonce| claims.iter().any(|it| it.record.nonce == Some(**nonce));
    let blocking =
        old_break_files.iter().filter(blocks_claim).map(|it| (Part::OldBreakFile(*it), None));
    unknown.map(|seen| (seen.part, seen.record.nonce)).chain(blocking).collect()
}

type Holders = Vec<(Holder, Option<Party>)>;

/// `None` if nobody has the sentinel or a claim.
fn holders(files: &Files, claims: &[Seen], kernel: &KernelLocks) -> Option<(Liveness, Holders)> {
    let with = |verdict| claims.iter().filter(move |seen: &&Seen| seen.verdict == verdict);
    let named = |verdict| -> Holders {
        let named = with(verdict).filter(|seen| seen.record.pid.is_some());
        let party = |seen: &Seen| Party::of(&seen.record).filter(|_| verdict == Verdict::Live);
        named.map(|seen| (seen.holder(), party(seen))).collect()
    };
    let on_sentinel =
        |kernel: &KernelLocks| kernel.on(&files.open.dir, &files.relative(Part::Sentinel));
    let (mut live, unknown) = (named(Verdict::Live), named(Verdict::Unknown));
    if live.first().is_some_and(|(holder, _)| holder.mode == Mode::Exclusive) {
        return Some((Liveness::Live, live));
    } else if live.is_empty() && !unknown.is_empty() {
        // A waiter locks the sentinel for a moment when it tries such a claim.
        return Some((Liveness::Unknown, unknown));
    }
    let mut locks = on_sentinel(kernel);
    // A new claim is neither written nor locked, but its creator has the sentinel.
    let is_new =
        |seen: &Seen| seen.record.kind == Kind::Incomplete && seen.verdict != Verdict::Live;
    let mut is_taken = with(Verdict::Live).next().is_some();
    if locks.is_empty() && claims.iter().any(is_new) {
        // It is stale only if one file stays unwritten across a reading that shows no lock.
        let open = |seen: &Seen| files.open(seen.part).ok().map(|file| (seen.part, file));
        let new: Vec<_> = claims.iter().filter(|seen| is_new(seen)).filter_map(open).collect();
        // A reading can skip a line while other locks come and go.
        let mut readings = (0..3).map(|_| on_sentinel(&KernelLocks::read()));
        locks = readings.find(|locks| !locks.is_empty()).unwrap_or_default();
        is_taken |= !new.iter().all(|(part, file)| {
            file.as_ref().is_some_and(|file| {
                files.read(file).is_ok_and(|record| record.kind == Kind::Incomplete)
                    && files.leads_to(*part, file).is_ok_and(|is_named| is_named)
            })
        });
    }
    is_taken |= !locks.is_empty();
    let known: std::collections::HashSet<_> = live.iter().map(|(holder, _)| holder.pid).collect();
    let unclaimed = locks.into_iter().filter(|it| it.pid.is_some() && !known.contains(&it.pid));
    live.extend(unclaimed.map(|lock| (Holder::of_kernel_lock(lock), None)).chain(unknown));
    match claims {
        _ if is_taken => Some((Liveness::Live, live)),
        [] => None,
        _ => Some((
            Liveness::Stale,
            [Verdict::Dead, Verdict::Unsettled].into_iter().flat_map(named).collect(),
        )),
    }
}

/// Whether a crash left a folder beside the sentinel. Those in use change all the time.
fn has_abandoned_folder(files: &Files) -> bool {
    // What someone else put there stays after `clear`, and holds nobody up.
    let is_old_and_ours = |suffix, foreign: fn(&str) -> Option<()>| {
        let Ok(Some(found)) = files.exists(suffix) else { return false };
        let is_ours = || match found.kind {
            FileKind::Folder => files.list(suffix, foreign).is_ok_and(|names| names.is_empty()),
            // Version 1's queue.
            kind => kind == FileKind::Other && suffix == QUEUE_SUFFIX,
        };
        found.modified.elapsed().is_ok_and(|age| age > SILENCE) && is_ours()
    };
    let is_dead_draft = |extra: Extra| {
        // One that is not yet written looks dead too.
        let is_dead = |it: Seen| it.verdict == Verdict::Dead && it.record.kind != Kind::Incomplete;
        extra.role == Role::Draft && Seen::at(files, Part::Extra(extra)).is_some_and(is_dead)
    };
    let extras = || files.list(EXTRAS_SUFFIX, Extra::parse).unwrap_or_default().into_iter();
    is_old_and_ours(QUEUE_SUFFIX, |name| TicketName::parse(name).is_none().then_some(()))
        || is_old_and_ours(EXTRAS_SUFFIX, |name| Extra::parse(name).is_none().then_some(()))
        || extras().any(is_dead_draft)
}

impl fmt::Display for LockStatus {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} is {}", self.lock, self.liveness)?;
        self.holder.iter().try_for_each(|holder| write!(f, ": {holder}"))
    }
}
