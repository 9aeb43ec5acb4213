//! Who holds which `flock`, from `/proc/locks`.

use std::collections::{BTreeSet, HashMap};
use std::io::{self, Read};
use std::os::fd::AsFd;
use std::path::Path;
use std::sync::OnceLock;

use super::mounts::{Table, parse_device};
use crate::sys::{Dir, FileId, KernelLock, Mode};

/// The kernel gives the table a page at a time at most, and each piece is of one moment.
const PIECE: usize = 3072;

/// The kernel's table at one moment. It omits holders outside our pid namespace.
#[derive(Debug)]
pub(crate) struct KernelLocks {
    /// The device of each lock, by inode.
    by_inode: HashMap<u64, Vec<(u64, KernelLock)>>,
    mounts: OnceLock<Table>,
}

impl KernelLocks {
    /// It can block for milliseconds.
    pub(crate) fn read() -> Self {
        let mut by_inode: HashMap<_, Vec<_>> = HashMap::new();
        for (device, inode, lock) in read_table().unwrap_or_default() {
            by_inode.entry(inode).or_default().push((device, lock));
        }
        Self { by_inode, mounts: OnceLock::new() }
    }

    /// Lets a listing pass over idle files without a call each.
    pub(crate) fn may_be_locked(&self, inode: u64) -> bool {
        self.by_inode.contains_key(&inode)
    }

    /// The locks on a file, as far as the system tells. It leaves the file as free as it was.
    pub(crate) fn on(&self, dir: &Dir, path: &Path) -> Vec<KernelLock> {
        let Ok(id) = dir.metadata(path).map(|found| found.id) else { return Vec::new() };
        let locks = self.by_inode.get(&id.inode).into_iter().flatten();
        let is_ours = |(device, lock): &&(u64, KernelLock)| {
            *device == id.device || self.is_same_file(dir, id, *device, lock)
        };
        locks.filter(is_ours).map(|(_, lock)| *lock).collect()
    }

    /// The table has the mount's device, which on Btrfs and overlay is not the one in `stat`.
    fn is_same_file(&self, dir: &Dir, id: FileId, listed: u64, lock: &KernelLock) -> bool {
        let row = self.mounts.get_or_init(Table::read).row_of(dir.fd.as_fd(), Path::new(""));
        // Btrfs repeats inode numbers in each subvolume, so there only the holder's descriptors tell.
        row.is_some_and(|row| {
            row.device == listed
                && (row.kind != "btrfs" || lock.pid.is_none_or(|pid| may_have_open(pid, id)))
        })
    }
}

fn may_have_open(pid: u32, id: FileId) -> bool {
    std::fs::read_dir(format!("/proc/{pid}/fd")).map_or(true, |descriptors| {
        let mut files = descriptors.flatten().map(|entry| crate::sys::metadata(&entry.path()));
        files.any(|found| found.is_ok_and(|found| found.id == id))
    })
}

/// Device, inode and lock.
type Line = (u64, u64, KernelLock);

/// A release between two pieces moves the later lines up, and one is skipped. So
/// a long table is read twice, with the seams in different places.
fn read_table() -> io::Result<BTreeSet<Line>> {
    let (mut locks, has_seams) = read_pieces(PIECE)?;
    if has_seams {
        locks.extend(read_pieces(PIECE / 2)?.0);
    }
    Ok(locks)
}

fn read_pieces(first: usize) -> io::Result<(BTreeSet<Line>, bool)> {
    let mut table = std::fs::File::open("/proc/locks")?;
    let mut piece = [0; PIECE];
    let mut length = table.read(&mut piece[..first])?;
    let has_seams = length == first;
    let mut text = Vec::new();
    while length > 0 {
        text.extend_from_slice(&piece[..length]);
        length = table.read(&mut piece)?;
    }
    Ok((String::from_utf8_lossy(&text).lines().filter_map(parse).collect(), has_seams))
}

/// `1: FLOCK  ADVISORY  WRITE 4242 fe:00:1234 0 EOF`. A waiter's line has `->` before `FLOCK`.
fn parse(line: &str) -> Option<Line> {
    let mut fields = line.split_ascii_whitespace();
    fields.nth(1).filter(|kind| *kind == "FLOCK")?;
    let mode = if fields.nth(1)? == "READ" { Mode::Shared } else { Mode::Exclusive };
    let pid = fields.next()?.parse().ok().filter(|pid| *pid > 0);
    let (device, inode) = fields.next()?.rsplit_once(':')?;
    Some((parse_device(device, 16)?, inode.parse().ok()?, KernelLock { pid, mode }))
}
