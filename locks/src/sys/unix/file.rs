//! An open file and its `flock`.

use std::io::{self, ErrorKind};
use std::os::fd::{AsFd, IntoRawFd, OwnedFd};
use std::os::unix::fs::{FileExt, MetadataExt};
use std::sync::atomic::{AtomicBool, Ordering};

use rustix::fs::FlockOperation;
use rustix::io::{Errno, FdFlags};

use super::{kind_of, os, time_of};
use crate::sys::{FileId, Flock, Metadata, Mode};

#[derive(Debug)]
pub(crate) struct File {
    inner: std::fs::File,
    at_open: Metadata,
    pub(super) mode_bits: u32,
    /// SMB refuses a lock that the descriptor already has.
    is_locked: AtomicBool,
}

impl File {
    #[allow(clippy::cast_possible_truncation, clippy::cast_sign_loss, reason = "each value fits")]
    pub(super) fn new(fd: OwnedFd) -> io::Result<Self> {
        let inner = std::fs::File::from(fd);
        let found = inner.metadata()?;
        let at_open = Metadata {
            id: FileId { device: found.dev(), inode: found.ino() },
            kind: kind_of(rustix::fs::FileType::from_raw_mode(found.mode() as _)),
            len: found.len(),
            modified: time_of(found.mtime(), found.mtime_nsec() as u32),
            born: found.created().ok(),
            is_writable: found.mode() & 0o200 != 0,
        };
        Ok(Self { inner, at_open, mode_bits: found.mode() & 0o7777, is_locked: false.into() })
    }

    /// As it was when the file was opened.
    pub(crate) fn metadata(&self) -> &Metadata {
        &self.at_open
    }

    pub(crate) fn std(&self) -> &std::fs::File {
        &self.inner
    }

    /// A lock that the file already has counts as taken. To change its mode, unlock it first.
    pub(crate) fn try_lock(&self, mode: Mode) -> io::Result<Flock> {
        if self.is_locked.load(Ordering::Relaxed) {
            return Ok(Flock::Taken);
        }
        self.flock(match mode {
            Mode::Exclusive => FlockOperation::NonBlockingLockExclusive,
            Mode::Shared => FlockOperation::NonBlockingLockShared,
        })
    }

    /// Blocks until the lock is taken. [`Blocker`](super::Blocker) ends it with `Interrupted`.
    pub(crate) fn lock(&self, mode: Mode) -> io::Result<Flock> {
        self.flock(match mode {
            Mode::Exclusive => FlockOperation::LockExclusive,
            Mode::Shared => FlockOperation::LockShared,
        })
    }

    /// Closing would not do: a child between `fork` and `exec` shares the lock.
    pub(crate) fn unlock(&self) {
        if self.is_locked.swap(false, Ordering::Relaxed) {
            let unlock = || rustix::fs::flock(&self.inner, FlockOperation::Unlock);
            let _ = rustix::io::retry_on_intr(unlock);
        }
    }

    fn flock(&self, operation: FlockOperation) -> io::Result<Flock> {
        let may_block =
            matches!(operation, FlockOperation::LockExclusive | FlockOperation::LockShared);
        let answer = rustix::fs::flock(&self.inner, operation);
        // SMB asks its server first, and keeps what that granted even if this kernel then refuses.
        if matches!(answer, Err(Errno::WOULDBLOCK | Errno::INTR)) {
            let _ = rustix::fs::flock(&self.inner, FlockOperation::Unlock);
        }
        match answer {
            Ok(()) => {
                self.is_locked.store(true, Ordering::Relaxed);
                Ok(Flock::Taken)
            }
            Err(Errno::INTR) if !may_block => self.flock(operation),
            // The second is how SMB says it.
            Err(Errno::WOULDBLOCK | Errno::ACCESS) => Ok(Flock::Busy),
            // `ENOLCK` is not among them: it can pass, and others may hold the lock meanwhile.
            Err(errno) if [Errno::NOTSUP, Errno::OPNOTSUPP, Errno::NOSYS].contains(&errno) => {
                Ok(Flock::Unsupported)
            }
            Err(Errno::BADF) => Err(io::Error::new(
                ErrorKind::PermissionDenied,
                "on this file system only a user who may write the file can lock it; \
                 its owner can allow that with `chmod g+w`",
            )),
            Err(errno) => Err(errno.into()),
        }
    }

    /// The start of the file, at most `limit` bytes.
    pub(crate) fn read(&self, limit: usize) -> io::Result<Vec<u8>> {
        let mut bytes = vec![0; limit.min(2048)];
        let mut length = 0;
        loop {
            length += self.inner.read_at(&mut bytes[length..], length as u64)?;
            // A regular file gives less than was asked for only at its end.
            if length < bytes.len() || length == limit {
                bytes.truncate(length);
                return Ok(bytes);
            }
            bytes.resize(limit, 0);
        }
    }

    /// Writes over the start of the file.
    pub(crate) fn write(&self, bytes: &[u8]) -> io::Result<()> {
        self.inner.write_all_at(bytes, 0)
    }

    /// Makes the file, and on the usual file systems its name, outlast a power cut.
    pub(crate) fn sync(&self) -> io::Result<()> {
        // Not `sync_all`: on macOS that is `F_FULLFSYNC`, which takes tens of milliseconds.
        Ok(rustix::fs::fsync(&self.inner)?)
    }

    /// A network file system may report a failed write only here.
    #[expect(unsafe_code, reason = "std discards the result of `close`")]
    pub(crate) fn close(self) -> io::Result<()> {
        // SAFETY: the descriptor was ours, and nothing uses it again.
        let status = unsafe { libc::close(self.inner.into_raw_fd()) };
        if status == 0 { Ok(()) } else { Err(io::Error::last_os_error()) }
    }

    /// Linux's SMB client keeps a closed file open for a second, and gives it to whoever opens that
    /// path next, even if the file has been removed. It spares a file that has had an `fcntl` lock call.
    pub(crate) fn close_promptly(&self) {
        let _ = rustix::fs::fcntl_lock(&self.inner, FlockOperation::NonBlockingUnlock);
    }

    /// Lets the programs that this process starts keep the file open, and so keep its lock.
    pub(crate) fn pass_to_children(&self) -> io::Result<()> {
        Ok(rustix::io::fcntl_setfd(&self.inner, FdFlags::empty())?)
    }

    /// True only if the kernel says that the file is open through another descriptor too.
    pub(crate) fn is_open_elsewhere(&self) -> bool {
        os::is_open_elsewhere(self.inner.as_fd())
    }
}
