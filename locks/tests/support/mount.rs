//! File systems that last for one test. They need root.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use rustix::mount::UnmountFlags;

use super::scratch::remove_witnesses;
use super::{Scratch, succeed};

/// Dropping it unmounts it.
#[derive(Debug)]
pub(crate) struct Mount {
    pub(crate) path: PathBuf,
}

impl Mount {
    /// Runs `command` with the mount point, a new folder, as its last argument.
    pub(crate) fn by(command: &mut Command, path: PathBuf) -> Self {
        fs::create_dir(&path).unwrap();
        succeed(command.arg(&path));
        Self { path }
    }

    /// An empty repository on a tmpfs.
    pub(crate) fn tmpfs(path: PathBuf, options: &str) -> Self {
        let mount =
            Self::by(Command::new("mount").args(["-t", "tmpfs", "-o", options, "none"]), path);
        fs::create_dir(mount.path.join(".mkit")).unwrap();
        mount
    }

    pub(crate) fn read_only(source: &Path, path: PathBuf) -> Self {
        Self::by(Command::new("mount").args(["-o", "bind,ro"]).arg(source), path)
    }

    /// A FUSE view of `source`, which the library counts as remote.
    pub(crate) fn bindfs(source: &Path, path: PathBuf) -> Self {
        Self::by(Command::new("bindfs").arg(source), path)
    }
}

impl Drop for Mount {
    fn drop(&mut self) {
        remove_witnesses(&self.path);
        let _ = rustix::mount::unmount(&self.path, UnmountFlags::DETACH);
    }
}

/// One repository through two bindfs mounts. `O_EXCL` excludes across them, and `flock` does not.
#[derive(Debug)]
pub(crate) struct TwoMounts {
    pub(crate) left: Mount,
    pub(crate) right: Mount,
    /// The files beneath, free of either mount's caches.
    pub(crate) backing: Scratch,
}

impl TwoMounts {
    pub(crate) fn new() -> Self {
        let backing = Scratch::new();
        let [left, right] =
            ["left", "right"].map(|side| Mount::bindfs(&backing.root, backing.beside(side)));
        Self { left, right, backing }
    }

    /// The roots on both mounts, and on the disk.
    pub(crate) fn sides(&self) -> [&Path; 3] {
        [&self.left.path, &self.right.path, &self.backing.root]
    }

    /// Each side with each, itself included.
    pub(crate) fn pairs(&self) -> impl Iterator<Item = (&Path, &Path)> {
        self.sides().into_iter().flat_map(|here| self.sides().map(|there| (here, there)))
    }
}
