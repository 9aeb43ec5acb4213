//! An async function takes only what it declares.

use mkit_locks::level::Worktree;
use mkit_locks::{Error, Repo, Token, lock_level};

#[lock_level(acquires(Worktree))]
async fn commit(locks: Token<'_>, repo: &Repo) -> Result<(), Error> {
    locks.lock_async(repo.worktree()).await.map(drop)
}
