//! A container's view, made by the child itself so that it starts quickly. It needs root.

#![expect(unsafe_code, reason = "no safe interface makes namespaces")]

use std::fs::{self, File};
use std::os::fd::AsRawFd;
use std::path::Path;

use rustix::mount::{self, MountFlags, MountPropagationFlags};
use rustix::process::Signal;
use rustix::thread::UnshareFlags;

use super::fork::{fork_returning, wait_for};
use super::say;

/// Goes on in new pid, mount and host name spaces, and says the pid that it has outside them.
///
/// It is pid 1 there, which ignores `SIGINT`, unless it `has_init`.
pub(super) fn enter(has_init: bool) {
    unshare(UnshareFlags::NEWPID | UnshareFlags::NEWUTS);
    go_on_in_child();
    if has_init {
        go_on_in_child();
    }
    say(fs::read_link("/proc/self").unwrap().display());
    leave_shared_mounts();
    mount::mount("proc", "/proc", "proc", MountFlags::empty(), None).unwrap();
}

/// The parent stays behind, and reports the child's end as a shell does.
fn go_on_in_child() {
    if let Some(child) = fork_returning() {
        let status = wait_for(child);
        let code = status.exit_status().or(status.terminating_signal().map(|signal| 128 + signal));
        std::process::exit(code.unwrap());
    }
    rustix::process::set_parent_process_death_signal(Some(Signal::KILL)).unwrap();
}

fn unshare(spaces: UnshareFlags) {
    // SAFETY: only giving up the table of descriptors is unsound, and no caller asks for that.
    unsafe { rustix::thread::unshare_unsafe(spaces) }.unwrap();
}

fn leave_shared_mounts() {
    unshare(UnshareFlags::NEWNS);
    mount::mount_change("/", MountPropagationFlags::PRIVATE | MountPropagationFlags::REC).unwrap();
}

/// For [`prepared_by`](super::Launch::prepared_by). As in a fresh container, the child then sees
/// no witness of another process, and nobody sees its own. It keeps `root`, as a volume.
pub(crate) fn with_own_temp_folders(root: &Path) {
    leave_shared_mounts();
    let volume = File::open(root).unwrap();
    for folder in [std::env::temp_dir(), "/var/tmp".into(), "/tmp".into(), "/dev/shm".into()] {
        mount::mount("none", &folder, "tmpfs", MountFlags::empty(), None).unwrap();
    }
    fs::create_dir_all(root).unwrap();
    mount::mount_bind(format!("/proc/self/fd/{}", volume.as_raw_fd()), root).unwrap();
}

/// For [`prepared_by`](super::Launch::prepared_by). It spares the child and its own children
/// the `fsync` of each witness, which is slow while others write to the disk.
pub(crate) fn with_witnesses_in_memory(_root: &Path) {
    leave_shared_mounts();
    mount::mount("none", "/var/tmp", "tmpfs", MountFlags::empty(), None).unwrap();
}
