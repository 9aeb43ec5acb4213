//! The owner and mode of what we create.
//!
//! Failures to set them are ignored: some file systems have neither, and we can lock regardless.

use std::io;
use std::os::fd::{AsFd, BorrowedFd};
use std::path::Path;

use rustix::fs::{AtFlags, Gid, Mode, OFlags, Stat, Uid};

use super::{Dir, File};
use crate::sys::Rights;

/// The mode to create a file with.
pub(super) fn at_first(rights: Rights) -> Mode {
    Mode::from_raw_mode(match rights {
        Rights::ReadOnly => 0o444,
        Rights::Creator | Rights::Team => 0o644,
        Rights::PrivateTeam => 0o600,
    })
}

pub(super) fn give_to_file(dir: &Dir, path: &Path, file: &File, rights: Rights) {
    let mode = at_first(rights);
    if matches!(rights, Rights::ReadOnly | Rights::Creator) {
        if u64::from(file.mode_bits) != u64::from(mode.bits()) {
            let _ = rustix::fs::fchmod(file.std(), mode);
        }
    } else if let Ok(folder) = folder_of(dir, path) {
        let folder_mode = Mode::from_raw_mode(folder.st_mode);
        let given = |rights, if_folder_has| {
            if folder_mode.contains(if_folder_has) { rights } else { Mode::empty() }
        };
        let group = given(Mode::RGRP | Mode::WGRP, Mode::WGRP);
        // The world never gets to write a file.
        let others = given(Mode::RGRP | Mode::ROTH, Mode::WOTH);
        hand_over(file.std().as_fd(), &folder, mode | group | others);
    }
}

/// Whoever may write the parent may write the new folder.
pub(super) fn create_folder(dir: &Dir, path: &Path, rights: Rights) -> io::Result<()> {
    let parent = folder_of(dir, path)?;
    let parent_mode = Mode::from_raw_mode(parent.st_mode);
    let mut mode = Mode::from_raw_mode(if rights == Rights::PrivateTeam { 0o700 } else { 0o755 });
    for (write, all) in [(Mode::WGRP, Mode::RWXG), (Mode::WOTH, Mode::RWXO)] {
        if parent_mode.contains(write) {
            mode |= all;
        }
    }
    mode |= parent_mode & (Mode::SGID | Mode::SVTX);
    rustix::fs::mkdirat(&dir.fd, path, mode)?;
    let is_done = rustix::fs::statat(&dir.fd, path, AtFlags::SYMLINK_NOFOLLOW)
        .map_or(true, |found| has(&found, &parent, mode));
    if !is_done {
        let flags = OFlags::RDONLY | OFlags::DIRECTORY | OFlags::NOFOLLOW | OFlags::CLOEXEC;
        match rustix::fs::openat(&dir.fd, path, flags, Mode::empty()) {
            Ok(created) => hand_over(created.as_fd(), &parent, mode),
            // The umask took even our own rights. Root, whom a swapped name could mislead, never gets here.
            Err(rustix::io::Errno::ACCESS) => {
                let _ = rustix::fs::chmodat(&dir.fd, path, mode, AtFlags::empty());
            }
            Err(_) => {}
        }
    }
    Ok(())
}

fn folder_of(dir: &Dir, path: &Path) -> io::Result<Stat> {
    Ok(match path.parent().filter(|parent| !parent.as_os_str().is_empty()) {
        Some(parent) => rustix::fs::statat(&dir.fd, parent, AtFlags::empty())?,
        None => rustix::fs::fstat(&dir.fd)?,
    })
}

fn has(found: &Stat, folder: &Stat, mode: Mode) -> bool {
    (found.st_uid, found.st_gid) == (folder.st_uid, folder.st_gid)
        && Mode::from_raw_mode(found.st_mode) == mode
}

/// Gives `created` the folder's owner and group as far as we may, and `mode`.
fn hand_over(created: BorrowedFd<'_>, folder: &Stat, mode: Mode) {
    // The usual case. Each of the two calls below would write the inode for nothing.
    if rustix::fs::fstat(created).is_ok_and(|found| has(&found, folder, mode)) {
        return;
    }
    let owner = rustix::process::geteuid().is_root().then(|| Uid::from_raw(folder.st_uid));
    let has_group = rustix::fs::fchown(created, owner, Some(Gid::from_raw(folder.st_gid))).is_ok();
    let keeps_mode = has_group || mode.contains(Mode::WOTH);
    let _ = rustix::fs::fchmod(created, if keeps_mode { mode } else { mode - Mode::WGRP });
}
