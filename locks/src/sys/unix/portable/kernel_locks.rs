//! Whether a file is locked, from `F_GETLK`.
//!
//! The BSDs and macOS keep `flock` and `fcntl` locks in one list, so this
//! reports an `flock` without taking it. Linux keeps two, and reports nothing.

use std::os::fd::AsRawFd;
use std::path::Path;

use crate::sys::{Access, Dir, File, KernelLock, Mode};

/// There is no table of locks, so each file is asked.
#[derive(Debug)]
pub(crate) struct KernelLocks;

#[expect(clippy::unused_self, reason = "Linux has a table")]
impl KernelLocks {
    pub(crate) fn read() -> Self {
        Self
    }

    pub(crate) fn may_be_locked(&self, _inode: u64) -> bool {
        true
    }

    /// One of the locks on a file. It leaves the file as free as it was.
    pub(crate) fn on(&self, dir: &Dir, path: &Path) -> Vec<KernelLock> {
        dir.open_file(path, Access::Read).iter().filter_map(first_lock).collect()
    }
}

#[expect(unsafe_code, reason = "rustix before 1.1.7 panics at the pid of an `flock`, which is -1")]
#[allow(clippy::cast_possible_truncation, clippy::unnecessary_cast, reason = "the types differ")]
fn first_lock(file: &File) -> Option<KernelLock> {
    // SAFETY: all zeroes is a valid `flock`, and covers the whole file. The descriptor is open.
    let found = unsafe {
        let mut lock: libc::flock = std::mem::zeroed();
        lock.l_type = libc::F_WRLCK as _;
        (libc::fcntl(file.std().as_raw_fd(), libc::F_GETLK, &raw mut lock) == 0).then_some(lock)?
    };
    let modes = [(libc::F_WRLCK, Mode::Exclusive), (libc::F_RDLCK, Mode::Shared)];
    let (_, mode) = modes.into_iter().find(|(kind, _)| i64::from(*kind) == found.l_type.into())?;
    Some(KernelLock { pid: found.l_pid.try_into().ok().filter(|pid| *pid > 0), mode })
}
