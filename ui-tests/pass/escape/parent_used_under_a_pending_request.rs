//! A request that may hold some of its locks borrows its token until it is dropped.

use mkit_locks::{Repo, Unlocked};

async fn update(mut locks: Unlocked, repo: &Repo) {
    drop(locks.lock_async(repo.references(["refs/a", "refs/b"])));
    drop(locks.lock_async(repo.worktree()).await);
}
