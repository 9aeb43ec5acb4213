//! The only module that calls the system. It knows nothing of locks, claims or mkit.
//!
//! Each back end gives the same names: a [`Dir`], a [`File`], the [`KernelLocks`], a
//! [`Blocker`] to interrupt a blocked thread, and the facts in [`machine`].

#[cfg(unix)]
mod unix;
#[cfg(not(any(unix, windows)))]
mod unsupported;
#[cfg(windows)]
mod windows;
#[cfg(unix)]
use unix as backend;
#[cfg(not(any(unix, windows)))]
use unsupported as backend;
#[cfg(windows)]
use windows as backend;

use std::io;
use std::time::SystemTime;

pub(crate) use backend::{
    Blocker, Dir, File, KernelLocks, canonicalize, explain, machine, metadata,
};

/// How a lock is held.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Mode {
    /// By one writer, and nobody else.
    #[default]
    Exclusive,
    /// By any number of readers.
    Shared,
}

/// The answer to a try for a file's kernel lock.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Flock {
    Taken,
    Busy,
    Unsupported,
}

/// Tells files apart while they are open. The numbers are reused afterwards.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct FileId {
    pub(crate) device: u64,
    pub(crate) inode: u64,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum FileKind {
    File,
    Folder,
    Symlink,
    Other,
}

#[derive(Debug, Clone, Copy)]
pub(crate) struct Metadata {
    pub(crate) id: FileId,
    pub(crate) kind: FileKind,
    pub(crate) len: u64,
    pub(crate) modified: SystemTime,
    /// Known only for an open file, and not on every file system.
    pub(crate) born: Option<SystemTime>,
    pub(crate) is_writable: bool,
}

/// What an open file is for.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Access {
    Read,
    Write,
    /// Without the right to read, where the system can tell the two apart.
    WriteOnly,
}

/// Who may use a new file or folder. The umask has no say.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Rights {
    /// Everyone may read it, and nobody may open it for writing.
    ReadOnly,
    /// Everyone may read it, and its creator may write it.
    Creator,
    /// Everyone may read it, and those who may write its folder may write it.
    Team,
    /// Only those who may write its folder may use it.
    PrivateTeam,
}

/// The mount that a folder is on.
#[derive(Debug, Clone, Default)]
pub(crate) struct Mount {
    /// Only this kernel can have the file system, so it knows every lock on a file there.
    pub(crate) is_local: bool,
    /// False where the mode of a file is made up, as on FAT.
    pub(crate) keeps_modes: bool,
    /// Linux's SMB client, which lets all opens of one path share a handle on the server.
    pub(crate) is_smb: bool,
    /// Tells the file system from a snapshot of it, and outlasts a restart. Zero if nothing does.
    pub(crate) volume: u64,
    /// The folder's path from the root of the file system, which is the same in every container.
    pub(crate) inner_path: Option<std::path::PathBuf>,
}

/// One entry of a folder.
#[derive(Debug)]
pub(crate) struct DirEntry<'a> {
    pub(crate) name: &'a std::ffi::OsStr,
    /// Zero if the listing does not tell.
    pub(crate) inode: u64,
    /// `None` if the listing does not tell.
    pub(crate) kind: Option<FileKind>,
}

/// A lock that the kernel reports.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct KernelLock {
    pub(crate) pid: Option<u32>,
    pub(crate) mode: Mode,
}

/// What the system tells of a process.
#[derive(Debug, Clone, Default)]
pub(crate) struct Process {
    pub(crate) program: Option<String>,
    pub(crate) parent: Option<u32>,
    pub(crate) is_stopped: bool,
}

/// The error for anything but a regular file.
fn not_a_file(kind: FileKind) -> io::Error {
    let what = match kind {
        FileKind::Folder => "folder",
        FileKind::Symlink => "symlink",
        FileKind::File | FileKind::Other => "FIFO or device",
    };
    io::Error::other(format!("a {what} stands where a lock file belongs"))
}

/// `None` if the name, or the folder that it was in, is not there.
pub(crate) fn unless_gone<T>(result: io::Result<T>) -> io::Result<Option<T>> {
    use io::ErrorKind::{NotADirectory, NotFound, StaleNetworkFileHandle};

    match result {
        Err(cause) if matches!(cause.kind(), NotFound | NotADirectory | StaleNetworkFileHandle) => {
            Ok(None)
        }
        result => result.map(Some),
    }
}
