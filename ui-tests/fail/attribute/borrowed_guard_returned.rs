//! A guard that is returned uses its token up.

use mkit_locks::level::Worktree;
use mkit_locks::{Error, Guard, Repo, Token, lock_level};

#[lock_level(acquires(Worktree))]
fn lock_tree<'a>(locks: Token<'a>, repo: &Repo) -> Result<Guard<'a, Worktree>, Error> {
    locks.lock(repo.worktree()) //~ ERROR use `into_lock`
}

fn main() {}
