//! A repository for one test, in the folder that `MKIT_LOCKS_SCRATCH` names or else a temporary one.

use std::fs::{self, File};
use std::hash::{BuildHasher, RandomState};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use mkit_locks::{Error, Folder, LockStatus};

use crate::actor::{self, Actor, System};
use crate::orders::{self, Held, LONG};

pub(crate) struct Scratch {
    pub(crate) root: PathBuf,
}

impl Scratch {
    /// Every test starts with this. In a child process it plays the actor, and never returns.
    pub(crate) fn new() -> Self {
        mkit_locks::set_observer(|_| {});
        actor::play_if_asked();
        let name = format!("mkit-locks-{:x}", RandomState::new().hash_one(std::process::id()));
        let parent = std::env::var_os("MKIT_LOCKS_SCRATCH");
        let root = parent.map_or_else(std::env::temp_dir, PathBuf::from).join(name);
        fs::create_dir_all(root.join(".mkit")).unwrap();
        Self { root }
    }

    pub(crate) fn take(&self, lock: &str, timeout: Duration) -> Result<Held, Error> {
        orders::take(&self.root, lock, timeout)
    }

    pub(crate) fn actor(&self) -> Actor {
        Actor::start(System::This, &self.root)
    }

    /// Another process, which holds `lock`.
    pub(crate) fn holder(&self, lock: &str) -> Actor {
        self.actor().holding(lock)
    }

    /// Another process, once it is in the queue for the index.
    pub(crate) fn waiter(&self, lock: &str) -> Actor {
        self.enqueue(self.actor(), lock)
    }

    pub(crate) fn enqueue(&self, mut actor: Actor, lock: &str) -> Actor {
        let before = self.waiters();
        actor.ask_for(lock, LONG);
        eventually("the waiter is in the queue", || self.waiters() > before);
        actor
    }

    pub(crate) fn folder(&self) -> Folder {
        Folder::open(&self.root).unwrap()
    }

    pub(crate) fn status(&self) -> Vec<LockStatus> {
        self.folder().status().unwrap()
    }

    pub(crate) fn waiters(&self) -> usize {
        self.status().iter().map(|status| status.waiters.len()).max().unwrap_or(0)
    }

    /// The index's sentinel, opened as a program without this library would.
    pub(crate) fn sentinel(&self) -> File {
        let mut options = File::options();
        options.read(true).write(true).create(true).open(self.root.join("index.lock")).unwrap()
    }

    pub(crate) fn claim(&self) -> PathBuf {
        self.root.join("index.lock.holder")
    }

    /// Waits until no claim, ticket or other passing file is left.
    #[track_caller]
    pub(crate) fn assert_only_sentinels_remain(&self) {
        let is_leftover = |path: &PathBuf| {
            !path.ends_with(".mkit") && path.extension().is_none_or(|it| it != "lock")
        };
        let leftovers = || entries(&self.root).filter(is_leftover).collect::<Vec<_>>();
        assert!(comes_true(|| leftovers().is_empty()), "left behind: {:?}", leftovers());
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        let _ = fs::remove_dir_all(&self.root);
    }
}

fn entries(folder: &Path) -> impl Iterator<Item = PathBuf> {
    fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path())
}

#[track_caller]
pub(crate) fn eventually(what: &str, condition: impl FnMut() -> bool) {
    assert!(comes_true(condition), "it never came true that {what}");
}

fn comes_true(mut condition: impl FnMut() -> bool) -> bool {
    let started = Instant::now();
    while !condition() {
        if started.elapsed() > LONG / 2 {
            return false;
        }
        std::thread::sleep(Duration::from_millis(2));
    }
    true
}
