//! An async function takes only what it declares.

use mkit_locks::level::Ref;
use mkit_locks::{Error, Repo, Token, lock_level};

#[lock_level(acquires(Ref))]
async fn commit(locks: Token<'_>, repo: &Repo) -> Result<(), Error> {
    locks.lock_async(repo.worktree()).await.map(drop) //~ ERROR in a function that acquires `Ref`
}

fn main() {}
