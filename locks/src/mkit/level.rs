//! mkit's lock levels.
//!
//! ```text
//! Registry < Worktree < History < Ref
//!      GitRemote < GitImportKey < Ref
//! TransportRefs
//! ```
//!
//! Any level may be skipped. Levels that no chain joins never nest.

use crate::LockOrder;

/// The order of section 4 of mkit's concurrency spec.
#[derive(Debug, LockOrder)]
#[lock_order(crate = crate)]
pub enum Mkit {
    /// Guards the set of worktrees.
    #[level(file = "worktrees.lock")]
    Registry,
    /// Guards one tree's index, files and `HEAD`.
    ///
    /// Only [`Repo::all_worktrees`](crate::Repo::all_worktrees) proves [`AllWorktrees`]; a batch of trees does not.
    #[level(file = "worktree.lock", after(Registry), all(name = AllWorktrees, under = Registry))]
    Worktree,
    /// Guards one branch's first-parent history.
    #[level(file = "refs-history-<digest>.lock", after(Worktree))]
    History,
    /// Guards the git bridge's state for one remote.
    #[level(file = "git-<name>.lock")]
    GitRemote,
    /// Guards the creation of the git bridge's import key.
    #[level(file = "git-import-key.lock", after(GitRemote))]
    GitImportKey,
    /// Guards every write to one ref.
    #[level(file = "refs-<digest>.lock", after(History, GitImportKey))]
    Ref,
    /// Guards the file transport's ref writes under one root.
    #[level(file = ".lock")]
    TransportRefs,
}
