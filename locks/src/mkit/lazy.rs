//! Opening a repository only when a lock is wanted.

use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

use crate::{Error, Repo};

/// A [`Repo`] that is opened on first use and then kept, for a struct that describes a layout.
///
/// Making one touches no file and cannot fail, so it can precede the repository. Two are
/// equal if their paths are, which lets the struct go on deriving `PartialEq`.
///
/// ```
/// use mkit_locks::LazyRepo;
///
/// # let root = tempfile::tempdir()?;
/// let dir = root.path().join(".mkit");
/// let lazy = LazyRepo::new(&dir, &dir);
/// assert!(lazy.get().is_err());
///
/// std::fs::create_dir(&dir)?;
/// assert!(std::ptr::eq(lazy.get()?, lazy.get()?));
/// assert_eq!(lazy, LazyRepo::new(&dir, &dir));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug, Clone)]
pub struct LazyRepo {
    /// The common dir and the state dir.
    dirs: [PathBuf; 2],
    /// Clones share it, so the repository is opened once for all of them.
    repo: Arc<OnceLock<Repo>>,
}

impl LazyRepo {
    /// Keeps the arguments for [`Repo::from_dirs`].
    pub fn new(common_dir: impl Into<PathBuf>, state_dir: impl Into<PathBuf>) -> Self {
        Self { dirs: [common_dir.into(), state_dir.into()], repo: Arc::default() }
    }

    /// The open repository. After a failure, the next call tries again.
    ///
    /// # Errors
    /// As [`Repo::from_dirs`].
    pub fn get(&self) -> Result<&Repo, Error> {
        if let Some(repo) = self.repo.get() {
            return Ok(repo);
        }
        let [common_dir, state_dir] = &self.dirs;
        let repo = Repo::from_dirs(common_dir, state_dir)?;
        Ok(self.repo.get_or_init(|| repo))
    }
}

impl PartialEq for LazyRepo {
    fn eq(&self, other: &Self) -> bool {
        self.dirs == other.dirs
    }
}

impl Eq for LazyRepo {}
