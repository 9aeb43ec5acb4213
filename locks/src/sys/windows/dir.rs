//! A directory. Every path is relative to it.
//!
//! It keeps no handle, since that would stop anyone from renaming a folder above it. For
//! the same reason its path stays true for as long as one of its files is open.

use std::fs::OpenOptions;
use std::io::{self, ErrorKind};
use std::os::windows::fs::{MetadataExt, OpenOptionsExt};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use windows_sys::Win32::Foundation::{
    ERROR_INVALID_FUNCTION, ERROR_NOT_SAME_DEVICE, ERROR_NOT_SUPPORTED, GENERIC_READ, GENERIC_WRITE,
};
use windows_sys::Win32::Storage::FileSystem::{
    FILE_ADD_FILE, FILE_ATTRIBUTE_REPARSE_POINT, FILE_FLAG_OPEN_REPARSE_POINT,
    FILE_READ_ATTRIBUTES, FILE_WRITE_ATTRIBUTES,
};

use super::file::{kind_of, metadata_of};
use super::{FOLLOW, File, NO_FOLLOW, code_of, mark_passing, open, removal, volume};
use crate::sys::{Access, DirEntry, FileId, FileKind, Metadata, Mount, Rights, not_a_file};

#[derive(Debug)]
pub(crate) struct Dir {
    /// Canonical, so it starts with `\\?\` and may be of any length.
    path: PathBuf,
}

impl Dir {
    pub(crate) fn open(path: &Path) -> io::Result<Self> {
        let path = super::verbatim(path)?;
        match super::metadata(&path)?.kind {
            FileKind::Folder => Ok(Self { path }),
            _ => Err(ErrorKind::NotADirectory.into()),
        }
    }

    /// Of the folder that our calls reach now. If there is none, it is the id of nothing.
    pub(crate) fn id(&self) -> FileId {
        super::metadata(&self.path).map_or(FileId { device: 0, inode: 0 }, |found| found.id)
    }

    pub(crate) fn mount(&self, _path: &Path) -> Mount {
        volume::mount(&self.path)
    }

    /// Opens a regular file. `WouldBlock` means that another program has yet to let go of it.
    pub(crate) fn open_file(&self, path: &Path, access: Access) -> io::Result<File> {
        let path = self.path.join(path);
        let access = GENERIC_READ | if access == Access::Read { 0 } else { GENERIC_WRITE };
        let file = open(&path, access, NO_FOLLOW)?;
        let found = file.metadata().map_err(mark_passing)?;
        match kind_of(found.file_type()) {
            FileKind::File if found.file_attributes() & FILE_ATTRIBUTE_REPARSE_POINT == 0 => {
                File::new(file)
            }
            // Only the driver of a cloud file has its contents.
            FileKind::File => File::new(open(&path, access, 0)?),
            other => Err(not_a_file(other)),
        }
    }

    /// Fails if the name exists. The file has the rights that its folder hands down.
    pub(crate) fn create_file(&self, path: &Path, _rights: Rights) -> io::Result<File> {
        let mut options = OpenOptions::new();
        options.read(true).write(true).create_new(true).custom_flags(FILE_FLAG_OPEN_REPARSE_POINT);
        match options.open(self.path.join(path)).map_err(mark_passing) {
            // This is how Windows says that a folder has the name.
            Err(cause) if cause.kind() == ErrorKind::PermissionDenied => {
                Err(self.metadata(path).map_or(cause, |_| ErrorKind::AlreadyExists.into()))
            }
            created => File::new(created?),
        }
    }

    pub(crate) fn create_folder(&self, path: &Path, _rights: Rights) -> io::Result<()> {
        let path = self.path.join(path);
        let has_parent = || path.parent().is_some_and(Path::is_dir);
        match std::fs::create_dir(&path).map_err(mark_passing) {
            // Wine creates a folder and then opens it. Linux may remove it in between.
            Err(cause) if cause.kind() == ErrorKind::NotFound && has_parent() => Ok(()),
            created => created,
        }
    }

    /// A folder as a file. Windows cannot lock it.
    pub(crate) fn open_folder(&self, path: &Path) -> io::Result<File> {
        File::new(open(&self.path.join(path), FILE_READ_ATTRIBUTES, FOLLOW)?)
    }

    pub(crate) fn remove_file(&self, path: &Path) -> io::Result<()> {
        removal::remove(&self.path.join(path), &self.path)
    }

    /// Fails unless the folder is empty.
    pub(crate) fn remove_folder(&self, path: &Path) -> io::Result<()> {
        std::fs::remove_dir(self.path.join(path)).map_err(mark_passing)
    }

    /// Gives a file a second name, unless that exists. `Unsupported` means that there are no hard links.
    pub(crate) fn link(&self, from: &Path, to: &Path) -> io::Result<()> {
        const NO_LINKS: [u32; 3] =
            [ERROR_INVALID_FUNCTION, ERROR_NOT_SUPPORTED, ERROR_NOT_SAME_DEVICE];

        match std::fs::hard_link(self.path.join(from), self.path.join(to)).map_err(mark_passing) {
            Err(cause) if NO_LINKS.contains(&code_of(&cause)) => Err(ErrorKind::Unsupported.into()),
            linked => linked,
        }
    }

    /// Replaces `to` if it exists. Not every file system can while `to` is open.
    pub(crate) fn rename(&self, from: &Path, to: &Path) -> io::Result<()> {
        std::fs::rename(self.path.join(from), self.path.join(to)).map_err(mark_passing)
    }

    /// Renames a file, unless `to` exists. For a moment it has both names.
    pub(crate) fn rename_new(&self, from: &Path, to: &Path) -> io::Result<()> {
        // Wine's rename looks and then replaces, so it could replace a file of Linux's. Its link cannot.
        self.link(from, to)?;
        let _ = self.remove_file(from);
        Ok(())
    }

    /// Sets a file's modification time to now, by this machine's clock.
    pub(crate) fn touch(&self, path: &Path) -> io::Result<()> {
        open(&self.path.join(path), FILE_WRITE_ATTRIBUTES, NO_FOLLOW)?
            .set_modified(SystemTime::now())
    }

    /// Of the name itself, even if it is a symlink.
    pub(crate) fn metadata(&self, path: &Path) -> io::Result<Metadata> {
        metadata_of(&open(&self.path.join(path), FILE_READ_ATTRIBUTES, NO_FOLLOW)?)
    }

    /// Windows has no call that is sure to ask the server.
    pub(crate) fn fresh_metadata(&self, path: &Path) -> io::Result<Metadata> {
        self.metadata(path)
    }

    /// Visits each entry but `.` and `..`. `path` itself must not be a symlink, though `path/.` may be.
    pub(crate) fn list(&self, path: &Path, visit: &mut dyn FnMut(DirEntry<'_>)) -> io::Result<()> {
        // No name on Windows ends in a dot.
        let may_be_symlink = path.as_os_str().as_encoded_bytes().ends_with(b".");
        if !may_be_symlink && self.metadata(path)?.kind != FileKind::Folder {
            return Err(ErrorKind::NotADirectory.into());
        }
        for entry in std::fs::read_dir(self.path.join(path)).map_err(mark_passing)? {
            let entry = entry?;
            let name = entry.file_name();
            if !removal::is_removed(&name) {
                visit(DirEntry {
                    name: &name,
                    inode: 0,
                    kind: entry.file_type().ok().map(kind_of),
                });
            }
        }
        Ok(())
    }

    /// Fails only if we certainly may not write the folder.
    pub(crate) fn ensure_writable(&self, path: &Path) -> io::Result<()> {
        use ErrorKind::{PermissionDenied, ReadOnlyFilesystem};

        match open(&self.path.join(path), FILE_ADD_FILE, FOLLOW) {
            Err(cause) if matches!(cause.kind(), PermissionDenied | ReadOnlyFilesystem) => {
                Err(cause)
            }
            _ => Ok(()),
        }
    }
}
