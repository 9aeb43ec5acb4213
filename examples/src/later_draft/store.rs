//! Which folder each lock is in.

use std::path::Path;

use mkit_locks::{Error, Folder, Lock, Naming, TryOnly};

use super::order::{
    AllWorktrees, Format, GitImportKey, GitRemote, History, Ref, Registry, Stripe, Transport,
    Worktree,
};

/// A repository, by its common dir.
#[derive(Debug, Clone)]
pub struct Store {
    common: Folder,
    refs: Folder,
}

impl Store {
    /// Opens the `.mkit` of a main tree.
    pub fn open(common_dir: impl AsRef<Path>) -> Result<Self, Error> {
        let common = Folder::open(common_dir)?;
        Ok(Self { refs: common.private_child("refs"), common })
    }

    /// The lock on the set of trees.
    pub fn registry(&self) -> Lock<Registry> {
        Registry::at(&self.common)
    }

    /// The main tree's lock. It has no rank, and so comes before the linked trees'.
    pub fn main_tree(&self) -> Lock<Worktree> {
        Worktree::at_with(&self.common, Naming::default().ranked(b""))
    }

    /// Every tree's lock, listed once the registry is held.
    pub fn all_trees(&self) -> Lock<AllWorktrees> {
        let store = self.clone();
        Worktree::all(self.registry(), move || {
            let trees = store.common.child("worktrees");
            let linked = trees.subfolders()?.into_iter().map(|id| {
                let naming = Naming::default().within(&store.common).ranked(id.as_encoded_bytes());
                Worktree::at_with(&trees.child(id), naming)
            });
            Ok(linked.chain([store.main_tree()]).collect())
        })
    }

    /// The history lock of a branch, by its full ref name.
    pub fn history(&self, name: &str) -> Lock<History> {
        History::at(&self.common, name)
    }

    /// A ref's lock, by its full name.
    pub fn reference(&self, name: &str) -> Lock<Ref> {
        Ref::at(&self.common, name)
    }

    /// The git bridge's lock for one remote.
    pub fn git_remote(&self, name: &str) -> Lock<GitRemote> {
        GitRemote::at(&self.common, name)
    }

    /// The lock on the git bridge's import key.
    pub fn git_import_key(&self) -> Lock<GitImportKey> {
        GitImportKey::at(&self.common)
    }

    /// The lock on all of the transport's refs.
    pub fn transport(&self) -> Lock<Transport> {
        Transport::at_with(&self.refs, Naming::default().within(&self.common))
    }

    /// The lock of the stripe that a ref falls in.
    pub fn stripe(&self, name: &str) -> Lock<Stripe> {
        Stripe::at_with(&self.refs, name, Naming::default().within(&self.common))
    }

    /// The lock on the `format` file. It needs `.shared()` or `.try_once()`.
    pub fn format(&self) -> Lock<Format, TryOnly> {
        Format::at(&self.common)
    }
}
