//! Exit statuses. From 64 on they are those of `sysexits.h`, as mkit's are, and those of shells.

use std::io::Write;

use mkit_locks::Error;

pub(crate) const NEEDS_A_PERSON: u8 = 1;
pub(crate) const USAGE: u8 = 64;
const NO_REPOSITORY: u8 = 66;
pub(crate) const IO: u8 = 74;
pub(crate) const BUSY: u8 = 75;
const DEADLOCK: u8 = 76;
const READ_ONLY: u8 = 77;
pub(crate) const CANNOT_START: u8 = 126;
pub(crate) const NO_SUCH_PROGRAM: u8 = 127;

#[derive(Debug)]
pub(crate) struct Failure {
    pub(crate) status: u8,
    pub(crate) message: Option<String>,
}

impl Failure {
    pub(crate) fn new(status: u8, message: String) -> Self {
        Self { status, message: Some(message) }
    }

    /// Prints the message, and returns the status.
    pub(crate) fn report(self) -> u8 {
        if let Some(message) = self.message {
            let _ = writeln!(std::io::stderr(), "mkit-locks: {message}");
        }
        self.status
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        let status = match error {
            Error::Busy(_) | Error::Cancelled(_) => BUSY,
            Error::Deadlock(_) => DEADLOCK,
            Error::InvalidName { .. } | Error::OrderViolation(_) | Error::BatchTooLarge => USAGE,
            Error::NotARepository { .. } => NO_REPOSITORY,
            Error::ReadOnly { .. } => READ_ONLY,
            _ => IO,
        };
        Self::new(status, error.to_string())
    }
}
