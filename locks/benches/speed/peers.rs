//! The locks under comparison, behind one call.

use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};

use clap::ValueEnum;
use gix_lock::acquire::Fail;
use mkit_locks::level::Ref;
use mkit_locks::{DEFAULT_TIMEOUT, Error, Folder, LockOrder, Repo, Unlocked, lock_level};
use tokio::runtime::Runtime;

pub(crate) const REF: &str = "refs/heads/main";

#[derive(Debug, LockOrder)]
enum Custom {
    #[level(file = "store.lock")]
    Store,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, ValueEnum)]
pub(crate) enum Peer {
    /// Writing a record as large as ours.
    Gix,
    /// This library, on a ref lock.
    Ours,
    /// On a worktree lock, which also probes for a server.
    OursWorktree,
    OursCustom,
    /// A task on tokio.
    OursAsync,
    /// On the same ref lock as `Ours`.
    Mkit,

    /// `O_EXCL`, a record and `fsync`. It cannot wait.
    Synced,
}

impl Peer {
    pub(crate) fn label(self) -> &'static str {
        match self {
            Self::Ours => "mkit-locks",
            Self::OursWorktree => "mkit-locks, worktree lock with its probe",
            Self::OursCustom => "mkit-locks, custom order",
            Self::OursAsync => "mkit-locks, a task on tokio",
            Self::Mkit => "mkit-core",
            Self::Gix => "gix-lock",
            Self::Synced => "`O_EXCL` with `fsync`",
        }
    }
}

/// One process's way to the lock under test.
pub(crate) struct Target {
    pub(crate) repo: Repo,
    folder: Folder,
    sentinel: String,
    resource: PathBuf,
    pub(crate) record: Vec<u8>,
}

impl Target {
    /// Call it before contention starts: it takes a lock to learn our record.
    pub(crate) fn new(root: &Path) -> Self {
        let repo = Repo::open(root).unwrap();
        let sample = Unlocked::new().into_lock(repo.git_remote("sample")).unwrap();
        let record = fs::read(repo.common_dir().join("git-sample.lock.holder")).unwrap();
        drop(sample);
        Self {
            folder: Folder::open(repo.common_dir()).unwrap(),
            sentinel: sentinel_of(REF),
            resource: repo.common_dir().join("resource"),
            record,
            repo,
        }
    }

    /// Runs `work` under the lock. False if the wait timed out.
    pub(crate) fn with_lock(&self, peer: Peer, work: impl FnOnce()) -> bool {
        let mut locks = Unlocked::new();
        let ours = |outcome: Result<(), Error>| match outcome {
            Err(Error::Busy(_)) => false,
            outcome => outcome.map(|()| true).unwrap(),
        };
        match peer {
            Peer::Ours => ours(locks.lock(self.repo.reference(REF)).map(|_held| work())),
            Peer::OursWorktree => ours(locks.lock(self.repo.worktree()).map(|_held| work())),
            Peer::OursCustom => ours(locks.lock(Store::at(&self.folder)).map(|_held| work())),
            Peer::Mkit => {
                let held =
                    mkit_core::repo_lock::acquire_default(self.repo.common_dir(), &self.sentinel);
                held.map(|_held| work()).is_ok()
            }
            Peer::OursAsync => ours(RUNTIME.with(|it| it.block_on(as_task(&self.repo, work)))),
            Peer::Gix => take_as_gix(&self.resource, &self.record).map(|_held| work()).is_some(),
            Peer::Synced => {
                let mut file = File::create_new(&self.resource).unwrap();
                file.write_all(&self.record).and_then(|()| file.sync_all()).unwrap();
                work();
                drop(file);
                fs::remove_file(&self.resource).is_ok()
            }
        }
    }
}

thread_local! {
    static RUNTIME: Runtime = tokio::runtime::Builder::new_current_thread().build().unwrap();
}

#[lock_level(entry(locks), acquires(Ref))]
async fn as_task(repo: &Repo, work: impl FnOnce()) -> Result<(), Error> {
    locks.lock_async(repo.reference(REF)).await.map(|_held| work())
}

/// `None` if the wait timed out.
pub(crate) fn take_as_gix(resource: &Path, record: &[u8]) -> Option<gix_lock::File> {
    let patience = Fail::AfterDurationWithBackoff(DEFAULT_TIMEOUT);
    #[expect(clippy::default_trait_access, reason = "gix-lock does not export the type")]
    let sharing = Default::default();
    let held = gix_lock::File::acquire_to_update_resource(resource, patience, None, sharing);
    held.ok().map(|mut held| held.write_all(record).map(|()| held).unwrap())
}

pub(crate) fn sentinel_of(name: &str) -> String {
    format!("refs-{}.lock", blake3::hash(name.as_bytes()))
}
