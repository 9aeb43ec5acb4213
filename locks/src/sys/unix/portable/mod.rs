//! Any Unix but Linux. `facts` and `mounts` have what each one says of itself.
//!
//! `--cfg mkit_locks_portable` selects it on Linux too, so that it can be tested there.

mod kernel_locks;

cfg_select! {
    target_os = "linux" => {
        use super::linux::{self as facts, self as mounts};
    }
    target_vendor = "apple" => {
        mod apple;
        mod mounts;
        mod sysctl;
        use apple as facts;
    }
    target_os = "freebsd" => {
        mod freebsd;
        mod mounts;
        mod sysctl;
        use freebsd as facts;
    }
    _ => {
        mod mounts;
        mod other;
        use other as facts;
    }
}

use std::io;
use std::os::fd::BorrowedFd;
use std::path::Path;
use std::time::Duration;

use rustix::io::Errno;
use rustix::process::{Pid, test_kill_process};
use rustix::time::{ClockId, clock_gettime};

use super::Dir;
use crate::sys::{Access, Metadata, Process};
pub(crate) use facts::{boot_id, pid_namespace};
pub(crate) use kernel_locks::KernelLocks;
pub(super) use mounts::mount;

/// POSIX has no rename that refuses to replace.
pub(super) fn rename_new(_dir: &Dir, _from: &Path, _to: &Path) -> io::Result<()> {
    Err(io::ErrorKind::Unsupported.into())
}

/// Opening a file is the one call that makes an NFS client ask its server.
pub(super) fn fresh_metadata(dir: &Dir, path: &Path) -> io::Result<Metadata> {
    let opened = dir.open_file(path, Access::Read);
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
