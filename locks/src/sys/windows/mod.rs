//! Windows. Its locks are `LockFileEx` on one byte, and its files go by path.

mod blocker;
mod dir;
mod file;
mod kernel_locks;
pub(crate) mod machine;
mod removal;
mod volume;

use std::fs::OpenOptions;
use std::io::{self, ErrorKind};
use std::os::windows::fs::OpenOptionsExt;
use std::path::{Component, Path, PathBuf, Prefix};

use windows_sys::Win32::Foundation::{
    ERROR_ACCESS_DENIED, ERROR_DELETE_PENDING, ERROR_INVALID_HANDLE, ERROR_LOCK_VIOLATION,
    ERROR_SHARING_VIOLATION, NTSTATUS, STATUS_DELETE_PENDING,
};
use windows_sys::Win32::Storage::FileSystem::{
    FILE_FLAG_BACKUP_SEMANTICS, FILE_FLAG_OPEN_REPARSE_POINT, FILE_READ_ATTRIBUTES,
};
use windows_sys::core::BOOL;

use super::Metadata;
pub(crate) use blocker::Blocker;
pub(crate) use dir::Dir;
pub(crate) use file::File;
pub(crate) use kernel_locks::KernelLocks;

/// Opens folders as well as files, through any symlinks and junctions.
const FOLLOW: u32 = FILE_FLAG_BACKUP_SEMANTICS;
/// Opens the name itself, so that a symlink or junction cannot lead us outside.
const NO_FOLLOW: u32 = FOLLOW | FILE_FLAG_OPEN_REPARSE_POINT;

/// What `path` leads to now, through any symlinks.
pub(crate) fn metadata(path: &Path) -> io::Result<Metadata> {
    file::metadata_of(&open(path, FILE_READ_ATTRIBUTES, FOLLOW)?)
}

/// The absolute path without symlinks, as a person would write it.
pub(crate) fn canonicalize(path: &Path) -> io::Result<PathBuf> {
    Ok(dunce::simplified(&verbatim(path)?).to_owned())
}

/// The absolute path that starts with `\\?\`, without symlinks if the drive can resolve them.
fn verbatim(path: &Path) -> io::Result<PathBuf> {
    // RAM disks and the shared folders of virtual machines cannot, nor can wine if the path is long.
    path.canonicalize().or_else(|cause| {
        metadata(path)?;
        let absolute = std::path::absolute(path)?;
        let mut parts = absolute.components();
        let Some(Component::Prefix(prefix)) = parts.next() else { return Err(cause) };
        let mut verbatim = match prefix.kind() {
            Prefix::Disk(letter) => PathBuf::from(format!(r"\\?\{}:\", char::from(letter))),
            Prefix::UNC(server, share) => {
                format!(r"\\?\UNC\{}\{}\", server.display(), share.display()).into()
            }
            _ => return Ok(absolute),
        };
        verbatim.extend(parts);
        Ok(verbatim)
    })
}

/// Windows has no limit on handles that a program could meet.
pub(crate) fn explain(cause: io::Error) -> io::Error {
    cause
}

/// Others may still read, write, rename and remove the file, and no child inherits the handle.
fn open(path: &Path, access: u32, flags: u32) -> io::Result<std::fs::File> {
    OpenOptions::new().access_mode(access).custom_flags(flags).open(path).map_err(mark_passing)
}

/// Gives `WouldBlock` to an error that ends once another program is done with the file.
///
/// Call it straight after the call that failed.
#[expect(unsafe_code, reason = "Win32 reports a file that is being deleted as \"access denied\"")]
fn mark_passing(cause: io::Error) -> io::Error {
    #[link(name = "ntdll", kind = "raw-dylib")]
    unsafe extern "system" {
        // It takes nothing, and reads a value of the calling thread.
        safe fn RtlGetLastNtStatus() -> NTSTATUS;
    }

    let passes = match code_of(&cause) {
        ERROR_ACCESS_DENIED => RtlGetLastNtStatus() == STATUS_DELETE_PENDING,
        ERROR_DELETE_PENDING | ERROR_LOCK_VIOLATION | ERROR_SHARING_VIOLATION => true,
        // Wine says this of a file that Linux removed while it was being opened.
        code => code == ERROR_INVALID_HANDLE,
    };
    if passes { io::Error::new(ErrorKind::WouldBlock, cause) } else { cause }
}

/// Zero if the error is not the system's.
fn code_of(cause: &io::Error) -> u32 {
    cause.raw_os_error().unwrap_or(0).cast_unsigned()
}

fn check(succeeded: BOOL) -> io::Result<()> {
    if succeeded == 0 { Err(io::Error::last_os_error()) } else { Ok(()) }
}

/// The text before the first NUL.
fn from_wide(buffer: &[u16]) -> String {
    String::from_utf16_lossy(buffer.split(|unit| *unit == 0).next().unwrap_or_default())
}

/// The size of a value, as Win32 takes it.
fn size_for_win32<T: ?Sized>(value: &T) -> u32 {
    size_of_val(value).try_into().unwrap_or(u32::MAX)
}
