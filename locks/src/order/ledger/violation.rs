//! An order violation found at run time.

use std::fmt;
use std::panic::Location;
use std::path::PathBuf;

use crate::error::Error;
use crate::file::lock_file::LockName;
use crate::order::declaration::Order;
use crate::order::lock_id::LockId;
use crate::text::printable_path;

/// A request that was refused, without any wait, because of a lock that its thread or task holds.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Violation {
    /// The lock in the way.
    pub held: Acquisition,
    /// The lock that was asked for.
    pub wanted: Acquisition,
    /// The rule that taking it would break.
    pub breach: Breach,
    /// Whether it was refused only because it was busy, and so would have had to wait.
    pub was_busy: bool,
    /// The order of the wanted lock.
    pub order: &'static Order,
}

/// A lock, and the call that took it or asked for it.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Acquisition {
    /// The lock.
    pub lock: LockName,
    /// Its lock file.
    pub path: PathBuf,
    /// The call to `lock`.
    pub site: &'static Location<'static>,
}

/// The kinds of [`Violation`].
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Breach {
    /// The wanted level comes before the held one.
    Inverted,
    /// The two levels never nest.
    Unrelated,
    /// They are of one level, and the wanted lock sorts first.
    NotCanonical,
    /// They are the same lock.
    AlreadyHeld,
    /// They are two names for one file.
    SameFile,
    /// They are the same lock, which is held shared and wanted exclusively.
    Upgrade,
    /// The wanted level may follow only a shared hold of the held one.
    UnderWriter,
    /// The held lock is the exclusive side of a shared `try_only` level, under which nothing is taken.
    AfterLast,
    /// The wanted lock is [outermost](crate::Lock::outermost), and the held one is of another order.
    NotOutermost,
}

impl Acquisition {
    pub(super) fn new(lock: &LockId, site: &'static Location<'static>) -> Self {
        Self { lock: lock.file.name.clone(), path: lock.file.path(), site }
    }

    /// The lock, with its path if its name does not tell it from `other`.
    fn beside(&self, other: &Self) -> String {
        if self.lock.name == other.lock.name && self.path != other.path {
            format!("{} ({})", self.lock, printable_path(&self.path))
        } else {
            self.lock.to_string()
        }
    }
}

impl Violation {
    pub(super) fn into_error(self) -> Error {
        Error::OrderViolation(Box::new(self))
    }

    fn advise(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (order, file) = (self.order, printable_path(&self.wanted.path));
        match self.breach {
            Breach::Inverted => write!(f, "take them the other way round (order: {order})"),
            Breach::Unrelated => write!(f, "these levels never nest (order: {order})"),
            Breach::NotCanonical => {
                f.write_str("take locks of one level in one batch, which sorts them")
            }
            Breach::AlreadyHeld => write!(
                f,
                "{file} is already held (`detach` a guard that is handed to another task)"
            ),
            Breach::SameFile => write!(f, "both names lead to the file {file}"),
            Breach::Upgrade => f.write_str("a shared hold cannot be upgraded, so release it first"),
            Breach::UnderWriter => f.write_str("that level may follow only a shared hold"),
            Breach::AfterLast => f.write_str("nothing may be taken under that exclusive hold"),
            Breach::NotOutermost => f.write_str("take it before any other lock"),
        }
    }
}

impl fmt::Display for Violation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { held, wanted, .. } = self;
        write!(
            f,
            "lock order violation: cannot take {} at {} while this thread or task holds {}, taken at {}: ",
            wanted.beside(held),
            wanted.site,
            held.beside(wanted),
            held.site
        )?;
        if self.was_busy {
            f.write_str("someone else has it, and waiting out of order could deadlock; ")?;
        }
        self.advise(f)?;
        // One line that meets its own lock is what a job run inside its twin looks like.
        if self.was_busy && self.breach != Breach::NotOutermost || held.site == wanted.site {
            f.write_str(
                "; if a thread pool ran this job inside the other, \
                 run it again afterwards, or take the locks before entering the pool",
            )?;
        }
        Ok(())
    }
}
