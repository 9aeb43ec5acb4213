//! Opening a lock's sentinel, and creating it the first time.

use std::io::{self, ErrorKind};
use std::path::PathBuf;

use super::disk::is_forbidden;
use super::files::Files;
use crate::file::part::Part;
use crate::sys::{self, Access, Rights, unless_gone};

impl Files {
    /// The sentinel, if it exists.
    pub(super) fn open_existing_sentinel(&self) -> io::Result<Option<sys::File>> {
        let open = |access| self.open.dir.open_file(&self.relative(Part::Sentinel), access);
        // SMB shares only handles that can read, and closing a shared one unlocks it for all.
        let is_unshared = self.mount().is_smb && !self.lock.must_exist;
        // NFS wants write access for an exclusive lock. Elsewhere another user's file will do.
        unless_gone(if self.lock.must_exist && self.mount().is_local {
            open(Access::Read)
        } else {
            open(if is_unshared { Access::WriteOnly } else { Access::Write })
                .or_else(|cause| if is_forbidden(&cause) { open(Access::Read) } else { Err(cause) })
        })
    }

    /// Opens the sentinel in the directory that we know, or else as [`Self::follow_to_sentinel`] does.
    pub(in crate::file) fn open_sentinel(&mut self) -> io::Result<sys::File> {
        let Ok(Some(sentinel)) = self.open_existing_sentinel() else {
            return self.follow_to_sentinel();
        };
        self.note_mount_of(sentinel.metadata().id.device);
        Ok(sentinel)
    }

    /// Opens or creates the sentinel in the directory that the folder's path leads to now.
    pub(in crate::file) fn follow_to_sentinel(&mut self) -> io::Result<sys::File> {
        let folder = self.lock.folder.clone();
        let mut open_in = |open| {
            self.open = open;
            self.open_or_create_sentinel()
        };
        let mut sentinel = unless_gone(folder.follow().and_then(&mut open_in))?;
        if sentinel.is_none() {
            // A new folder on a server can have the old one's number.
            sentinel = unless_gone(folder.reopen().and_then(open_in))?;
        }
        let sentinel = sentinel.ok_or_else(|| self.missing())?;
        self.note_mount_of(sentinel.metadata().id.device);
        Ok(sentinel)
    }

    fn missing(&self) -> io::Error {
        let has_folder = self.lock.must_exist && self.lock.folder.path().is_dir();
        let reason = if has_folder {
            "it does not exist, and locking never creates it"
        } else {
            "its folder does not exist"
        };
        io::Error::new(ErrorKind::NotFound, reason)
    }

    fn open_or_create_sentinel(&self) -> io::Result<sys::File> {
        let is_private = self.lock.folder.is_private;
        if let Some(sentinel) = self.open_existing_sentinel()? {
            return Ok(sentinel);
        } else if self.lock.must_exist {
            return Err(ErrorKind::NotFound.into());
        } else if is_private {
            self.create_private_folder()?;
        }
        let rights = if is_private { Rights::PrivateTeam } else { Rights::Team };
        match self.open.dir.create_file(&self.relative(Part::Sentinel), rights) {
            Err(cause) if cause.kind() == ErrorKind::AlreadyExists => {
                self.open_existing_sentinel()?.ok_or_else(|| ErrorKind::WouldBlock.into())
            }
            created => created,
        }
    }

    /// Creates the missing folders between the open directory and the lock's.
    fn create_private_folder(&self) -> io::Result<()> {
        let Some(below) = &self.lock.folder.below else { return Ok(()) };
        let mut path = PathBuf::new();
        for name in below.iter() {
            path.push(name);
            let rights = if path == **below { Rights::PrivateTeam } else { Rights::Team };
            match self.open.dir.create_folder(&path, rights) {
                Err(cause) if cause.kind() != ErrorKind::AlreadyExists => return Err(cause),
                _ => {}
            }
        }
        Ok(())
    }
}
