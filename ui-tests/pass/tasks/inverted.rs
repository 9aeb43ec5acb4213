//! A task gets the same errors.

use mkit_locks::level::Worktree;
use mkit_locks::{Error, Repo, lock_level};

#[lock_level(entry(locks), acquires(Worktree))]
async fn commit(repo: Repo) -> Result<(), Error> {
    let mut first = locks.lock_async(repo.worktree()).await?;
    let _second = first.lock_async(repo.reference("refs/heads/main")).await?;
    Ok(())
}
