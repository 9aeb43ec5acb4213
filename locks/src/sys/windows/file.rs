//! An open file and its lock.

#![expect(unsafe_code, reason = "std locks only whole files, and does not identify them")]

use std::io::{self, ErrorKind};
use std::os::windows::fs::FileExt;
use std::os::windows::io::AsRawHandle;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::SystemTime;

use windows_sys::Win32::Foundation::{
    ERROR_INVALID_FUNCTION, ERROR_LOCK_VIOLATION, ERROR_NOT_SUPPORTED, ERROR_OPERATION_ABORTED,
};
use windows_sys::Win32::Storage::FileSystem::{
    BY_HANDLE_FILE_INFORMATION, FILE_ID_INFO, FileIdInfo, GetFileInformationByHandle,
    GetFileInformationByHandleEx, LOCKFILE_EXCLUSIVE_LOCK, LOCKFILE_FAIL_IMMEDIATELY, LockFileEx,
    UnlockFile,
};
use windows_sys::Win32::System::IO::{OVERLAPPED, OVERLAPPED_0, OVERLAPPED_0_0};

use super::{check, code_of, mark_passing, size_for_win32};
use crate::sys::{FileId, FileKind, Flock, Metadata, Mode};

/// The upper half of the offset of the one byte that we lock.
///
/// Nobody else can read a locked byte, so it lies far beyond any record. It is
/// within the range of std's `File::lock`, so each excludes the other.
pub(super) const LOCKED_BYTE_HIGH: u32 = 1 << 30;

#[derive(Debug)]
pub(crate) struct File {
    inner: std::fs::File,
    at_open: Metadata,
    /// A handle's second lock would wait for its first.
    is_locked: AtomicBool,
}

impl File {
    pub(super) fn new(inner: std::fs::File) -> io::Result<Self> {
        Ok(Self { at_open: metadata_of(&inner)?, inner, is_locked: false.into() })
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
        self.lock_with(mode, LOCKFILE_FAIL_IMMEDIATELY)
    }

    /// Blocks until the lock is taken, and so does every other call on this handle.
    /// [`Blocker`](super::Blocker) ends it with `Interrupted`.
    pub(crate) fn lock(&self, mode: Mode) -> io::Result<Flock> {
        self.lock_with(mode, 0)
    }

    /// Closing would not do: Windows may take its time over the locks of a closed file.
    pub(crate) fn unlock(&self) {
        if self.is_locked.swap(false, Ordering::Relaxed) {
            // SAFETY: the handle is open.
            unsafe { UnlockFile(self.inner.as_raw_handle(), 0, LOCKED_BYTE_HIGH, 1, 0) };
        }
    }

    fn lock_with(&self, mode: Mode, flags: u32) -> io::Result<Flock> {
        if self.at_open.kind == FileKind::Folder {
            return Ok(Flock::Unsupported);
        }
        if self.is_locked.load(Ordering::Relaxed) {
            return Ok(Flock::Taken);
        }
        let flags = flags | if mode == Mode::Exclusive { LOCKFILE_EXCLUSIVE_LOCK } else { 0 };
        let offset = OVERLAPPED_0_0 { Offset: 0, OffsetHigh: LOCKED_BYTE_HIGH };
        let mut at =
            OVERLAPPED { Anonymous: OVERLAPPED_0 { Anonymous: offset }, ..Default::default() };
        // SAFETY: the handle is open and synchronous, so `at` is not used after the call.
        let status = unsafe { LockFileEx(self.inner.as_raw_handle(), flags, 0, 1, 0, &raw mut at) };
        let Err(cause) = check(status) else {
            self.is_locked.store(true, Ordering::Relaxed);
            return Ok(Flock::Taken);
        };
        match code_of(&cause) {
            ERROR_LOCK_VIOLATION => Ok(Flock::Busy),
            // The first is how the share of a WSL distribution says it.
            ERROR_INVALID_FUNCTION | ERROR_NOT_SUPPORTED => Ok(Flock::Unsupported),
            ERROR_OPERATION_ABORTED => Err(ErrorKind::Interrupted.into()),
            _ => Err(cause),
        }
    }

    /// The start of the file, at most `limit` bytes.
    pub(crate) fn read(&self, limit: usize) -> io::Result<Vec<u8>> {
        let mut bytes = vec![0; limit];
        // A regular file gives less than was asked for only at its end.
        let length = self.inner.seek_read(&mut bytes, 0).map_err(mark_passing)?;
        bytes.truncate(length);
        Ok(bytes)
    }

    /// Writes over the start of the file.
    pub(crate) fn write(&self, bytes: &[u8]) -> io::Result<()> {
        let length = self.inner.seek_write(bytes, 0)?;
        if length == bytes.len() { Ok(()) } else { Err(ErrorKind::WriteZero.into()) }
    }

    /// Makes the file outlast a power cut.
    pub(crate) fn sync(&self) -> io::Result<()> {
        self.inner.sync_all()
    }

    /// A file server may refuse a write late, and closing would not report that.
    pub(crate) fn close(self) -> io::Result<()> {
        self.sync()
    }

    /// A lock belongs to the process that took it, even if another inherits the handle.
    #[expect(clippy::unused_self, reason = "other systems can")]
    pub(crate) fn pass_to_children(&self) -> io::Result<()> {
        Err(io::Error::new(ErrorKind::Unsupported, "on Windows a child cannot inherit a lock"))
    }

    #[expect(clippy::unused_self, reason = "only Linux needs to be told")]
    pub(crate) fn close_promptly(&self) {}

    /// Finding out would make another program's open fail.
    #[expect(clippy::unused_self, reason = "other systems can tell")]
    pub(crate) fn is_open_elsewhere(&self) -> bool {
        false
    }
}

pub(super) fn metadata_of(file: &std::fs::File) -> io::Result<Metadata> {
    let found = file.metadata().map_err(mark_passing)?;
    Ok(Metadata {
        id: id_of(file).map_err(mark_passing)?,
        kind: kind_of(found.file_type()),
        len: found.len(),
        modified: found.modified().unwrap_or(SystemTime::UNIX_EPOCH),
        // A file that takes the name of one just removed is given its creation time too.
        born: None,
        is_writable: !found.permissions().readonly(),
    })
}

/// A junction counts as a symlink. A cloud file or a compressed one does not.
pub(super) fn kind_of(file_type: std::fs::FileType) -> FileKind {
    if file_type.is_symlink() {
        FileKind::Symlink
    } else if file_type.is_dir() {
        FileKind::Folder
    } else {
        FileKind::File
    }
}

fn id_of(file: &std::fs::File) -> io::Result<FileId> {
    let handle = file.as_raw_handle();
    let mut long = FILE_ID_INFO::default();
    let size = size_for_win32(&long);
    // SAFETY: the handle is open, and the buffer has the type and size for this class.
    if unsafe { GetFileInformationByHandleEx(handle, FileIdInfo, (&raw mut long).cast(), size) }
        != 0
    {
        // ReFS needs both halves, and counts up in each. NTFS leaves the upper one zero.
        let (halves, _) = long.FileId.Identifier.as_chunks();
        let inode = u64::from_le_bytes(halves[0]) ^ u64::from_le_bytes(halves[1]).rotate_left(32);
        return Ok(FileId { device: long.VolumeSerialNumber, inode });
    }
    let mut short = BY_HANDLE_FILE_INFORMATION::default();
    // SAFETY: the handle is open, and the buffer has the right type.
    check(unsafe { GetFileInformationByHandle(handle, &raw mut short) })?;
    let inode = u64::from(short.nFileIndexHigh) << 32 | u64::from(short.nFileIndexLow);
    Ok(FileId { device: short.dwVolumeSerialNumber.into(), inode })
}
