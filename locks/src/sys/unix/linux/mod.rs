//! What is particular to Linux.

mod kernel_locks;
mod mounts;

use std::io;
use std::os::fd::{AsRawFd, BorrowedFd};
use std::path::Path;
use std::time::Duration;

use rustix::fs::{AtFlags, FileType, RenameFlags, StatxFlags, makedev};
use rustix::io::Errno;
use rustix::time::{ClockId, clock_gettime};

use super::{Dir, kind_of, time_of};
use crate::sys::{FileId, Metadata, Process};
pub(crate) use kernel_locks::KernelLocks;
pub(super) use mounts::mount;

pub(super) fn rename_new(dir: &Dir, from: &Path, to: &Path) -> io::Result<()> {
    match rustix::fs::renameat_with(&dir.fd, from, &dir.fd, to, RenameFlags::NOREPLACE) {
        Err(Errno::INVAL | Errno::NOSYS) => Err(io::ErrorKind::Unsupported.into()),
        renamed => Ok(renamed?),
    }
}

pub(super) fn fresh_metadata(dir: &Dir, path: &Path) -> io::Result<Metadata> {
    let flags = AtFlags::SYMLINK_NOFOLLOW | AtFlags::STATX_FORCE_SYNC;
    let found = match rustix::fs::statx(&dir.fd, path, flags, StatxFlags::BASIC_STATS) {
        Err(Errno::NOSYS) => return dir.metadata(path),
        found => found?,
    };
    let device = makedev(found.stx_dev_major, found.stx_dev_minor);
    Ok(Metadata {
        id: FileId { device, inode: found.stx_ino },
        kind: kind_of(FileType::from_raw_mode(found.stx_mode.into())),
        len: found.stx_size,
        modified: time_of(found.stx_mtime.tv_sec, found.stx_mtime.tv_nsec),
        born: None,
        is_writable: found.stx_mode & 0o200 != 0,
    })
}

/// The kernel grants a read lease only on a file that nobody has open for writing.
#[expect(unsafe_code, reason = "rustix has no leases")]
pub(super) fn is_open_elsewhere(file: BorrowedFd<'_>) -> bool {
    const F_SETSIG: libc::c_int = 10;

    // SAFETY: the descriptor is open, and each of these commands takes an integer.
    let set =
        |command, value: libc::c_int| unsafe { libc::fcntl(file.as_raw_fd(), command, value) };
    // A broken lease is announced by a signal, and the default one would end the process.
    if set(F_SETSIG, libc::SIGURG) != 0 {
        return false;
    }
    if set(libc::F_SETLEASE, libc::F_RDLCK) == 0 {
        set(libc::F_SETLEASE, libc::F_UNLCK);
        return false;
    }
    io::Error::last_os_error().kind() == io::ErrorKind::WouldBlock
}

/// Differs after each restart. Clones of one snapshot share it.
pub(crate) fn boot_id() -> Option<String> {
    Some(std::fs::read_to_string("/proc/sys/kernel/random/boot_id").ok()?.trim().to_owned())
}

/// The time since the machine started, including any that it slept.
pub(crate) fn uptime() -> Option<Duration> {
    clock_gettime(ClockId::Boottime).try_into().ok()
}

/// Pids have one meaning among processes for which this and the boot id are the same.
pub(crate) fn pid_namespace() -> Option<String> {
    std::fs::read_link("/proc/self/ns/pid").ok()?.into_os_string().into_string().ok()
}

/// `None` only if the system says that there is no such process.
pub(crate) fn process(pid: u32) -> Option<Process> {
    // The main thread's file, since the process's own adds up all its threads.
    let Ok(stat) = std::fs::read(format!("/proc/{pid}/task/{pid}/stat")) else {
        // `hidepid` hides a live process from `/proc`, but not from a signal.
        let pid = rustix::process::Pid::from_raw(pid.try_into().ok()?)?;
        return (rustix::process::test_kill_process(pid) != Err(Errno::SRCH))
            .then(Process::default);
    };
    // `4242 (a name) S 4241 ...`
    let stat = String::from_utf8_lossy(&stat);
    let (pid_and_name, rest) = stat.rsplit_once(") ").unwrap_or_default();
    let mut fields = rest.split(' ');
    Some(Process {
        program: pid_and_name.split_once('(').map(|(_, name)| name.to_owned()),
        is_stopped: matches!(fields.next(), Some("T" | "t")),
        parent: fields.next().and_then(|parent| parent.parse().ok()).filter(|parent| *parent > 0),
    })
}
