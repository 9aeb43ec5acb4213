//! The calls that macOS and FreeBSD share.

use std::ffi::{CStr, c_char};
use std::os::fd::BorrowedFd;
use std::path::Path;

use crate::sys::Mount;

/// File systems that only one kernel can have.
///
/// FAT and exFAT are left out: on macOS all their empty files have one
/// inode number, so a file that is still empty cannot be told from another.
const LOCAL: [&str; 6] = ["apfs", "ext2fs", "hfs", "tmpfs", "ufs", "zfs"];

pub(in crate::sys) fn mount(folder: BorrowedFd<'_>, _device: u64, _path: &Path) -> Mount {
    let Ok(found) = rustix::fs::fstatfs(folder) else { return Mount::default() };
    let kind = text_of(&found.f_fstypename);
    Mount {
        is_local: LOCAL.contains(&kind.as_str()),
        is_smb: false,
        keeps_modes: !["exfat", "msdos", "msdosfs"].contains(&kind.as_str()),
        ..Mount::default()
    }
}

/// `None` if there is no such value, or a sandbox hides it.
#[expect(unsafe_code, reason = "rustix has no `sysctlbyname`")]
pub(super) fn sysctl(name: &CStr) -> Option<Vec<u8>> {
    let mut value = vec![0; 64];
    let mut length = value.len();
    // SAFETY: the name ends in NUL, `length` is the size of `value`, and no new value is passed.
    let status = unsafe {
        let value = value.as_mut_ptr().cast();
        libc::sysctlbyname(name.as_ptr(), value, &raw mut length, std::ptr::null_mut(), 0)
    };
    value.truncate(length);
    (status == 0).then_some(value)
}

/// The text before the first NUL.
pub(super) fn text_of(field: &[c_char]) -> String {
    let bytes: Vec<u8> =
        field.iter().flat_map(|it| it.to_ne_bytes()).take_while(|it| *it != 0).collect();
    String::from_utf8_lossy(&bytes).into_owned()
}
