//! Who takes part in a search, from where, and what may go wrong.

use super::rule::Rule;
use crate::sys::Mode;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Job {
    Take(Mode),
    Clear,
    /// Judges the claim, as `status` does.
    Look,
    /// Released mkit, which knows only the sentinel.
    Mkit,
    /// Version 1 of this library, off a local disk.
    Version1,
}

/// When an actor runs. Those who hold first or die come first in the cast, and get there alone.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Entry {
    Together,
    /// It starts once another has gone.
    Late,
    HoldsFirst,
    /// It releases once everyone else has gone.
    HoldsThroughout,
    DiesHolding,
    DiesAnywhere,
}

impl Entry {
    pub(super) fn is_solo(self) -> bool {
        !matches!(self, Self::Together | Self::Late)
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Machine {
    /// It has the disk.
    Home,
    Other,
    /// Started from a snapshot of `Other`, whose boot id it has.
    Clone,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Mount {
    Disk,
    A,
    B,
}

/// Who keeps a `flock`. Two conflict only if they have the same keeper.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Keeper {
    /// The kernel that has the file on a disk of its own.
    Kernel,
    Windows,
    /// As with FUSE.
    Mount(Machine, Mount),
    /// As with NFS.
    Server,
    /// Every lock is granted, as with 9p.
    Void,
    Unsupported,
}

/// Whose temporary folder a process has, and so whose witnesses it sees.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Temp {
    Host,
    Container(u8),
    /// A container with a copy of each of the host's witnesses.
    Image,
    Missing,
}

/// A local record that is written and locked before the first attempt.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Prepared {
    Ticket,
    BatchClaim,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) struct Actor {
    pub(super) job: Job,
    pub(super) entry: Entry,
    pub(super) machine: Machine,
    pub(super) mount: Mount,
    pub(super) keeper: Keeper,
    pub(super) temp: Temp,
    pub(super) prepared: Option<Prepared>,
    pub(super) has_links: bool,
    pub(super) may_write: bool,
    pub(super) tries: u8,
}

pub(super) const DISK: Actor = Actor {
    job: Job::Take(Mode::Exclusive),
    entry: Entry::Together,
    machine: Machine::Home,
    mount: Mount::Disk,
    keeper: Keeper::Kernel,
    temp: Temp::Host,
    prepared: None,
    has_links: true,
    may_write: true,
    tries: 1,
};
pub(super) const MOUNT_A: Actor = DISK.through(Machine::Home, Mount::A);
pub(super) const MOUNT_B: Actor = DISK.through(Machine::Home, Mount::B);
pub(super) const OTHER: Actor = DISK.through(Machine::Other, Mount::A);
pub(super) const CLONE: Actor = DISK.through(Machine::Clone, Mount::A);
pub(super) const VOID: Actor = Actor { keeper: Keeper::Void, ..MOUNT_B };
pub(super) const NO_FLOCK: Actor = Actor { keeper: Keeper::Unsupported, ..DISK };
pub(super) const WINDOWS: Actor = Actor { keeper: Keeper::Windows, ..DISK };
pub(super) const MKIT: Actor = DISK.doing(Job::Mkit);
pub(super) const TICKET: Actor = Actor { prepared: Some(Prepared::Ticket), ..DISK };
pub(super) const BATCH: Actor = Actor { prepared: Some(Prepared::BatchClaim), ..DISK };

impl Actor {
    const fn through(self, machine: Machine, mount: Mount) -> Self {
        Self { machine, mount, keeper: Keeper::Mount(machine, mount), ..self }
    }

    pub(super) const fn doing(self, job: Job) -> Self {
        Self { job, ..self }
    }

    pub(super) const fn reading(self) -> Self {
        self.doing(Job::Take(Mode::Shared))
    }

    pub(super) const fn in_container(self, number: u8) -> Self {
        Self { temp: Temp::Container(number), ..self }
    }

    pub(super) const fn without_links(self) -> Self {
        Self { has_links: false, ..self }
    }

    pub(super) const fn twice(self) -> Self {
        Self { tries: 2, ..self }
    }

    pub(super) const fn holding(self) -> Self {
        Self { entry: Entry::HoldsFirst, ..self }
    }

    pub(super) const fn staying(self) -> Self {
        Self { entry: Entry::HoldsThroughout, ..self }
    }

    pub(super) const fn late(self) -> Self {
        Self { entry: Entry::Late, ..self }
    }

    pub(super) const fn dead(self) -> Self {
        Self { entry: Entry::DiesHolding, ..self }
    }

    pub(super) const fn dying(self) -> Self {
        Self { entry: Entry::DiesAnywhere, ..self }
    }

    pub(super) fn mode(self) -> Mode {
        if let Job::Take(mode) = self.job { mode } else { Mode::Exclusive }
    }

    pub(super) fn is_windows(self) -> bool {
        self.keeper == Keeper::Windows
    }

    pub(super) fn has_real_flocks(self) -> bool {
        !matches!(self.keeper, Keeper::Void | Keeper::Unsupported)
    }

    /// A container has only the mount that it was given.
    pub(super) fn sees_beneath(self) -> bool {
        self.machine == Machine::Home && self.temp == Temp::Host
    }

    pub(super) fn sees_witness_of(self, author: Self) -> bool {
        (self.machine, self.temp) == (author.machine, author.temp) && self.temp != Temp::Missing
    }
}

/// How many of each fault may still strike, each at any step.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Faults {
    pub(super) kills: u8,
    /// Calls that fail. A link or a rename may have happened all the same.
    pub(super) errors: u8,
    /// Files that cannot be created for want of room.
    pub(super) refusals: u8,
    pub(super) reboots: u8,
    pub(super) mode_changes: u8,
    pub(super) deletion: Option<Deletion>,
}

/// What a person deletes, once.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Deletion {
    Sentinel,
    /// While nobody has it locked, and released mkit does not have it open.
    IdleSentinel,
    /// The sentinel and the claim of a holder.
    Both,
}

pub(super) const CALM: Faults =
    Faults { kills: 0, errors: 0, refusals: 0, reboots: 0, mode_changes: 0, deletion: None };
pub(super) const KILL: Faults = Faults { kills: 1, ..CALM };
pub(super) const ERROR: Faults = Faults { errors: 1, ..CALM };
pub(super) const REBOOT: Faults = Faults { reboots: 1, ..CALM };
pub(super) const FULL: Faults = Faults { refusals: 3, ..CALM };

impl Faults {
    pub(super) const fn deleting(self, deletion: Deletion) -> Self {
        Self { deletion: Some(deletion), ..self }
    }
}

#[derive(Debug, Clone)]
pub(super) struct Scenario {
    pub(super) cast: Vec<Actor>,
    pub(super) faults: Faults,
    pub(super) without: Option<Rule>,
}

impl Scenario {
    pub(super) fn new(cast: &[Actor], faults: Faults) -> Self {
        Self { cast: cast.to_vec(), faults, without: None }
    }
}
