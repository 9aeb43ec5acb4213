//! What kind of volume a folder is on.

#![expect(unsafe_code, reason = "std knows nothing of volumes")]

use std::os::windows::io::AsRawHandle;
use std::path::{Component, Path, Prefix};
use std::ptr::null_mut;

use windows_sys::Win32::Storage::FileSystem::{
    FILE_READ_ATTRIBUTES, GetDriveTypeW, GetVolumeInformationByHandleW,
};
use windows_sys::Win32::System::WindowsProgramming::{DRIVE_FIXED, DRIVE_RAMDISK, DRIVE_REMOVABLE};

use super::{FOLLOW, from_wide, open};
use crate::sys::Mount;

/// File systems that only one kernel can have. A cluster's volume calls itself CSVFS.
///
/// FAT and exFAT are left out: there a file's id changes when it is renamed.
const LOCAL: [&str; 2] = ["NTFS", "ReFS"];

/// `path` is canonical, so a mapped network drive has become a UNC path.
pub(super) fn mount(path: &Path) -> Mount {
    local_volume(path).map_or_else(Mount::default, |volume| Mount {
        is_local: true,
        volume,
        ..Mount::default()
    })
}

/// The serial number, if the volume is local.
fn local_volume(path: &Path) -> Option<u64> {
    let Component::Prefix(prefix) = path.components().next()? else { return None };
    let Prefix::VerbatimDisk(letter) = prefix.kind() else { return None };
    let root = [letter, b':', b'\\', 0].map(u16::from);
    // SAFETY: `root` ends in NUL.
    let drive = unsafe { GetDriveTypeW(root.as_ptr()) };
    if ![DRIVE_FIXED, DRIVE_REMOVABLE, DRIVE_RAMDISK].contains(&drive) {
        return None;
    }
    // Another volume may be mounted on a folder of the drive, so we ask the folder itself.
    let folder = open(path, FILE_READ_ATTRIBUTES, FOLLOW).ok()?;
    let (mut serial, mut kind) = (0, [0; 32]);
    // SAFETY: the handle is open, `kind` has room for 32 units, and the other outputs may be null.
    let status = unsafe {
        let (folder, serial, kind) = (folder.as_raw_handle(), &raw mut serial, kind.as_mut_ptr());
        GetVolumeInformationByHandleW(
            folder,
            null_mut(),
            0,
            serial,
            null_mut(),
            null_mut(),
            kind,
            32,
        )
    };
    (status != 0 && LOCAL.contains(&from_wide(&kind).as_str())).then_some(serial.into())
}
