//! Any Unix but Linux. `facts` has what each one says of the machine and its mounts.
//!
//! `--cfg mkit_locks_portable` selects it on Linux too, so that it can be tested there.

#[cfg(target_vendor = "apple")]
mod apple;
#[cfg(any(target_vendor = "apple", target_os = "freebsd"))]
mod bsd;
#[cfg(target_os = "freebsd")]
mod freebsd;
mod kernel_locks;
#[cfg(not(any(target_vendor = "apple", target_os = "freebsd", target_os = "linux")))]
mod unknown;

use std::io;
use std::os::fd::BorrowedFd;
use std::path::Path;
use std::time::Duration;

use rustix::io::Errno;
use rustix::process::{Pid, test_kill_process};
use rustix::time::{ClockId, clock_gettime};

use super::Dir;
#[cfg(target_os = "linux")]
use super::linux as facts;
use crate::sys::{Metadata, Process};
#[cfg(target_vendor = "apple")]
use apple as facts;
pub(super) use facts::mount;
pub(crate) use facts::{boot_id, pid_namespace};
#[cfg(target_os = "freebsd")]
use freebsd as facts;
pub(crate) use kernel_locks::KernelLocks;
#[cfg(not(any(target_vendor = "apple", target_os = "freebsd", target_os = "linux")))]
use unknown as facts;

/// POSIX has no rename that refuses to replace.
pub(super) fn rename_new(_dir: &Dir, _from: &Path, _to: &Path) -> io::Result<()> {
    Err(io::ErrorKind::Unsupported.into())
}

/// Opening a file is the one call that makes an NFS client ask its server.
pub(super) fn fresh_metadata(dir: &Dir, path: &Path) -> io::Result<Metadata> {
    let opened = dir.open_file(path, crate::sys::Access::Read);
    opened.map(|file| *file.metadata()).or_else(|_| dir.metadata(path))
}

pub(super) fn is_open_elsewhere(_file: BorrowedFd<'_>) -> bool {
    false
}

/// The time since the machine started. On macOS it includes any that the machine slept.
pub(crate) fn uptime() -> Option<Duration> {
    clock_gettime(ClockId::Monotonic).try_into().ok()
}

/// `None` only if the system says that there is no such process.
pub(crate) fn process(pid: u32) -> Option<Process> {
    let exists = test_kill_process(Pid::from_raw(pid.try_into().ok()?)?) != Err(Errno::SRCH);
    exists.then(|| facts::process(pid).unwrap_or_default())
}
