//! What kind of mount a folder is on. `statfs` alone will not do: 9p repeats its server's answer.

use std::os::fd::BorrowedFd;
use std::path::{Path, PathBuf};

use rustix::fs::{AtFlags, StatxFlags, major, makedev};

use crate::sys::Mount;
use crate::sys::machine::path_from_bytes;

/// File systems that only one kernel can have.
const LOCAL: [&str; 19] = [
    "bcachefs", "btrfs", "exfat", "ext2", "ext3", "ext4", "f2fs", "hfsplus", "jfs", "msdos",
    "nilfs2", "ntfs3", "overlay", "ramfs", "rootfs", "tmpfs", "vfat", "xfs", "zfs",
];
const WITHOUT_MODES: [&str; 3] = ["exfat", "msdos", "vfat"];
const SMB: [&str; 2] = ["cifs", "smb3"];
/// The `f_type` of ext2 to ext4, XFS, F2FS, Btrfs, bcachefs, ZFS, tmpfs and overlay.
const LOCAL_MAGIC: [u32; 8] = [
    0xef53,
    0x5846_5342,
    0xf2f5_2010,
    0x9123_683e,
    0xca45_1a4e,
    0x2fc1_2fc1,
    0x0102_1994,
    0x794c_7630,
];

#[allow(clippy::cast_possible_truncation, clippy::cast_sign_loss, reason = "a magic is 32 bits")]
pub(in crate::sys) fn mount(folder: BorrowedFd<'_>, device: u64, path: &Path) -> Mount {
    let id = rustix::fs::fstatvfs(folder).map_or(0, |found| found.f_fsid);
    // XFS repeats its device number, which a restart can change.
    let volume = if id == device { 0 } else { id };
    let disk = Mount { is_local: true, keeps_modes: true, volume, ..Mount::default() };
    let has_local_magic =
        rustix::fs::fstatfs(folder).is_ok_and(|it| LOCAL_MAGIC.contains(&(it.f_type as u32)));
    // Only a block device has a major number, and no server answers for one.
    if has_local_magic && major(device) != 0 {
        return disk;
    }
    let table = Table::read();
    let Some(row) = table.row_of(folder, path) else {
        // A chroot may have no `/proc`, or no row for its own mount. 9p never tells a time of birth.
        let found = rustix::fs::statx(folder, "", AtFlags::EMPTY_PATH, StatxFlags::BTIME);
        let has_birth = found.is_ok_and(|found| found.stx_mask & StatxFlags::BTIME.bits() != 0);
        return Mount { is_local: has_local_magic && has_birth, ..disk };
    };
    let beneath = (row.kind == "ecryptfs").then(|| table.row_at(&row.source, Some(row))).flatten();
    Mount {
        is_local: LOCAL.contains(&beneath.unwrap_or(row).kind.as_str()),
        keeps_modes: !WITHOUT_MODES.contains(&row.kind.as_str()),
        is_smb: SMB.contains(&row.kind.as_str()),
        volume,
        inner_path: path.strip_prefix(&row.point).ok().map(|below| row.root.join(below)),
    }
}

/// `/proc/self/mountinfo`.
#[derive(Debug)]
pub(super) struct Table(Vec<Row>);

#[derive(Debug, PartialEq, Eq)]
pub(super) struct Row {
    id: u64,
    pub(super) device: u64,
    root: PathBuf,
    point: PathBuf,
    pub(super) kind: String,
    source: PathBuf,
}

impl Table {
    pub(super) fn read() -> Self {
        let text = std::fs::read("/proc/self/mountinfo").unwrap_or_default();
        Self(text.split(|byte| *byte == b'\n').filter_map(Row::parse).collect())
    }

    /// `path` is the folder's canonical path. It serves before Linux 5.8, which gives no mount id.
    pub(super) fn row_of(&self, folder: BorrowedFd<'_>, path: &Path) -> Option<&Row> {
        match rustix::fs::statx(folder, "", AtFlags::EMPTY_PATH, StatxFlags::MNT_ID) {
            Ok(found) if found.stx_mask & StatxFlags::MNT_ID.bits() != 0 => {
                self.0.iter().find(|row| row.id == found.stx_mnt_id)
            }
            _ => self.row_at(path, None),
        }
    }

    fn row_at(&self, path: &Path, except: Option<&Row>) -> Option<&Row> {
        let rows = self.0.iter().filter(|row| path.starts_with(&row.point) && Some(*row) != except);
        rows.max_by_key(|row| row.point.as_os_str().len())
    }
}

impl Row {
    /// `36 35 98:0 /root /point rw,noatime master:1 - ext4 /dev/sda1 rw`
    fn parse(line: &[u8]) -> Option<Self> {
        let mut fields = line.split(|byte| *byte == b' ');
        let text = |field| std::str::from_utf8(field).ok();
        let id = text(fields.next()?)?.parse().ok()?;
        let device = parse_device(text(fields.nth(1)?)?, 10)?;
        let (root, point) = (unescape(fields.next()?), unescape(fields.next()?));
        fields.find(|field| *field == b"-")?;
        let (kind, source) = (text(fields.next()?)?.to_owned(), unescape(fields.next()?));
        Some(Self { id, device, root, point, kind, source })
    }
}

/// The kernel writes a space, a tab, a newline and a backslash as three octal digits.
fn unescape(field: &[u8]) -> PathBuf {
    let mut pieces = field.split(|byte| *byte == b'\\');
    let mut bytes = pieces.next().unwrap_or_default().to_vec();
    for (digits, rest) in pieces.filter_map(|piece| piece.split_at_checked(3)) {
        bytes.push(digits.iter().fold(0, |byte, digit| byte << 3 | digit & 7));
        bytes.extend_from_slice(rest);
    }
    path_from_bytes(&bytes)
}

pub(super) fn parse_device(text: &str, radix: u32) -> Option<u64> {
    let (major, minor) = text.split_once(':')?;
    Some(makedev(u32::from_str_radix(major, radix).ok()?, u32::from_str_radix(minor, radix).ok()?))
}
