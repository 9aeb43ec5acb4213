//! A repository that lasts for one test, and ways to look into it.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use mkit_locks::Repo;
use tempfile::TempDir;

use super::{eventually, succeed};

#[derive(Debug)]
pub(crate) struct Scratch {
    /// The main tree.
    pub(crate) root: PathBuf,
    _home: TempDir,
}

impl Scratch {
    /// A folder with no `.mkit`. Its parent is the test's too.
    pub(crate) fn empty() -> Self {
        let home = tempfile::tempdir().unwrap();
        let root = home.path().canonicalize().unwrap().join("repo");
        fs::create_dir(&root).unwrap();
        // Some tests lock as another user.
        fs::set_permissions(&home, fs::Permissions::from_mode(0o755)).unwrap();
        Self { root, _home: home }
    }

    /// The least that counts as a repository.
    pub(crate) fn new() -> Self {
        let scratch = Self::empty();
        fs::create_dir(scratch.common_dir()).unwrap();
        scratch
    }

    /// Made by the binary at `MKIT_BIN`, with one commit on `main`.
    pub(crate) fn made_by_mkit() -> Self {
        let scratch = Self::empty();
        fs::write(scratch.root.join("a"), "a\n").unwrap();
        for command in ["init", "keygen", "add a", "commit -m one"] {
            succeed(&mut mkit(&scratch.root, command));
        }
        scratch
    }

    pub(crate) fn repo(&self) -> Repo {
        Repo::open(&self.root).unwrap()
    }

    pub(crate) fn common_dir(&self) -> PathBuf {
        self.root.join(".mkit")
    }

    /// A path next to the main tree.
    pub(crate) fn beside(&self, name: impl AsRef<Path>) -> PathBuf {
        self.root.parent().unwrap().join(name)
    }

    /// Lays out a linked tree as mkit does, and returns its root.
    pub(crate) fn link(&self, id: &str) -> PathBuf {
        let state = self.common_dir().join("worktrees").join(id);
        let root = self.beside(format!("tree-{id}"));
        fs::create_dir_all(&state).unwrap();
        fs::create_dir(&root).unwrap();
        fs::write(state.join("commondir"), "../..\n").unwrap();
        fs::write(root.join(".mkit"), format!("mkitdir: {}\n", state.display())).unwrap();
        root
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        remove_witnesses(&self.root);
    }
}

/// The witnesses of those who opened `root` or a folder in it.
pub(crate) fn witnesses_of(root: &Path) -> Vec<PathBuf> {
    let inside = entries_under(root).into_iter().filter(|(_, found)| found.is_dir());
    let start_for = |folder: PathBuf| {
        let digest = blake3::hash(folder.as_os_str().as_encoded_bytes()).to_hex();
        format!("mkit-locks-{}-", &digest[..8])
    };
    let starts: Vec<_> = inside.map(|(path, _)| path).chain([root.into()]).map(start_for).collect();
    let is_ours = |entry: &fs::DirEntry| {
        starts.iter().any(|start| entry.file_name().to_string_lossy().starts_with(start))
    };
    let entries = ["/var/tmp", "/tmp"].into_iter().flat_map(fs::read_dir).flatten().flatten();
    entries.filter(is_ours).map(|entry| entry.path()).collect()
}

/// The library would keep those of killed processes for weeks.
pub(super) fn remove_witnesses(root: &Path) {
    for witness in witnesses_of(root) {
        let _ = fs::remove_file(witness);
    }
}

/// The released binary, to run in a tree of a [`Scratch`]. Spaces separate the arguments.
pub(crate) fn mkit(tree: &Path, arguments: &str) -> Command {
    let binary = std::env::var_os("MKIT_BIN").expect("MKIT_BIN is the path of mkit 0.5.0");
    let mut command = Command::new(binary);
    command.args(arguments.split(' ')).current_dir(tree);
    command.env("HOME", tree.parent().unwrap()).env_remove("XDG_CONFIG_HOME");
    command
}

pub(crate) fn claim_of(sentinel: &Path) -> PathBuf {
    sentinel.with_added_extension("holder")
}

pub(crate) fn queue_of(sentinel: &Path) -> PathBuf {
    sentinel.with_added_extension("queue")
}

/// In the order in which they are served.
pub(crate) fn tickets_of(sentinel: &Path) -> Vec<PathBuf> {
    files_under(&queue_of(sentinel))
}

pub(crate) fn mode_of(path: impl AsRef<Path>) -> u32 {
    fs::symlink_metadata(path).unwrap().permissions().mode() & 0o7777
}

/// Files and folders at any depth, sorted. Those that vanish meanwhile are left out.
fn entries_under(folder: &Path) -> Vec<(PathBuf, fs::Metadata)> {
    let mut entries = Vec::new();
    for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
        let Ok(found) = entry.metadata() else { continue };
        if found.is_dir() {
            entries.extend(entries_under(&entry.path()));
        }
        entries.push((entry.path(), found));
    }
    entries.sort_by(|(one, _), (other, _)| one.cmp(other));
    entries
}

/// Everything but folders, at any depth, sorted.
pub(crate) fn files_under(folder: &Path) -> Vec<PathBuf> {
    let files = entries_under(folder).into_iter().filter(|(_, found)| !found.is_dir());
    files.map(|(path, _)| path).collect()
}

/// What `.mkit` has besides sentinels, pointers and mkit's own folders.
pub(crate) fn leftovers(root: &Path) -> Vec<PathBuf> {
    let is_left = |(path, found): &(PathBuf, fs::Metadata)| {
        let ends_with = |end: &str| path.as_os_str().as_encoded_bytes().ends_with(end.as_bytes());
        if found.is_dir() {
            return ends_with(".queue") || ends_with(".claims");
        }
        let is_sentinel = ends_with(".lock") && found.is_file() && found.len() == 0;
        !is_sentinel && !ends_with("/commondir")
    };
    entries_under(&root.join(".mkit")).into_iter().filter(is_left).map(|(path, _)| path).collect()
}

#[track_caller]
pub(crate) fn assert_only_sentinels_remain(root: &Path) {
    let left = leftovers(root);
    assert!(left.is_empty(), "these were left: {left:?}");
}

/// For a folder that was used through FUSE, which hears of a `close` only some time later. Until
/// then it keeps a removed file under a hidden name, so an empty folder can outlast a release.
#[track_caller]
pub(crate) fn assert_no_other_file_remains(root: &Path) {
    let is_hidden = |path: &PathBuf| path.to_string_lossy().contains(".fuse_hidden");
    eventually("FUSE has closed its files", || !leftovers(root).iter().any(is_hidden));
    let left: Vec<_> = leftovers(root).into_iter().filter(|path| !path.is_dir()).collect();
    assert!(left.is_empty(), "these were left: {left:?}");
}
