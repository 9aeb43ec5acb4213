//! Running the job, the command that `run` was given, so that its locks last as long as it does.

#[cfg(unix)]
pub(crate) mod bystander;
#[cfg(unix)]
mod unix;
#[cfg(windows)]
mod windows;

use std::ffi::OsStr;
use std::io::{self, ErrorKind};

#[cfg(unix)]
pub(crate) use unix::Supervisor;
#[cfg(windows)]
pub(crate) use windows::Supervisor;

use crate::failure::{CANNOT_START, Failure, NO_SUCH_PROGRAM};
use crate::output::printable;

fn cannot_run(program: &OsStr, cause: &io::Error) -> Failure {
    let status = if cause.kind() == ErrorKind::NotFound { NO_SUCH_PROGRAM } else { CANNOT_START };
    Failure::new(status, format!("cannot run `{}`: {cause}", printable(&program.to_string_lossy())))
}
