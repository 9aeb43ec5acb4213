//! The seam between the protocol and the system, which the simulation also implements.

use std::io;
use std::sync::Arc;

use super::record::{Kind, Nonce, Record, SentinelView};
use crate::file::part::{Extra, Part};
use crate::sys::{Flock, Mode};

/// A retry follows another process's progress, so a long run of them means a busy lock.
pub(super) const RETRIES: usize = 8;

/// One process's view of one lock's files. No call waits for another process.
pub(in crate::file) trait Disk: Sized {
    /// An open file. Dropping it closes it, and with it any `flock`.
    type File;

    /// Whether only this kernel can have the file system.
    fn is_local(&self) -> bool;
    /// Whether every other user of a local disk takes locks that we can see.
    fn sees_every_lock(&self) -> bool;

    /// `O_CREAT | O_EXCL`. `None` if the name exists. An extra's folder is made if need be.
    fn create(&self, part: Part, kind: Kind) -> io::Result<Option<Self::File>>;
    /// `None` if the name does not exist.
    fn open(&self, part: Part) -> io::Result<Option<Self::File>>;
    /// Fails with `AlreadyExists`, or with `Unsupported` where there are no hard links.
    fn link(&self, from: Part, to: Part) -> io::Result<()>;
    /// `to` is a name that nobody else uses.
    fn rename(&self, from: Part, to: Part) -> io::Result<()>;
    /// For a local disk. Fails with `AlreadyExists`.
    fn rename_new(&self, from: Part, to: Part) -> io::Result<()>;
    /// Succeeds also if the name does not exist.
    fn remove(&self, part: Part) -> io::Result<()>;
    /// Whether the name leads to this open file. For the sentinel, by the caller's whole path.
    fn leads_to(&self, part: Part, file: &Self::File) -> io::Result<bool>;
    fn extras(&self) -> io::Result<Vec<Extra>>;
    /// Removes the extras' folder if it is empty, and says whether it is gone.
    fn remove_extras_folder(&self) -> bool;

    fn try_lock(&self, file: &Self::File, mode: Mode) -> io::Result<Flock>;
    fn unlock(&self, file: &Self::File);
    fn read(&self, file: &Self::File) -> io::Result<Record>;
    /// Fails if what was written did not reach the server.
    fn close(&self, file: Self::File) -> io::Result<()>;

    /// The very file that a remote record names as its witness, if this machine has it.
    fn open_witness(&self, record: &Record) -> Option<Self::File>;
    fn remove_witness(&self, record: &Record);
    /// For a local record that we see through a remote mount: the disk beneath, and the very file on it.
    fn open_beneath(&self, part: Part, record: &Record) -> Option<(Self, Self::File)>;
    fn view_of(&self, sentinel: &Self::File) -> Option<SentinelView>;
    /// Whether a record's author took its locks from the same operating system as we do.
    fn is_our_system(&self, record: &Record) -> bool;
    /// Whether an incomplete claim may be a remote one that version 1 is about to write.
    fn may_be_old_and_unwritten(&self, claim: &Self::File) -> bool;
    /// Whether an incomplete claim is one that this machine lost in a power cut.
    fn was_lost_in_power_cut(&self, claim: &Self::File) -> bool;
    /// See [`Record::is_old_author_alive`].
    fn is_old_author_alive(&self, record: &Record) -> Option<bool>;
}

/// Whoever makes one attempt.
pub(in crate::file) trait Author<D: Disk> {
    /// Differs in each attempt.
    fn nonce(&self) -> Nonce;
    fn mode(&self) -> Mode;
    /// Writes its record in a new file. A remote record names `sentinel`, which it has locked, and a witness.
    fn write(
        &self,
        disk: &D,
        file: &D::File,
        kind: Kind,
        sentinel: Option<&D::File>,
    ) -> io::Result<()>;
    /// Gives the claim's name, unless that exists, to a local record that it has written and
    /// locked already: its ticket, or the claim of an earlier lock in its batch.
    fn place_prepared(&self, disk: &D) -> Option<io::Result<Arc<D::File>>>;
    /// Whether to try for the claim's name after `rounds` tries. The simulation sets no limit.
    fn may_start_round(&self, rounds: usize) -> bool {
        rounds < RETRIES
    }
}

/// What kept an attempt from the lock.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(in crate::file) enum Obstacle {
    /// The sentinel is locked, so someone is alive.
    Sentinel,
    /// The caller's path now leads to another sentinel.
    Replaced,
    /// This file's author is alive.
    Live(Part),
    /// Nothing here tells whether this file's author is alive.
    Unknown(Part),
    /// Someone is in the middle of a few system calls.
    Passing,
}

/// Why a step of the protocol ended early.
#[derive(Debug)]
pub(in crate::file) enum Stop {
    Blocked(Obstacle),
    /// A system call on this file failed.
    Failed(Part, io::Error),
}

impl From<Obstacle> for Stop {
    fn from(obstacle: Obstacle) -> Self {
        Self::Blocked(obstacle)
    }
}

impl Part {
    pub(in crate::file) fn failed(self) -> impl FnOnce(io::Error) -> Stop {
        move |cause| match cause.kind() {
            io::ErrorKind::WouldBlock => Stop::Blocked(Obstacle::Passing),
            _ => Stop::Failed(self, cause),
        }
    }
}

pub(in crate::file) fn is_full(cause: &io::Error) -> bool {
    matches!(cause.kind(), io::ErrorKind::StorageFull | io::ErrorKind::QuotaExceeded)
}

pub(in crate::file) fn is_forbidden(cause: &io::Error) -> bool {
    matches!(cause.kind(), io::ErrorKind::ReadOnlyFilesystem | io::ErrorKind::PermissionDenied)
}
