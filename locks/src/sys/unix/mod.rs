//! What every Unix shares. `os` has the few facts in which they differ.

mod blocker;
mod dir;
mod file;
#[cfg(target_os = "linux")]
#[cfg_attr(
    mkit_locks_portable,
    allow(dead_code, unused_imports, reason = "only its facts are used")
)]
mod linux;
pub(crate) mod machine;
#[cfg(any(not(target_os = "linux"), mkit_locks_portable))]
mod portable;
mod rights;

use std::io;
use std::path::Path;
use std::time::{Duration, SystemTime};

use rustix::fs::{FileType, Mode, Stat};
use rustix::io::Errno;
use rustix::process::{Resource, getrlimit};

use super::{FileId, FileKind, Metadata};
pub(crate) use blocker::Blocker;
pub(crate) use dir::Dir;
pub(crate) use file::File;
#[cfg(all(target_os = "linux", not(mkit_locks_portable)))]
use linux as os;
pub(crate) use os::KernelLocks;
#[cfg(any(not(target_os = "linux"), mkit_locks_portable))]
use portable as os;
pub(crate) use std::fs::canonicalize;

/// What `path` leads to now, through any symlinks.
pub(crate) fn metadata(path: &Path) -> io::Result<Metadata> {
    Ok(from_stat(&rustix::fs::stat(path)?))
}

/// Adds the number to an error about the descriptor limit.
pub(crate) fn explain(cause: io::Error) -> io::Error {
    match (Errno::from_io_error(&cause), getrlimit(Resource::Nofile).current) {
        (Some(Errno::MFILE), Some(limit)) => io::Error::new(
            cause.kind(),
            format!(
                "{cause}: this process's limit is {limit} descriptors (raise it with `ulimit -n`)"
            ),
        ),
        _ => cause,
    }
}

#[allow(
    clippy::cast_sign_loss,
    clippy::cast_possible_truncation,
    clippy::unnecessary_cast,
    reason = "the types differ by platform"
)]
fn from_stat(stat: &Stat) -> Metadata {
    Metadata {
        id: FileId { device: stat.st_dev as u64, inode: stat.st_ino as u64 },
        kind: kind_of(FileType::from_raw_mode(stat.st_mode)),
        len: stat.st_size as u64,
        modified: time_of(stat.st_mtime as i64, stat.st_mtime_nsec as u32),
        born: None,
        is_writable: Mode::from_raw_mode(stat.st_mode).contains(Mode::WUSR),
    }
}

/// A time that cannot be represented counts as 1970.
fn time_of(seconds: i64, nanoseconds: u32) -> SystemTime {
    let since_1970 = Duration::new(seconds.try_into().unwrap_or(0), nanoseconds % 1_000_000_000);
    SystemTime::UNIX_EPOCH.checked_add(since_1970).unwrap_or(SystemTime::UNIX_EPOCH)
}

fn kind_of(file_type: FileType) -> FileKind {
    match file_type {
        FileType::RegularFile => FileKind::File,
        FileType::Directory => FileKind::Folder,
        FileType::Symlink => FileKind::Symlink,
        _ => FileKind::Other,
    }
}
