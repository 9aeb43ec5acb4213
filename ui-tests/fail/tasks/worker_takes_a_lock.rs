//! A proof can be copied, so its token takes nothing.

use mkit_locks::level::Worktree;
use mkit_locks::{Error, Guard, Repo};

fn stage(tree: &Guard<'_, Worktree>, repo: &Repo) -> Result<(), Error> {
    tree.share().with(|mut locks| locks.lock(repo.history("main")).map(drop)) //~ ERROR cannot take `History`
}

fn main() {}
