//! A folder of lock files, and the directory that its path leads to now.

use std::ffi::OsString;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock, PoisonError, RwLock};

use super::claim::witness::SpareWitness;
use crate::error::Error;
use crate::sys::{self, FileKind, Mount, unless_gone};

/// A folder that holds lock files. Clones share its one descriptor.
///
/// Locks follow the path, as the caller's own files do: if another folder takes this one's
/// place, or a symlink on the way is repointed, the next lock is taken in the new folder.
/// A relative path is made absolute when the folder is opened.
#[derive(Debug, Clone)]
pub struct Folder {
    root: Arc<Root>,
    /// The way from the root to this folder, so that a thousand trees need no descriptor each.
    pub(super) below: Option<Arc<Path>>,
    /// Created on first use, and closed to those who may not write its parent.
    pub(super) is_private: bool,
    path: Arc<Path>,
}

#[derive(Debug)]
struct Root {
    /// Absolute, with its symlinks unresolved.
    given: PathBuf,
    current: RwLock<Arc<OpenDir>>,
}

/// The directory that a root's path led to at some moment.
#[derive(Debug)]
pub(super) struct OpenDir {
    pub(super) dir: sys::Dir,
    /// Canonical.
    pub(super) path: PathBuf,
    mount: OnceLock<Mount>,
    pub(super) spare_witness: SpareWitness,
}

impl OpenDir {
    pub(super) fn open(path: &Path) -> io::Result<Self> {
        let dir = sys::Dir::open(path)?;
        let (mount, spare_witness) = Default::default();
        Ok(Self { dir, path: sys::canonicalize(path)?, mount, spare_witness })
    }

    pub(super) fn mount(&self) -> &Mount {
        self.mount.get_or_init(|| self.dir.mount(&self.path))
    }
}

impl Folder {
    /// Opens an existing folder.
    ///
    /// # Errors
    /// [`Error::Io`] if it cannot be opened; [`Error::Unsupported`] on a system without file locks.
    pub fn open(path: impl AsRef<Path>) -> Result<Self, Error> {
        let path = path.as_ref();
        let failed = |cause: io::Error| match cause.kind() {
            ErrorKind::Unsupported => Error::Unsupported,
            _ => Error::io(path, cause),
        };
        let open = OpenDir::open(path).map_err(failed)?;
        Ok(Self::at(std::path::absolute(path).map_err(failed)?, open))
    }

    pub(super) fn at(given: PathBuf, open: OpenDir) -> Self {
        let path = open.path.as_path().into();
        let root = Root { given, current: RwLock::new(Arc::new(open)) };
        Self { root: Arc::new(root), below: None, is_private: false, path }
    }

    /// The folder's canonical path when it was opened.
    #[must_use]
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// A folder inside this one. It needs no descriptor, and need not exist until it is used.
    #[must_use]
    pub fn child(&self, name: impl AsRef<Path>) -> Self {
        Self {
            root: Arc::clone(&self.root),
            below: Some(self.relative(name.as_ref()).into()),
            is_private: false,
            path: self.path.join(&name).into(),
        }
    }

    /// As [`child`](Self::child), but the first lock in it creates it, for those who may write its parent.
    #[must_use]
    pub fn private_child(&self, name: impl AsRef<Path>) -> Self {
        Self { is_private: true, ..self.child(name) }
    }

    /// The names of the folders in this one, and of symlinks to folders. There are none if it is absent.
    ///
    /// # Errors
    /// [`Error::Io`] if it cannot be listed.
    pub fn subfolders(&self) -> Result<Vec<OsString>, Error> {
        let mut names = Vec::new();
        let list = |open: Arc<OpenDir>| {
            open.dir.list(&self.relative("."), &mut |entry| {
                let is_folder = match entry.kind {
                    None | Some(FileKind::Symlink) => {
                        open.path.join(self.relative(entry.name)).is_dir()
                    }
                    Some(kind) => kind == FileKind::Folder,
                };
                names.extend(is_folder.then(|| entry.name.to_owned()));
            })
        };
        unless_gone(self.follow().and_then(list)).map_err(|cause| Error::io(self.path(), cause))?;
        Ok(names)
    }

    /// The path of `name` from the open directory.
    pub(super) fn relative(&self, name: impl AsRef<Path> + Into<PathBuf>) -> PathBuf {
        match &self.below {
            Some(below) => below.join(name),
            None => name.into(),
        }
    }

    /// The directory that the path led to when it was last followed.
    pub(super) fn last_known(&self) -> Arc<OpenDir> {
        Arc::clone(&self.root.current.read().unwrap_or_else(PoisonError::into_inner))
    }

    pub(super) fn leads_to(&self, open: &OpenDir) -> io::Result<bool> {
        let found = unless_gone(sys::metadata(&self.root.given))?;
        Ok(found.is_some_and(|found| found.id == open.dir.id()))
    }

    /// NFS remembers for up to a minute that a name is absent, unless it sees the folder change.
    pub(super) fn refresh_names(&self, open: &OpenDir) {
        if !open.mount().is_local {
            let _ = open.dir.fresh_metadata(&self.relative("."));
        }
    }

    /// The directory that the path leads to now.
    pub(super) fn follow(&self) -> io::Result<Arc<OpenDir>> {
        let open = self.last_known();
        if self.leads_to(&open)? { Ok(open) } else { self.reopen() }
    }

    pub(super) fn reopen(&self) -> io::Result<Arc<OpenDir>> {
        let open = Arc::new(OpenDir::open(&self.root.given)?);
        *self.root.current.write().unwrap_or_else(PoisonError::into_inner) = Arc::clone(&open);
        Ok(open)
    }
}
