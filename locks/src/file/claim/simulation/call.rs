//! What a process asks of the simulated system, and what it is told.

use std::io::ErrorKind;

use crate::file::claim::judge::Verdict;
use crate::file::claim::record::{Kind, Nonce};
use crate::file::part::{Part, Role};
use crate::sys::{Flock, Mode};

/// An actor's place in the cast.
pub(super) type Who = u8;
pub(super) type Fd = u8;

/// Stands for a nonce.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct Id {
    pub(super) who: Who,
    pub(super) attempt: u8,
}

impl From<Id> for Nonce {
    fn from(id: Id) -> Self {
        Self(u16::from_be_bytes([id.who, id.attempt]).into())
    }
}

impl From<Nonce> for Id {
    fn from(nonce: Nonce) -> Self {
        let [.., who, attempt] = nonce.0.to_be_bytes();
        Self { who, attempt }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) enum Name {
    Sentinel,
    Claim,
    Extra(Role, Id),
    OldBreakFile(Id),
    /// A ticket, or the claim of an earlier lock in a batch.
    Prepared(Who),
    Witness(Id),
}

impl From<Part> for Name {
    fn from(part: Part) -> Self {
        match part {
            Part::Sentinel => Self::Sentinel,
            Part::Claim => Self::Claim,
            Part::Extra(extra) => Self::Extra(extra.role, extra.nonce.into()),
            Part::OldBreakFile(nonce) => Self::OldBreakFile(nonce.into()),
            Part::Ticket(_) => unreachable!("only an author touches its ticket"),
        }
    }
}

/// Which sentinel a process opened, and when.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
pub(super) struct Epoch {
    pub(super) deletions: u8,
    pub(super) boots: u8,
}

/// Stands for a record.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Text {
    pub(super) id: Id,
    pub(super) kind: Kind,
    pub(super) mode: Mode,
    pub(super) sentinel: Option<Epoch>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Call {
    Create(Name, Kind),
    /// Creates a file that nobody else knows of yet, locked.
    CreateLocked(Name, Option<Text>),
    Open(Name),
    /// On the disk itself, and only if this is its author.
    OpenBeneath(Name, Option<Id>),
    Link(Name, Name),
    Rename(Name, Name),
    Remove(Name),
    LeadsTo(Name, Fd),
    ListExtras,
    RemoveExtrasFolder,
    TryLock(Fd, Mode),
    Unlock(Fd),
    Read(Fd),
    Write(Fd, Text),
    Flush(Fd),
    Close(Fd),
    MayBeOldAndUnwritten(Fd),
    WasLostInPowerCut(Fd),
    IsAlive(Who),
    /// An attempt starts a round, unless it has made too many.
    Round,
    /// The process has the lock. The fields are all that its release depends on.
    Hold {
        claim: Option<Name>,
        file: Option<Fd>,
        has_extras: bool,
    },
    /// An attempt is over. `is_unfinished` if a real caller would try again at once.
    Rest {
        is_unfinished: bool,
    },
    /// What an onlooker concludes, and the author of a complete record.
    Report {
        verdict: Verdict,
        author: Option<Who>,
        has_witness: bool,
    },
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub(super) enum Answer {
    Done,
    Is(bool),
    File(Option<(Fd, Epoch)>),
    Flock(Flock),
    Text(Option<Text>),
    Extras(Vec<(Role, Id)>),
    Failed(ErrorKind),
}
