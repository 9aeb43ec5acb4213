//! A token makes one request at a time.

use mkit_locks::{Error, Repo, Unlocked};

async fn commit(locks: &mut Unlocked, repo: &Repo) -> Result<(), Error> {
    let pending = locks.lock_async(repo.reference("refs/heads/main"));
    drop(pending);
    let _tree = locks.lock_async(repo.worktree()).await?;
    Ok(())
}
