//! The protocol's seam, on real files.

use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock};
use std::time::{Duration, SystemTime};

use super::disk::{Disk, is_forbidden, is_full};
use super::record::{Kind, MAX_RECORD_BYTES, Record, SentinelView};
use super::witness::{self, identity, nanoseconds};
use crate::error::Error;
use crate::file::folder::{Folder, OpenDir};
use crate::file::lock_file::{LockFile, digest};
use crate::file::part::{
    CLAIM_SUFFIX, EXTRAS_SUFFIX, Extra, OLD_BREAK_INFIX, Part, QUEUE_SUFFIX, companion,
};
use crate::sys::{self, Access, FileKind, Flock, Mode, Mount, Rights, machine, unless_gone};

/// Version 1 writes a new claim within microseconds, unless it is stopped. Then it still has it open.
pub(in crate::file) const OLD_CREATOR_TIME: Duration = Duration::from_secs(2);
/// How many folders may lie between the one that a claim's author opened and the claim's.
const DEEPEST_CHILD: usize = 4;

/// One lock's files, in the directory that its folder's path led to at some moment.
#[derive(Debug, Clone)]
pub(in crate::file) struct Files {
    pub(in crate::file) lock: Arc<LockFile>,
    pub(in crate::file) open: Arc<OpenDir>,
    /// Set if the lock's folder is on another mount than the open directory.
    other_mount: Option<Arc<Mount>>,
    /// The path led to `open` a moment ago, for the lock before this one in a batch.
    pub(in crate::file) is_path_checked: bool,
}

impl Files {
    /// For a take, which checks the path and the mount once it has the sentinel.
    pub(in crate::file) fn last_known(lock: &Arc<LockFile>) -> Self {
        let open = lock.folder.last_known();
        Self { lock: Arc::clone(lock), open, other_mount: None, is_path_checked: false }
    }

    /// For a look that opens no sentinel.
    pub(in crate::file) fn in_dir(lock: Arc<LockFile>, open: Arc<OpenDir>) -> Self {
        let mut files = Self { lock, open, other_mount: None, is_path_checked: false };
        if files.lock.folder.below.is_some()
            && let Ok(found) = files.open.dir.metadata(&files.lock.folder.relative("."))
        {
            files.note_mount_of(found.id.device);
        }
        files
    }

    pub(super) fn note_mount_of(&mut self, device: u64) {
        let below = self.lock.folder.below.as_ref().filter(|_| device != self.open.dir.id().device);
        self.other_mount = below.map(|below| {
            let mount = OpenDir::open(&self.open.path.join(below)).map(|it| it.mount().clone());
            Arc::new(mount.unwrap_or_default())
        });
    }

    pub(in crate::file) fn mount(&self) -> &Mount {
        self.other_mount.as_deref().unwrap_or_else(|| self.open.mount())
    }

    /// The path, from the open directory, of the file or folder with this suffix.
    pub(in crate::file) fn beside(&self, suffix: &str) -> PathBuf {
        self.lock.folder.relative(companion(&self.lock.sentinel, suffix))
    }

    pub(in crate::file) fn relative(&self, part: Part) -> PathBuf {
        match part {
            Part::Sentinel => self.lock.folder.relative(&self.lock.sentinel),
            Part::Claim => self.beside(CLAIM_SUFFIX),
            Part::Extra(extra) => self.beside(EXTRAS_SUFFIX).join(extra.to_string()),
            Part::Ticket(ticket) => self.beside(QUEUE_SUFFIX).join(ticket.to_string()),
            Part::OldBreakFile(nonce) => self.beside(&format!("{OLD_BREAK_INFIX}{nonce}")),
        }
    }

    pub(in crate::file) fn path_of(&self, part: Part) -> PathBuf {
        self.open.path.join(self.relative(part))
    }

    /// What is called so in the folder with this suffix. Other names there are nobody's business.
    pub(in crate::file) fn list<T>(
        &self,
        suffix: &str,
        parse: fn(&str) -> Option<T>,
    ) -> io::Result<Vec<T>> {
        let mut found = Vec::new();
        let mut visit =
            |entry: sys::DirEntry<'_>| found.extend(entry.name.to_str().and_then(parse));
        unless_gone(self.open.dir.list(&self.beside(suffix), &mut visit))?;
        Ok(found)
    }

    pub(in crate::file) fn exists(&self, suffix: &str) -> io::Result<Option<sys::Metadata>> {
        unless_gone(self.open.dir.metadata(&self.beside(suffix)))
    }

    /// Fails only if we certainly may not write the lock's folder.
    pub(in crate::file) fn ensure_writable(&self) -> io::Result<()> {
        let mut folder = self.lock.folder.relative(".");
        while self.open.dir.metadata(&folder).is_err_and(|it| it.kind() == ErrorKind::NotFound) {
            if !folder.pop() || folder.as_os_str().is_empty() {
                return self.open.dir.ensure_writable(".".as_ref());
            }
        }
        self.open.dir.ensure_writable(&folder)
    }

    /// The error for a failed call on `part`, with its cause in plain words.
    pub(in crate::file) fn error(&self, part: Part, cause: io::Error) -> Error {
        let path = self.path_of(part);
        let advice = if is_forbidden(&cause) && self.ensure_writable().is_err() {
            return Error::ReadOnly { path, cause };
        } else if is_forbidden(&cause) && part != Part::Sentinel {
            "it may belong to another user, and in a sticky folder only its owner or root can \
             remove it; either can run `mkit-locks clear`"
        } else if is_full(&cause) && !self.is_local() {
            "a lock on a remote file system needs room for a small file; free some space, \
             or take the lock on the disk itself, where it needs none"
        } else {
            return Error::io(path, cause);
        };
        Error::io(path, io::Error::new(cause.kind(), format!("{cause}: {advice}")))
    }

    /// Gives the claim of an earlier lock in a batch this lock's name too.
    pub(super) fn link_claim_of(&self, earlier: &Self) -> io::Result<()> {
        if !Arc::ptr_eq(&self.open, &earlier.open) || self.other_mount.is_some() {
            return Err(ErrorKind::CrossesDevices.into());
        }
        self.open.dir.link(&earlier.relative(Part::Claim), &self.relative(Part::Claim))
    }

    /// A record that stayed open would keep its name taken, and be read again after its removal.
    fn short_lived(&self, record: sys::File) -> sys::File {
        if self.mount().is_smb {
            record.close_promptly();
        }
        record
    }

    /// Creates a file in a folder that others create and remove all the time.
    fn create_inside(&self, path: &Path, rights: Rights) -> io::Result<sys::File> {
        let (dir, folder) = (&self.open.dir, path.parent().unwrap_or(path));
        let is_there = || dir.metadata(folder).is_ok_and(|found| found.kind == FileKind::Folder);
        for _ in 0..8 {
            // A remote file system is slow to ask, and the folder is rarely there.
            let created = if self.is_local() && is_there() {
                Ok(())
            } else {
                dir.create_folder(folder, Rights::Team)
            };
            match created {
                Err(cause) if cause.kind() == ErrorKind::AlreadyExists => {
                    // Fresh, or a client that remembers a removed folder would never create it.
                    let kind = unless_gone(dir.fresh_metadata(folder))?.map(|found| found.kind);
                    if kind.is_some_and(|kind| kind != FileKind::Folder) {
                        let text = format!("`{}` must be a folder", folder.display());
                        return Err(io::Error::other(text));
                    }
                }
                // SMB says so while a removed folder is still being listed, and 9p if ours goes at once.
                Err(cause) if cause.kind() == ErrorKind::NotFound => {}
                created => created?,
            }
            match unless_gone(dir.create_file(path, rights)) {
                Ok(Some(file)) => return Ok(file),
                Ok(None) => {}
                // Its creator has not yet opened it to us, and may have died first.
                Err(cause) if is_forbidden(&cause) && self.ensure_writable().is_ok() => {
                    let _ = dir.remove_folder(folder);
                }
                Err(cause) => return Err(cause),
            }
        }
        Err(ErrorKind::WouldBlock.into())
    }
}

/// When this machine started, since 1970, by its clock as that is now set.
fn boot_time() -> Option<Duration> {
    let read = || {
        let before = machine::uptime()?;
        let now = SystemTime::UNIX_EPOCH.elapsed().ok()?;
        Some((machine::uptime()?.saturating_sub(before), now.checked_sub(before)?))
    };
    // The reading during which we were kept waiting least.
    [read()?, read()?, read()?].into_iter().min().map(|(_, booted)| booted)
}

impl Disk for Files {
    type File = sys::File;

    fn is_local(&self) -> bool {
        self.mount().is_local
    }

    fn sees_every_lock(&self) -> bool {
        machine::SEES_EVERY_LOCK
    }

    fn create(&self, part: Part, kind: Kind) -> io::Result<Option<sys::File>> {
        // Version 1 breaks a claim by its lock only if it is read-only.
        let rights = if kind == Kind::Local { Rights::ReadOnly } else { Rights::Creator };
        let created = match part {
            Part::Extra(_) | Part::Ticket(_) => self.create_inside(&self.relative(part), rights),
            _ => self.open.dir.create_file(&self.relative(part), rights),
        };
        match created {
            Err(cause) if cause.kind() == ErrorKind::AlreadyExists => Ok(None),
            created => created.map(|file| Some(self.short_lived(file))),
        }
    }

    fn open(&self, part: Part) -> io::Result<Option<sys::File>> {
        if part == Part::Sentinel {
            return self.open_existing_sentinel();
        }
        let opened = self.open.dir.open_file(&self.relative(part), Access::Read);
        unless_gone(opened.map(|file| self.short_lived(file)))
    }

    fn link(&self, from: Part, to: Part) -> io::Result<()> {
        let linked = self.open.dir.link(&self.relative(from), &self.relative(to));
        if linked.is_err() && self.mount().is_smb {
            // The client refuses a name that it saw within the last second, until it is made to ask.
            let _ = self.open.dir.fresh_metadata(&self.relative(to));
        }
        linked
    }

    fn rename(&self, from: Part, to: Part) -> io::Result<()> {
        self.open.dir.rename(&self.relative(from), &self.relative(to))
    }

    fn rename_new(&self, from: Part, to: Part) -> io::Result<()> {
        self.open.dir.rename_new(&self.relative(from), &self.relative(to))
    }

    fn remove(&self, part: Part) -> io::Result<()> {
        unless_gone(self.open.dir.remove_file(&self.relative(part))).map(drop)
    }

    fn leads_to(&self, part: Part, file: &sys::File) -> io::Result<bool> {
        let found = unless_gone(self.open.dir.metadata(&self.relative(part)))?;
        Ok(found.is_some_and(|found| found.id == file.metadata().id)
            && (part != Part::Sentinel
                || self.is_path_checked
                || self.lock.folder.leads_to(&self.open)?))
    }

    fn extras(&self) -> io::Result<Vec<Extra>> {
        // The usual answer, for less than opening costs.
        if self.is_local() && self.exists(EXTRAS_SUFFIX)?.is_none() {
            return Ok(Vec::new());
        }
        let extras = self.list(EXTRAS_SUFFIX, Extra::parse)?;
        if extras.is_empty() {
            self.remove_extras_folder();
        }
        Ok(extras)
    }

    fn remove_extras_folder(&self) -> bool {
        unless_gone(self.open.dir.remove_folder(&self.beside(EXTRAS_SUFFIX))).is_ok()
    }

    fn try_lock(&self, file: &sys::File, mode: Mode) -> io::Result<Flock> {
        file.try_lock(mode)
    }

    fn unlock(&self, file: &sys::File) {
        file.unlock();
    }

    fn read(&self, file: &sys::File) -> io::Result<Record> {
        // On a remote file system, a file that is removed elsewhere vanishes under its reader.
        let bytes = unless_gone(file.read(MAX_RECORD_BYTES))?.unwrap_or_default();
        Ok(Record::parse(&bytes, file.metadata().is_writable))
    }

    fn close(&self, file: sys::File) -> io::Result<()> {
        file.close()
    }

    fn open_witness(&self, record: &Record) -> Option<sys::File> {
        witness::find(record).map(|(file, _)| file)
    }

    fn remove_witness(&self, record: &Record) {
        if let Some((_, path)) = witness::find(record) {
            let _ = std::fs::remove_file(path);
        }
    }

    fn open_beneath(&self, part: Part, record: &Record) -> Option<(Self, sys::File)> {
        let path = record.folder.as_ref().filter(|path| path.is_absolute())?;
        let root = Folder::at(path.clone(), OpenDir::open(path).ok()?);
        // The author may have opened a folder above the claim's. Its last names are then ours too.
        let ours = self.path_of(Part::Sentinel);
        let above = ours.parent()?.ancestors().take(DEEPEST_CHILD + 1);
        above.filter_map(|above| ours.parent()?.strip_prefix(above).ok()).find_map(|below| {
            let folder =
                if below.as_os_str().is_empty() { root.clone() } else { root.child(below) };
            let lock = Arc::new(LockFile { folder, ..LockFile::clone(&self.lock) });
            let disk = Some(Self::in_dir(lock, root.last_known())).filter(Self::is_local)?;
            let file = disk.open(part).ok()??;
            let is_same = Some(identity(disk.mount().volume, &file)) == record.identity
                && disk.read(&file).ok()?.nonce == record.nonce;
            is_same.then_some((disk, file))
        })
    }

    fn view_of(&self, sentinel: &sys::File) -> Option<SentinelView> {
        static BOOT_ID: LazyLock<Option<String>> = LazyLock::new(machine::boot_id);

        let folder = self.mount().inner_path.as_ref()?;
        let below = self.other_mount.is_none().then(|| self.relative(Part::Sentinel));
        // FUSE gives a file a lock for each of its names.
        let path = folder.join(below.unwrap_or_else(|| self.lock.sentinel.clone().into()));
        let sys::Metadata { id, born, len, modified, .. } = *sentinel.metadata();
        let file = format!("{} {} {} {}", BOOT_ID.as_ref()?, id.device, id.inode, path.display());
        // An empty sentinel has never been written.
        let born = born.or((len == 0).then_some(modified)).map(nanoseconds);
        Some(SentinelView { file: digest(&file)[..32].to_owned(), booted: boot_time()?, born })
    }

    fn is_our_system(&self, record: &Record) -> bool {
        // Version 1 named no system, and ran only where every lock is seen.
        record.system.as_ref().map_or(machine::SEES_EVERY_LOCK, |it| it == machine::SYSTEM)
    }

    fn may_be_old_and_unwritten(&self, claim: &sys::File) -> bool {
        let found = claim.metadata();
        let is_new = found.modified.elapsed().is_ok_and(|age| age < OLD_CREATOR_TIME);
        found.is_writable && self.mount().keeps_modes && (is_new || claim.is_open_elsewhere())
    }

    fn was_lost_in_power_cut(&self, claim: &sys::File) -> bool {
        let modified = nanoseconds(claim.metadata().modified);
        // A read-only one may be a live holder's on the server, whose clock need not be ours.
        let is_remote_of_ours =
            || claim.metadata().is_writable && witness::is_left_from_earlier_boot(&self.open.path);
        boot_time().is_some_and(|booted| modified < booted.as_nanos())
            && (self.is_local() || is_remote_of_ours())
    }

    fn is_old_author_alive(&self, record: &Record) -> Option<bool> {
        record.is_old_author_alive()
    }
}
