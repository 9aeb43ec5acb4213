//! Removing a file that others have open.

#![expect(unsafe_code, reason = "std does not say whether a deleted file's name is free")]

use std::ffi::OsStr;
use std::io;
use std::mem::offset_of;
use std::os::windows::ffi::OsStrExt;
use std::os::windows::io::AsRawHandle;
use std::path::Path;

use windows_sys::Win32::Storage::FileSystem::{
    DELETE, FILE_DISPOSITION_FLAG_DELETE, FILE_DISPOSITION_FLAG_IGNORE_READONLY_ATTRIBUTE,
    FILE_DISPOSITION_FLAG_POSIX_SEMANTICS, FILE_DISPOSITION_INFO_EX, FILE_FLAG_DELETE_ON_CLOSE,
    FILE_FLAG_OPEN_REPARSE_POINT, FILE_READ_ATTRIBUTES, FILE_RENAME_INFO, FILE_WRITE_ATTRIBUTES,
    FileDispositionInfoEx, FileRenameInfo, SetFileInformationByHandle,
};

use super::{check, machine, mark_passing, open, size_for_win32};

/// Starts the name of a file that was removed, and goes when its last handle is closed.
const REMOVED: &str = ".removed-";

pub(super) fn is_removed(name: &OsStr) -> bool {
    name.as_encoded_bytes().starts_with(REMOVED.as_bytes())
}

/// Frees the name at once, even if the file is open. It may wait in `top` to be closed.
pub(super) fn remove(path: &Path, top: &Path) -> io::Result<()> {
    let file = open(path, DELETE | FILE_READ_ATTRIBUTES, FILE_FLAG_OPEN_REPARSE_POINT)?;
    let how = FILE_DISPOSITION_INFO_EX {
        Flags: FILE_DISPOSITION_FLAG_DELETE
            | FILE_DISPOSITION_FLAG_POSIX_SEMANTICS
            | FILE_DISPOSITION_FLAG_IGNORE_READONLY_ATTRIBUTE,
    };
    let (handle, size) = (file.as_raw_handle(), size_for_win32(&how));
    // SAFETY: the handle is open, and the buffer has the type and size for this class.
    let status = unsafe {
        SetFileInformationByHandle(handle, FileDispositionInfoEx, (&raw const how).cast(), size)
    };
    if status != 0 {
        return Ok(());
    }
    move_aside(path, top, &file.metadata().map_err(mark_passing)?)
}

/// On FAT, on file servers and under wine, a deleted file keeps its name while anyone has it open.
fn move_aside(path: &Path, top: &Path, found: &std::fs::Metadata) -> io::Result<()> {
    let mut permissions = found.permissions();
    if permissions.readonly() {
        #[expect(clippy::permissions_set_readonly_false, reason = "it is one attribute here")]
        permissions.set_readonly(false);
        open(path, FILE_WRITE_ATTRIBUTES, FILE_FLAG_OPEN_REPARSE_POINT)?
            .set_permissions(permissions)?;
    }
    let aside = format!("{REMOVED}{:032x}", machine::random()?);
    // The flag deletes the file even if we are killed before the end.
    let file = open(path, DELETE, FILE_FLAG_OPEN_REPARSE_POINT | FILE_FLAG_DELETE_ON_CLOSE)?;
    // In its own folder it would keep that from being removed. If both fail, the name is freed later.
    let _ = rename_open_file(&file, &top.join(&aside))
        .or_else(|_| rename_open_file(&file, &path.with_file_name(&aside)));
    Ok(())
}

fn rename_open_file(file: &std::fs::File, to: &Path) -> io::Result<()> {
    let name: Vec<u16> = to.as_os_str().encode_wide().collect();
    // The name runs on past the end of the first element. Its zeroes forbid replacing.
    let extra = size_of_val(&*name).div_ceil(size_of::<FILE_RENAME_INFO>());
    let mut buffer = vec![FILE_RENAME_INFO::default(); 2 + extra];
    buffer[0].FileNameLength = size_for_win32(&*name);
    let size = size_for_win32(&*buffer);
    let start = buffer.as_mut_ptr();
    // SAFETY: the handle is open, and the buffer has room for the name and the NUL after it.
    let status = unsafe {
        let place = start.byte_add(offset_of!(FILE_RENAME_INFO, FileName)).cast::<u16>();
        place.copy_from_nonoverlapping(name.as_ptr(), name.len());
        place.add(name.len()).write(0);
        SetFileInformationByHandle(file.as_raw_handle(), FileRenameInfo, start.cast(), size)
    };
    check(status)
}
