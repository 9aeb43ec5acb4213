//! The declaration. The tests of what must not compile use this very file.

use mkit_locks::LockOrder;

/// Today's two chains and the transport, all of which end in `format`.
#[derive(Debug, LockOrder)]
pub enum Draft {
    /// The set of worktrees.
    #[level(file = "worktrees.lock")]
    Registry,
    /// One tree.
    #[level(file = "worktree.lock", after(Registry), all(name = AllWorktrees, under = Registry))]
    Worktree,
    /// One branch's history.
    #[level(file = "refs-history-<digest>.lock", after(Worktree))]
    History,
    /// The git bridge's state for one remote.
    #[level(file = "git-<name>.lock")]
    GitRemote,
    /// The git bridge's import key.
    #[level(file = "git-import-key.lock", after(GitRemote))]
    GitImportKey,
    /// One ref.
    #[level(file = "refs-<digest>.lock", after(History, GitImportKey))]
    Ref,
    /// All of the transport's refs. Its readers go on to stripes, and its writer needs none.
    #[level(file = ".lock", shared)]
    Transport,
    /// The refs whose BLAKE3 starts with one byte.
    #[level(file = "refs-<stripe>.lock", stripes = 256, after(Shared<Transport>))]
    Stripe,
    /// A data file, read-locked by whoever writes objects. Only gc locks it to write, and never waits.
    #[level(file = "format", existing, shared, try_only, after(Ref, Stripe))]
    Format,
}
