//! The files of one lock, and their names. `docs/on-disk.md` specifies them.

use std::fmt;

use super::claim::record::Nonce;
use super::lock_file::digest;
use crate::sys::Mode;

pub(super) const MAX_FILE_NAME_BYTES: usize = 255;
pub(super) const CLAIM_SUFFIX: &str = ".holder";
pub(super) const EXTRAS_SUFFIX: &str = ".claims";
pub(super) const QUEUE_SUFFIX: &str = ".queue";
pub(super) const SUFFIXES: [&str; 3] = [CLAIM_SUFFIX, EXTRAS_SUFFIX, QUEUE_SUFFIX];
pub(super) const OLD_BREAK_INFIX: &str = ".holder.break-";

/// One of a lock's files.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Part {
    /// `NAME.lock`: `flock`ed as released mkit does, and never removed.
    Sentinel,
    /// `NAME.lock.holder`: the claim of the writer, or of the first reader.
    Claim,
    /// A file in `NAME.lock.claims/`.
    Extra(Extra),
    /// A file in `NAME.lock.queue/`.
    Ticket(TicketName),
    /// `NAME.lock.holder.break-NONCE`: what version 1 takes to break a claim of its own.
    OldBreakFile(Nonce),
}

/// A file that one attempt makes besides the claim. No name is ever used twice.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct Extra {
    pub(super) role: Role,
    pub(super) nonce: Nonce,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) enum Role {
    /// A record that is being written. Anyone may remove it, and its author then starts again.
    Draft,
    /// The right to change the claim in more than one step, for whoever finds no other live one.
    Break,
    /// Says that an incomplete claim is one that was created where there are no hard links.
    InPlace,
    /// The claim of a reader after the first.
    Reader,
}

impl Role {
    const NAMES: [(Self, &str); 4] = [
        (Self::Draft, "draft"),
        (Self::Break, "break"),
        (Self::InPlace, "in-place"),
        (Self::Reader, "reader"),
    ];

    pub(super) fn of(self, nonce: Nonce) -> Part {
        Part::Extra(Extra { role: self, nonce })
    }
}

impl Extra {
    pub(super) fn parse(name: &str) -> Option<Self> {
        let (nonce, role) = name.split_once('.')?;
        let (role, _) = Role::NAMES.into_iter().find(|(_, name)| *name == role)?;
        Some(Self { role, nonce: Nonce::parse(nonce)? })
    }
}

impl fmt::Display for Extra {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}", self.nonce, Role::NAMES[self.role as usize].1)
    }
}

/// Tickets sort in the order in which they are served.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct TicketName {
    pub(super) number: u64,
    pub(super) nonce: Nonce,
    pub(super) mode: Mode,
    /// The waiter holds other locks, so it can be part of a deadlock.
    pub(super) is_holding: bool,
}

impl TicketName {
    pub(super) fn parse(name: &str) -> Option<Self> {
        let (number, rest) = name.split_once('-').filter(|(number, _)| number.len() == 20)?;
        let (nonce, kind) = rest.split_once('.')?;
        let (mode, is_holding) = match kind {
            "writer" => (Mode::Exclusive, false),
            "writer.holding" => (Mode::Exclusive, true),
            "reader" => (Mode::Shared, false),
            "reader.holding" => (Mode::Shared, true),
            _ => return None,
        };
        let number = number.parse().ok().filter(|_| !number.starts_with('+'))?;
        Some(Self { number, nonce: Nonce::parse(nonce)?, mode, is_holding })
    }
}

impl fmt::Display for TicketName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mode = if self.mode == Mode::Shared { "reader" } else { "writer" };
        let holding = if self.is_holding { ".holding" } else { "" };
        write!(f, "{:020}-{}.{mode}{holding}", self.number, self.nonce)
    }
}

/// The name of a file that belongs to a sentinel. A digest stands in for a name too long to extend.
pub(super) fn companion(sentinel: &str, suffix: &str) -> String {
    if sentinel.len() + suffix.len() <= MAX_FILE_NAME_BYTES {
        [sentinel, suffix].concat()
    } else {
        [&digest(sentinel), suffix].concat()
    }
}

#[cfg(test)]
mod tests;
