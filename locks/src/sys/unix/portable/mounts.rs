//! What kind of mount a folder is on. A system that does not tell has only remote ones.

use std::ffi::c_char;
use std::os::fd::BorrowedFd;
use std::path::Path;

use crate::sys::Mount;

/// File systems that only one kernel can have.
///
/// FAT and exFAT are left out: on macOS all their empty files have one
/// inode number, so a file that is still empty cannot be told from another.
const LOCAL: [&str; 9] = ["apfs", "ext2fs", "ffs", "hammer2", "hfs", "mfs", "tmpfs", "ufs", "zfs"];
const WITHOUT_MODES: [&str; 3] = ["exfat", "msdos", "msdosfs"];

pub(in crate::sys) fn mount(folder: BorrowedFd<'_>, _device: u64, _path: &Path) -> Mount {
    let Some(kind) = type_name(folder).map(|name| text_of(&name)) else { return Mount::default() };
    Mount {
        is_local: LOCAL.contains(&kind.as_str()),
        keeps_modes: !WITHOUT_MODES.contains(&kind.as_str()),
        ..Mount::default()
    }
}

#[allow(unsafe_code, reason = "rustix leaves the name out of NetBSD's answer")]
fn type_name(folder: BorrowedFd<'_>) -> Option<Vec<c_char>> {
    cfg_select! {
        any(
            target_vendor = "apple",
            target_os = "dragonfly",
            target_os = "freebsd",
            target_os = "openbsd",
        ) => Some(rustix::fs::fstatfs(folder).ok()?.f_fstypename.into()),
        // SAFETY: all zeroes is a valid `statvfs`, and the descriptor is open.
        target_os = "netbsd" => unsafe {
            let mut found: libc::statvfs = std::mem::zeroed();
            let status = libc::fstatvfs(std::os::fd::AsRawFd::as_raw_fd(&folder), &raw mut found);
            (status == 0).then(|| found.f_fstypename.into())
        },
        _ => {
            let _ = folder;
            None
        }
    }
}

/// The text before the first NUL.
pub(super) fn text_of(field: &[c_char]) -> String {
    let bytes: Vec<u8> =
        field.iter().flat_map(|it| it.to_ne_bytes()).take_while(|it| *it != 0).collect();
    String::from_utf8_lossy(&bytes).into_owned()
}
