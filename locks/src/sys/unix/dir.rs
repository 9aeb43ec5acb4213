//! An open directory. Every path is relative to it.

use std::ffi::OsStr;
use std::io;
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use rustix::fs::{AtFlags, FileType, Mode, OFlags, Timespec, Timestamps, UTIME_NOW};
use rustix::io::Errno;

use super::{File, from_stat, kind_of, os, rights};
use crate::sys::{Access, DirEntry, FileId, FileKind, Metadata, Mount, Rights, not_a_file};

const DIRECTORY: OFlags = OFlags::RDONLY.union(OFlags::DIRECTORY).union(OFlags::CLOEXEC);
/// A symlink must not lead us outside, a FIFO must not block us, and a child must not inherit.
const CAREFUL: OFlags =
    OFlags::NOFOLLOW.union(OFlags::NONBLOCK).union(OFlags::NOCTTY).union(OFlags::CLOEXEC);

#[derive(Debug)]
pub(crate) struct Dir {
    pub(super) fd: OwnedFd,
    id: FileId,
}

impl Dir {
    pub(crate) fn open(path: &Path) -> io::Result<Self> {
        let fd = rustix::fs::open(path, DIRECTORY, Mode::empty())?;
        Ok(Self { id: from_stat(&rustix::fs::fstat(&fd)?).id, fd })
    }

    pub(crate) fn id(&self) -> FileId {
        self.id
    }

    /// `path` is this directory's canonical path.
    pub(crate) fn mount(&self, path: &Path) -> Mount {
        os::mount(self.fd.as_fd(), self.id.device, path)
    }

    /// Opens a regular file. `WouldBlock` means that a client of this file server has yet to let go of it.
    pub(crate) fn open_file(&self, path: &Path, access: Access) -> io::Result<File> {
        let access = match access {
            Access::Read => OFlags::RDONLY,
            Access::Write => OFlags::RDWR,
            Access::WriteOnly => OFlags::WRONLY,
        };
        match rustix::fs::openat(&self.fd, path, access | CAREFUL, Mode::empty()) {
            Ok(fd) => match File::new(fd)? {
                file if file.metadata().kind == FileKind::File => Ok(file),
                other => Err(not_a_file(other.metadata().kind)),
            },
            // FreeBSD gives the second.
            Err(Errno::LOOP | Errno::MLINK) => Err(not_a_file(FileKind::Symlink)),
            Err(Errno::ISDIR) => Err(not_a_file(FileKind::Folder)),
            Err(errno) => Err(errno.into()),
        }
    }

    /// `O_CREAT | O_EXCL`.
    pub(crate) fn create_file(&self, path: &Path, rights: Rights) -> io::Result<File> {
        let flags = OFlags::RDWR | OFlags::CREATE | OFlags::EXCL | CAREFUL;
        let file = File::new(rustix::fs::openat(&self.fd, path, flags, rights::at_first(rights))?)?;
        rights::give_to_file(self, path, &file, rights);
        Ok(file)
    }

    /// `rights` is [`Rights::Team`] or [`Rights::PrivateTeam`].
    pub(crate) fn create_folder(&self, path: &Path, rights: Rights) -> io::Result<()> {
        rights::create_folder(self, path, rights)
    }

    /// A folder as a file, so that it can carry an `flock`.
    pub(crate) fn open_folder(&self, path: &Path) -> io::Result<File> {
        File::new(rustix::fs::openat(&self.fd, path, DIRECTORY, Mode::empty())?)
    }

    pub(crate) fn remove_file(&self, path: &Path) -> io::Result<()> {
        Ok(rustix::fs::unlinkat(&self.fd, path, AtFlags::empty())?)
    }

    /// Fails unless the folder is empty.
    pub(crate) fn remove_folder(&self, path: &Path) -> io::Result<()> {
        Ok(rustix::fs::unlinkat(&self.fd, path, AtFlags::REMOVEDIR)?)
    }

    /// Gives a file a second name, unless that exists. `Unsupported` means that there are no hard links.
    pub(crate) fn link(&self, from: &Path, to: &Path) -> io::Result<()> {
        const NO_LINKS: [Errno; 5] =
            [Errno::PERM, Errno::NOSYS, Errno::NOTSUP, Errno::OPNOTSUPP, Errno::XDEV];

        match rustix::fs::linkat(&self.fd, from, &self.fd, to, AtFlags::empty()) {
            Err(errno) if NO_LINKS.contains(&errno) => Err(io::ErrorKind::Unsupported.into()),
            linked => Ok(linked?),
        }
    }

    /// Replaces `to` if it exists.
    pub(crate) fn rename(&self, from: &Path, to: &Path) -> io::Result<()> {
        Ok(rustix::fs::renameat(&self.fd, from, &self.fd, to)?)
    }

    /// Renames a file, unless `to` exists. Only a local file system does that in one step.
    pub(crate) fn rename_new(&self, from: &Path, to: &Path) -> io::Result<()> {
        os::rename_new(self, from, to)
    }

    /// Sets a file's modification time to now, by its file system's clock.
    pub(crate) fn touch(&self, path: &Path) -> io::Result<()> {
        let now = Timespec { tv_sec: 0, tv_nsec: UTIME_NOW };
        let times = Timestamps { last_access: now, last_modification: now };
        Ok(rustix::fs::utimensat(&self.fd, path, &times, AtFlags::SYMLINK_NOFOLLOW)?)
    }

    /// Of the name itself, even if it is a symlink. A remote file system may answer from its cache.
    pub(crate) fn metadata(&self, path: &Path) -> io::Result<Metadata> {
        Ok(from_stat(&rustix::fs::statat(&self.fd, path, AtFlags::SYMLINK_NOFOLLOW)?))
    }

    /// As [`metadata`](Self::metadata), but it asks the server where the system can.
    pub(crate) fn fresh_metadata(&self, path: &Path) -> io::Result<Metadata> {
        os::fresh_metadata(self, path)
    }

    /// Visits each entry but `.` and `..`. `path` itself must not be a symlink, though `path/.` may be.
    pub(crate) fn list(&self, path: &Path, visit: &mut dyn FnMut(DirEntry<'_>)) -> io::Result<()> {
        let fd = match rustix::fs::openat(&self.fd, path, DIRECTORY | CAREFUL, Mode::empty()) {
            Err(Errno::LOOP | Errno::MLINK) => Err(Errno::NOTDIR),
            opened => opened,
        };
        for entry in rustix::fs::Dir::new(fd?)? {
            let entry = entry?;
            let name = OsStr::from_bytes(entry.file_name().to_bytes());
            let kind = Some(entry.file_type()).filter(|kind| *kind != FileType::Unknown);
            if name != "." && name != ".." {
                visit(DirEntry { name, inode: entry.ino(), kind: kind.map(kind_of) });
            }
        }
        Ok(())
    }

    /// Fails only if we certainly may not write the folder.
    pub(crate) fn ensure_writable(&self, path: &Path) -> io::Result<()> {
        match rustix::fs::accessat(&self.fd, path, rustix::fs::Access::WRITE_OK, AtFlags::EACCESS) {
            Err(errno @ (Errno::ROFS | Errno::ACCESS)) => Err(errno.into()),
            _ => Ok(()),
        }
    }
}
