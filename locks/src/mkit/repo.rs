//! Naming the locks of one mkit repository.

use std::ffi::OsStr;
use std::fmt;
use std::panic::{RefUnwindSafe, UnwindSafe};
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use super::discover::root_above;
use super::layout::{Layout, MKIT_DIR, is_absent};
use super::level::{
    AllWorktrees, GitImportKey, GitRemote, History, Ref, Registry, TransportRefs, Worktree,
};
use super::names;
use super::serve::ServerProbe;
use crate::{Batch, Error, Event, Folder, Lock, Naming};

/// A push holds the transport lock across its writes, and mkit itself waits without limit.
const TRANSPORT_TIMEOUT: Duration = Duration::from_mins(1);
const WORKTREES_DIR: &str = "worktrees";
pub(super) const REFS_DIR: &str = "refs";

type Observer = Arc<dyn Fn(&Event) + Send + Sync>;

/// One worktree of an mkit repository, which names the locks that it can take.
///
/// Its locks follow the path that it was opened by, through any symlink or rename. Clones are cheap.
#[derive(Clone)]
pub struct Repo {
    pub(super) common: Folder,
    state: Folder,
    pub(super) probe: Arc<ServerProbe>,
    cancel: Option<Arc<dyn Fn() -> bool + Send + Sync>>,
    label: Option<Arc<str>>,
    observer: Option<Observer>,
}

// Its callbacks are `Sync`, so they already cope with a panic on another thread.
impl UnwindSafe for Repo {}
impl RefUnwindSafe for Repo {}

impl Repo {
    /// Opens the main or linked worktree whose root, the folder with `.mkit` in it, is `root`.
    ///
    /// # Errors
    /// [`Error::NotARepository`] if there is no `.mkit` or its pointer files are damaged,
    /// [`Error::Io`], or [`Error::Unsupported`].
    pub fn open(root: impl AsRef<Path>) -> Result<Self, Error> {
        let root = root.as_ref();
        let Some(layout) = Layout::of(root)? else {
            return Err(Error::NotARepository {
                path: root.into(),
                reason: "it has no .mkit".into(),
            });
        };
        Self::from_dirs(layout.common_dir, layout.state_dir)
    }

    /// Opens the worktree that contains `folder`.
    ///
    /// On the way up it passes over a `.mkit` folder that holds no repository, such as one with only keys.
    ///
    /// # Errors
    /// As [`open`](Self::open).
    pub fn discover(folder: impl AsRef<Path>) -> Result<Self, Error> {
        let given = folder.as_ref();
        let folder = open_dir(given)?;
        Self::open(root_above(given, folder.path()).ok_or_else(|| Error::NotARepository {
            path: folder.path().into(),
            reason: "neither it nor a folder above it has a repository's .mkit".into(),
        })?)
    }

    /// Opens a worktree from folders that the caller knows. In the main tree they are the same.
    ///
    /// A state dir given as `<common_dir>/worktrees/<id>` need not exist until that
    /// tree's own lock is taken: the other locks are all in the common dir.
    ///
    /// ```
    /// use mkit_locks::{Repo, Unlocked};
    ///
    /// # let common = tempfile::tempdir()?;
    /// let repo = Repo::from_dirs(&common, common.path().join("worktrees/gone"))?;
    /// let mut locks = Unlocked::new();
    /// assert!(locks.lock(repo.reference("refs/heads/main")).is_ok());
    /// assert!(locks.lock(repo.worktree()).is_err());
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    /// [`Error::NotARepository`] if any other folder is missing, [`Error::Io`], or
    /// [`Error::Unsupported`].
    pub fn from_dirs(
        common_dir: impl AsRef<Path>,
        state_dir: impl AsRef<Path>,
    ) -> Result<Self, Error> {
        let (common_dir, state_dir) = (common_dir.as_ref(), state_dir.as_ref());
        let common = open_dir(common_dir)?;
        let state = match state_dir.file_name() {
            _ if state_dir == common_dir => common.clone(),
            Some(id) if state_dir.parent() == Some(&common_dir.join(WORKTREES_DIR)) => {
                tree_dir(&common, id)
            }
            _ => open_dir(state_dir)?,
        };
        let probe = Arc::new(ServerProbe::new(&common));
        Ok(Self { common, state, probe, cancel: None, label: None, observer: None })
    }

    /// Gives every lock named from here on [`Lock::cancel_when`].
    #[must_use]
    pub fn cancel_when(mut self, cancelled: impl Fn() -> bool + Send + Sync + 'static) -> Self {
        self.cancel = Some(Arc::new(cancelled));
        self
    }

    /// Gives every lock named from here on [`Lock::label`].
    #[must_use]
    pub fn label(mut self, label: impl Into<Arc<str>>) -> Self {
        self.label = Some(label.into());
        self
    }

    /// Gives every lock named from here on [`Lock::observer`].
    #[must_use]
    pub fn observer(mut self, observer: impl Fn(&Event) + Send + Sync + 'static) -> Self {
        self.observer = Some(Arc::new(observer));
        self
    }

    /// The folder that all of the repository's trees share.
    #[must_use]
    pub fn common_dir(&self) -> &Path {
        self.common.path()
    }

    /// This tree's own folder.
    #[must_use]
    pub fn state_dir(&self) -> &Path {
        self.state.path()
    }

    /// The lock on the set of worktrees. Taking it warns if a server is up.
    pub fn registry(&self) -> Lock<Registry> {
        self.probed(Registry::at(&self.common))
    }

    /// This tree's lock. Taking it warns if a server is up.
    pub fn worktree(&self) -> Lock<Worktree> {
        let is_linked = self.state_dir().as_os_str() != self.common_dir().as_os_str();
        let id = is_linked.then(|| self.state_dir().file_name()).flatten();
        self.probed(self.tree_lock(&self.state, id))
    }

    /// The main tree's lock, from any tree.
    pub fn main_worktree(&self) -> Lock<Worktree> {
        self.probed(self.tree_lock(&self.common, None))
    }

    /// The lock of the linked tree whose state is in `worktrees/<id>`.
    pub fn linked_worktree(&self, id: impl AsRef<OsStr>) -> Lock<Worktree> {
        let id = id.as_ref();
        match names::check_worktree_id(id) {
            Ok(()) => self.probed(self.tree_lock(&tree_dir(&self.common, id), Some(id))),
            Err(reason) => Lock::invalid(&id.to_string_lossy(), reason),
        }
    }

    /// Every tree's lock: the main tree's, then that of each folder under `worktrees/`.
    ///
    /// This repository's [`registry`](Self::registry) lock must be held. The trees
    /// are listed only when this is taken, so none can be added unseen.
    pub fn all_worktrees(&self) -> Lock<AllWorktrees> {
        let repo = self.clone();
        self.probed(Worktree::all(self.registry(), move || {
            let linked = repo.linked_dirs()?;
            let linked = linked.iter().map(|dir| repo.tree_lock(dir, dir.path().file_name()));
            Ok(linked.chain([repo.tree_lock(&repo.common, None)]).collect())
        }))
    }

    /// The history lock of a branch, such as `main`.
    pub fn history(&self, branch: impl AsRef<str>) -> Lock<History> {
        self.with_options(self.history_lock(branch.as_ref()))
    }

    /// The history locks of several branches, as one batch.
    pub fn histories(&self, branches: impl IntoIterator<Item: AsRef<str>>) -> Lock<Batch<History>> {
        self.with_options(branches.into_iter().map(|it| self.history_lock(it.as_ref())).collect())
    }

    /// The lock of a ref, by its full path, such as `refs/heads/main`.
    pub fn reference(&self, name: impl AsRef<str>) -> Lock<Ref> {
        self.with_options(self.ref_lock(name.as_ref()))
    }

    /// The locks of several refs, as one batch.
    pub fn references(&self, names: impl IntoIterator<Item: AsRef<str>>) -> Lock<Batch<Ref>> {
        self.with_options(names.into_iter().map(|name| self.ref_lock(name.as_ref())).collect())
    }

    /// The git bridge's lock for one remote.
    pub fn git_remote(&self, remote: impl AsRef<str>) -> Lock<GitRemote> {
        let remote = remote.as_ref();
        match names::check_remote(remote) {
            Ok(()) => self.with_options(GitRemote::at(&self.common, remote)),
            Err(reason) => Lock::invalid(remote, reason),
        }
    }

    /// The lock on creating the git bridge's import key.
    pub fn git_import_key(&self) -> Lock<GitImportKey> {
        self.with_options(GitImportKey::at(&self.common))
    }

    /// The file transport's lock for pushes to this repository. It waits 60 s by default.
    pub fn transport_refs(&self) -> Lock<TransportRefs> {
        self.with_options(transport_lock(&self.common.private_child(REFS_DIR), &self.common))
    }

    /// The file transport's lock under any existing folder. Taking it creates `.mkit/refs` there.
    ///
    /// # Errors
    /// [`Error::Io`] if `root` cannot be opened, or [`Error::Unsupported`].
    pub fn transport_refs_at(root: impl AsRef<Path>) -> Result<Lock<TransportRefs>, Error> {
        let root = Folder::open(root)?;
        let refs = root.private_child(Path::new(MKIT_DIR).join(REFS_DIR));
        Ok(transport_lock(&refs, &root.child(MKIT_DIR)))
    }

    pub(super) fn with_options<T, W>(&self, mut lock: Lock<T, W>) -> Lock<T, W> {
        if let Some(cancelled) = self.cancel.clone() {
            lock = lock.cancel_when(move || cancelled());
        }
        if let Some(label) = self.label.clone() {
            lock = lock.label(label);
        }
        if let Some(observer) = self.observer.clone() {
            lock = lock.observer(move |event| observer(event));
        }
        lock
    }

    /// The state dir of each linked tree, as of now.
    pub(super) fn linked_dirs(&self) -> Result<Vec<Folder>, Error> {
        let ids = self.common.child(WORKTREES_DIR).subfolders()?;
        Ok(ids.iter().map(|id| tree_dir(&self.common, id)).collect())
    }

    fn probed<T>(&self, lock: Lock<T>) -> Lock<T> {
        let probe = Arc::clone(&self.probe);
        self.with_options(lock).warn_if(move || probe.warning())
    }

    /// The main tree has no id, and so sorts first.
    fn tree_lock(&self, state: &Folder, id: Option<&OsStr>) -> Lock<Worktree> {
        let naming = Naming::default().ranked(id.unwrap_or_default().as_encoded_bytes());
        let naming = match id {
            Some(id) => naming.within(&self.common).shown_as(linked_lock_name(id)),
            None => naming,
        };
        Worktree::at_with(state, naming)
    }

    fn history_lock(&self, branch: &str) -> Lock<History> {
        match names::check_ref(branch) {
            Ok(()) => History::at(&self.common, &["refs/heads/", branch].concat()),
            Err(reason) => Lock::invalid(branch, reason),
        }
    }

    fn ref_lock(&self, name: &str) -> Lock<Ref> {
        match names::check_ref(name) {
            Ok(()) => Ref::at(&self.common, name),
            Err(reason) => Lock::invalid(name, reason),
        }
    }
}

impl fmt::Debug for Repo {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Repo")
            .field("common_dir", &self.common_dir())
            .field("state_dir", &self.state_dir())
            .finish_non_exhaustive()
    }
}

fn tree_dir(common: &Folder, id: &OsStr) -> Folder {
    common.child(Path::new(WORKTREES_DIR).join(id))
}

pub(super) fn linked_lock_name(id: &OsStr) -> String {
    format!("{WORKTREES_DIR}/{}/worktree.lock", id.display())
}

fn transport_lock(refs: &Folder, common: &Folder) -> Lock<TransportRefs> {
    TransportRefs::at_with(refs, Naming::default().within(common)).timeout(TRANSPORT_TIMEOUT)
}

fn open_dir(path: &Path) -> Result<Folder, Error> {
    Folder::open(path).map_err(|error| match error {
        Error::Io { path, cause } if is_absent(&cause) => {
            Error::NotARepository { path, reason: cause.to_string() }
        }
        other => other,
    })
}
