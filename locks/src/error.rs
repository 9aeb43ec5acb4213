//! The one error type.

use std::path::{Path, PathBuf};
use std::{fmt, io};

use crate::file::inspect::contention::Contention;
use crate::file::lock_file::LockName;
use crate::file::queue::deadlock::Deadlock;
use crate::order::ledger::violation::Violation;
use crate::order::lock::MAX_BATCH;
use crate::text::{Printable, printable_path};

/// Why a lock was not taken. A request that fails leaves nothing held.
#[derive(Debug)]
#[non_exhaustive]
pub enum Error {
    /// Someone else still held the lock at the deadline.
    Busy(Box<Contention>),
    /// The caller cancelled the wait.
    Cancelled(Box<Contention>),
    /// The wait was part of a cycle, and was ended so that the other members can go on.
    Deadlock(Box<Deadlock>),
    /// The name cannot be that of a lock.
    InvalidName {
        /// The name as given, cut to 200 bytes.
        name: String,
        /// The rule that it breaks.
        reason: &'static str,
    },
    /// No repository is at this path, or its pointer files are damaged.
    NotARepository {
        /// The folder or pointer file at fault.
        path: PathBuf,
        /// What is wrong with it.
        reason: String,
    },
    /// The request breaks the order in a way that types cannot see.
    OrderViolation(Box<Violation>),
    /// A proof was asked for a lock that is not held.
    NotHeld {
        /// The lock.
        lock: LockName,
        /// Its lock file.
        path: PathBuf,
    },
    /// The file system is read-only, or this user may not write the folder.
    ReadOnly {
        /// The file that could not be opened or created.
        path: PathBuf,
        /// The system's answer.
        cause: io::Error,
    },
    /// The batch has more members than [`MAX_BATCH`](crate::MAX_BATCH).
    BatchTooLarge,
    /// Any other failure of the system, such as running out of descriptors.
    Io {
        /// The file or folder concerned.
        path: PathBuf,
        /// The system's answer.
        cause: io::Error,
    },
    /// The platform has no file locks, as on WebAssembly.
    Unsupported,
}

impl Error {
    /// The file or folder that the error is about, if there is one.
    #[must_use]
    pub fn path(&self) -> Option<&Path> {
        match self {
            Self::Busy(contention) | Self::Cancelled(contention) => Some(&contention.path),
            Self::Deadlock(deadlock) => Some(&deadlock.cycle.first()?.path),
            Self::OrderViolation(violation) => Some(&violation.wanted.path),
            Self::NotARepository { path, .. }
            | Self::NotHeld { path, .. }
            | Self::ReadOnly { path, .. }
            | Self::Io { path, .. } => Some(path),
            Self::InvalidName { .. } | Self::BatchTooLarge | Self::Unsupported => None,
        }
    }

    pub(crate) fn io(path: impl Into<PathBuf>, cause: io::Error) -> Self {
        let path = path.into();
        let cause = crate::sys::explain(cause);
        Self::Io { path, cause }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let path = self.path().map(printable_path).unwrap_or_default();
        match self {
            Self::Busy(contention) => contention.describe_timeout(f),
            Self::Cancelled(contention) => write!(f, "cancelled while {contention}"),
            Self::Deadlock(deadlock) => deadlock.fmt(f),
            Self::InvalidName { name, reason } => {
                write!(f, "invalid lock name `{}`: {reason}", Printable(name))
            }
            Self::NotARepository { reason, .. } => {
                write!(f, "not an mkit repository: {path}: {}", Printable(reason))
            }
            Self::OrderViolation(violation) => violation.fmt(f),
            Self::NotHeld { lock, .. } => {
                write!(
                    f,
                    "{lock} ({path}) is needed but not held by this thread or task; \
                     a guard from `lock_async` counts only in the `#[lock_level]` function or `Scope` that took it"
                )
            }
            Self::ReadOnly { cause, .. } => {
                write!(f, "cannot lock in a read-only place: {path}: {cause}")
            }
            Self::BatchTooLarge => write!(f, "a batch holds at most {MAX_BATCH} locks"),
            Self::Io { cause, .. } => write!(f, "{path}: {cause}"),
            Self::Unsupported => f.write_str(
                "file locks are unsupported on this platform: they need Unix or Windows",
            ),
        }
    }
}

// No `source`: the message already has the cause, and reporters would print it twice.
impl std::error::Error for Error {}

impl From<Error> for io::Error {
    fn from(error: Error) -> Self {
        let kind = match &error {
            Error::Busy(_) => io::ErrorKind::ResourceBusy,
            Error::InvalidName { .. } | Error::BatchTooLarge => io::ErrorKind::InvalidInput,
            Error::NotARepository { .. } => io::ErrorKind::NotFound,
            Error::OrderViolation(_) | Error::Deadlock(_) => io::ErrorKind::Deadlock,
            Error::ReadOnly { cause, .. } | Error::Io { cause, .. } => cause.kind(),
            Error::Unsupported => io::ErrorKind::Unsupported,
            // Not `Interrupted`, which tells callers to try again.
            Error::Cancelled(_) | Error::NotHeld { .. } => io::ErrorKind::Other,
        };
        Self::new(kind, error)
    }
}
