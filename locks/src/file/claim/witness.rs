//! The file on a local disk that the author of a remote claim keeps locked while it lives.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, LazyLock, Mutex, OnceLock};
use std::time::{Duration, Instant, SystemTime};

use super::disk::is_forbidden;
use super::record::{Nonce, Record};
use crate::file::folder::OpenDir;
use crate::file::lock_file::digest;
use crate::sys::{self, Access, Flock, Mode, Rights, machine};

const PREFIX: &str = "mkit-locks-";
/// Making a witness outlast a power cut is slow, so a run of takes shares one. The run is
/// short, since a disk image made during it has a copy that cannot be told from the original.
const REUSE_FOR: Duration = Duration::from_secs(1);
/// A crash can leave a witness that no claim names. Removing one never gives two holders.
const SWEEP_AFTER: Duration = Duration::from_hours(24 * 30);
/// A witness of this length says that no claim names it: it is a waiter's, or a spare.
const UNNAMED_LENGTH: u64 = 1;
/// Well past [`REUSE_FOR`], so that no spare is swept from under its owner.
const SWEEP_UNNAMED_AFTER: Duration = Duration::from_secs(10);
const SWEEP_ONE_IN: u128 = 16;

/// The part of a witness's name that differs after each restart.
static BOOT: LazyLock<String> =
    LazyLock::new(|| digest(&machine::boot_id().unwrap_or_default())[..8].to_owned());

/// A temporary folder on a local disk.
#[derive(Debug)]
struct Shelf {
    path: PathBuf,
    volume: u64,
}

fn shelves() -> &'static [Shelf] {
    static SHELVES: OnceLock<Vec<Shelf>> = OnceLock::new();

    if let Some(known) = SHELVES.get() {
        return known;
    }
    let mut found: Vec<Shelf> = Vec::new();
    for path in machine::temp_folders() {
        match OpenDir::open(&path) {
            Ok(open) if open.mount().is_local && found.iter().all(|it| it.path != open.path) => {
                found.push(Shelf { volume: open.mount().volume, path: open.path });
            }
            // A lack of descriptors passes, and must not be remembered.
            Err(cause) if path.is_dir() && !is_forbidden(&cause) => return &[],
            _ => {}
        }
    }
    SHELVES.get_or_init(|| found)
}

/// Tells a file from every copy of it, even after a restart.
pub(super) fn identity(volume: u64, file: &sys::File) -> String {
    let found = file.metadata();
    format!("{volume:x}:{}:{}", found.id.inode, found.born.map_or(0, nanoseconds))
}

pub(in crate::file) fn nanoseconds(time: SystemTime) -> u128 {
    time.duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default().as_nanos()
}

/// A witness's name on disk. Dropping it removes the file.
#[derive(Debug)]
struct Entry {
    shelf: &'static Shelf,
    name: String,
    identity: String,
    created: Instant,
    pid: u32,
    /// A claim that names it may outlive us.
    is_needed: AtomicBool,
}

impl Drop for Entry {
    fn drop(&mut self) {
        if std::process::id() == self.pid && !self.is_needed.load(Ordering::Relaxed) {
            let _ = std::fs::remove_file(self.shelf.path.join(&self.name));
        }
    }
}

/// A folder's last witness, closed, for its next take.
#[derive(Debug, Default)]
pub(in crate::file) struct SpareWitness(Mutex<Option<Arc<Entry>>>);

#[derive(Debug)]
pub(in crate::file) struct Witness {
    entry: Arc<Entry>,
    pub(in crate::file) file: sys::File,
    folder: Arc<OpenDir>,
    /// Waiters sleep on it, and would miss a release if it were locked again at once.
    may_be_reused: bool,
    is_named: AtomicBool,
}

impl Witness {
    /// `None` if no local disk has room for one.
    pub(super) fn new(folder: &Arc<OpenDir>, is_contended: bool) -> Option<Self> {
        // `try_lock`, here and below: after a `fork`, the mutex's owner may not exist.
        let spare = folder.spare_witness.0.try_lock().ok().and_then(|mut spare| spare.take());
        let reuse = |entry: Arc<Entry>| {
            let file = open_in(entry.shelf, &entry.name, &entry.identity, Access::Write)?;
            let is_taken = matches!(file.try_lock(Mode::Exclusive), Ok(Flock::Taken));
            (is_taken && entry.created.elapsed() < REUSE_FOR).then_some((entry, file))
        };
        let spare =
            spare.filter(|it| !is_contended && it.pid == std::process::id()).and_then(reuse);
        let is_named = spare.is_none() && !is_contended;
        let (entry, file) =
            spare.or_else(|| shelves().iter().find_map(|shelf| create(shelf, &folder.path)))?;
        if is_contended {
            let _ = file.std().set_len(UNNAMED_LENGTH);
        }
        let (folder, is_named) = (Arc::clone(folder), is_named.into());
        Some(Self { entry, file, folder, may_be_reused: !is_contended, is_named })
    }

    /// Keeps it from an early sweep. This must come before any record but a ticket names it.
    pub(super) fn mark_as_named(&self) -> io::Result<()> {
        if !self.is_named.load(Ordering::Relaxed) {
            self.file.std().set_len(0)?;
            self.is_named.store(true, Ordering::Relaxed);
        }
        Ok(())
    }

    pub(super) fn name(&self) -> &str {
        &self.entry.name[PREFIX.len()..]
    }

    pub(super) fn identity(&self) -> &str {
        &self.entry.identity
    }

    /// Leaves the file for whoever must judge a claim that stays behind.
    pub(in crate::file) fn keep(&self) {
        self.entry.is_needed.store(true, Ordering::Relaxed);
    }
}

impl Drop for Witness {
    fn drop(&mut self) {
        // After `keep`, a child may still hold the lock through its copy of the descriptor.
        if std::process::id() == self.entry.pid && !self.entry.is_needed.load(Ordering::Relaxed) {
            self.file.unlock();
            if let (true, Ok(mut spare)) =
                (self.may_be_reused, self.folder.spare_witness.0.try_lock())
            {
                // The program may end without dropping its folder.
                let _ = self.file.std().set_len(UNNAMED_LENGTH);
                *spare = Some(Arc::clone(&self.entry));
            }
        }
    }
}

/// The start of the name of every witness for `folder`, and of those made since this machine started.
fn name_starts(folder: &Path) -> (String, String) {
    let of_folder = format!("{PREFIX}{}-", &digest(&folder.to_string_lossy())[..8]);
    let of_boot = format!("{of_folder}{}-", *BOOT);
    (of_folder, of_boot)
}

fn is_witness_name(name: &str) -> bool {
    let is_hex = |byte: u8| byte.is_ascii_hexdigit() || byte == b'-';
    name.strip_prefix(PREFIX).is_some_and(|rest| rest.len() == 50 && rest.bytes().all(is_hex))
}

fn create(shelf: &'static Shelf, folder: &Path) -> Option<(Arc<Entry>, sys::File)> {
    let (dir, nonce) = (sys::Dir::open(&shelf.path).ok()?, Nonce::fresh().ok()?);
    let name = format!("{}{nonce}", name_starts(folder).1);
    let file = dir.create_file(name.as_ref(), Rights::Creator).ok()?;
    let (identity, pid) = (identity(shelf.volume, &file), std::process::id());
    let entry =
        Entry { shelf, name, identity, created: Instant::now(), pid, is_needed: false.into() };
    if file.try_lock(Mode::Exclusive).ok()? != Flock::Taken {
        return None;
    }
    // If this fails, only recovery after a power cut is lost.
    let _ = file.sync();
    if nonce.0 % SWEEP_ONE_IN == 0 {
        sweep(&dir);
    }
    Some((Arc::new(entry), file))
}

fn witnesses_in(dir: &sys::Dir) -> Vec<String> {
    let mut names = Vec::new();
    let _ = dir.list(".".as_ref(), &mut |entry| {
        names.extend(entry.name.to_str().filter(|name| is_witness_name(name)).map(str::to_owned));
    });
    names
}

fn sweep(dir: &sys::Dir) {
    for name in witnesses_in(dir) {
        // A power cut can undo a change of length.
        let (is_of_this_boot, name) = (name.contains(&format!("-{}-", *BOOT)), Path::new(&name));
        let is_due = || {
            dir.metadata(name).is_ok_and(|found| {
                let is_unnamed = is_of_this_boot && found.len == UNNAMED_LENGTH;
                let longest = if is_unnamed { SWEEP_UNNAMED_AFTER } else { SWEEP_AFTER };
                found.modified.elapsed().is_ok_and(|age| age > longest)
            })
        };
        let is_free = |file: sys::File| matches!(file.try_lock(Mode::Shared), Ok(Flock::Taken));
        // Its owner may have made a claim, and died, since the first look.
        if is_due() && dir.open_file(name, Access::Read).is_ok_and(is_free) && is_due() {
            let _ = dir.remove_file(name);
        }
    }
}

fn open_in(shelf: &Shelf, name: &str, expected: &str, access: Access) -> Option<sys::File> {
    let file = sys::Dir::open(&shelf.path).ok()?.open_file(name.as_ref(), access).ok()?;
    (identity(shelf.volume, &file) == expected).then_some(file)
}

/// The witness that a record names, and its path. A record cannot lead outside our own folders.
pub(super) fn find(record: &Record) -> Option<(sys::File, PathBuf)> {
    let name =
        Some([PREFIX, record.witness.as_ref()?].concat()).filter(|it| is_witness_name(it))?;
    let identity = record.identity.as_ref()?;
    shelves().iter().find_map(|shelf| {
        Some((open_in(shelf, &name, identity, Access::Read)?, shelf.path.join(&name)))
    })
}

/// Whether this machine was using a lock in `folder` when it last went down.
pub(super) fn is_left_from_earlier_boot(folder: &Path) -> bool {
    let (of_folder, of_boot) = name_starts(folder);
    let dirs = shelves().iter().filter_map(|shelf| sys::Dir::open(&shelf.path).ok());
    dirs.flat_map(|dir| witnesses_in(&dir))
        .any(|name| name.starts_with(&of_folder) && !name.starts_with(&of_boot))
}
