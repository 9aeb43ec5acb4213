//! A new repository on the file system under test, and the ways to it.

use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use tempfile::TempDir;

use crate::support::Launch;
use crate::worker::{LOCK, Worker};

/// Half of the 30 s for which an NFS client trusts what it knows of a folder, so no test outwaits a cache.
pub(crate) const PATIENT: Duration = Duration::from_secs(15);
/// Long enough for several tries.
pub(crate) const FUTILE: Duration = Duration::from_millis(150);

/// One way to the repository.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) enum Way {
    /// Its path in the guest, where the tests run.
    Guest(PathBuf),
    /// Its name in the folder that the host shares by 9p.
    Host(PathBuf),
}

impl Way {
    pub(crate) fn worker(&self) -> Worker {
        match self {
            Self::Guest(root) => Worker::start(&Launch::at(root)),
            Self::Host(name) => Worker::start_on_host(name),
        }
    }

    /// A new process that holds [`LOCK`].
    #[track_caller]
    pub(crate) fn holder(&self) -> Worker {
        let worker = self.worker();
        worker.take(PATIENT).unwrap();
        worker
    }

    pub(crate) fn shares_a_machine_with(&self, other: &Self) -> bool {
        std::mem::discriminant(self) == std::mem::discriminant(other)
    }
}

pub(crate) struct Share {
    pub(crate) mounts: [PathBuf; 2],
    /// Both mounts, and then the server's own way if there is a server.
    pub(crate) ways: Vec<Way>,
    /// The repository by a way that caches nothing.
    folder: TempDir,
}

impl Share {
    pub(crate) fn new() -> Self {
        let [first, second, server] = ["first", "second", "server"].map(mount_point);
        let folder = tempfile::tempdir_in(if server.exists() { &server } else { &first }).unwrap();
        fs::create_dir(folder.path().join(".mkit")).unwrap();
        fs::write(folder.path().join("number"), "0").unwrap();
        let name = folder.path().file_name().unwrap();
        let mounts = [first.join(name), second.join(name)];
        let mut ways = mounts.clone().map(Way::Guest).to_vec();
        if server.exists() {
            ways.push(Way::Guest(folder.path().into()));
        } else if first.parent().unwrap().ends_with("9p") {
            ways.push(Way::Host(name.into()));
        }
        Self { mounts, ways, folder }
    }

    pub(crate) fn root(&self) -> &Path {
        self.folder.path()
    }

    /// A new process for each way.
    pub(crate) fn workers(&self) -> Vec<Worker> {
        self.ways.iter().map(Way::worker).collect()
    }

    pub(crate) fn claim(&self) -> String {
        fs::read_to_string(LOCK.claim(self.root())).unwrap()
    }

    pub(crate) fn has_a_waiter(&self) -> bool {
        let queue = fs::read_dir(self.root().join(".mkit/worktree.lock.queue"));
        queue.is_ok_and(|mut tickets| tickets.next().is_some())
    }

    /// Only sentinels are left. A client may remove its files in the background.
    #[track_caller]
    pub(crate) fn assert_tidy(&self) {
        let litter = || -> Vec<OsString> {
            let entries = fs::read_dir(self.root().join(".mkit")).unwrap();
            let names = entries.map(|entry| entry.unwrap().file_name());
            names.filter(|name| name != "worktree.lock" && name != "serve.lock").collect()
        };
        let started = Instant::now();
        while !litter().is_empty() {
            assert!(started.elapsed() < Duration::from_secs(3), "left behind: {:?}", litter());
            std::thread::sleep(Duration::from_millis(20));
        }
    }
}

pub(crate) fn mount_point(name: &str) -> PathBuf {
    Path::new(&std::env::var_os("MOUNTS_FOLDER").expect("`.ci/mounts` runs these tests")).join(name)
}
