//! A guard in a thread's ledger does not become a task's by growing.

use mkit_locks::{Error, Repo, Unlocked};

//~ NO SNAPSHOT
fn is_send(_: impl Send) {}

fn commit(repo: &Repo) -> Result<(), Error> {
    let tree = Unlocked::new().into_lock(repo.worktree())?;
    is_send(tree.into_lock_async(repo.history("main"))); //~ ERROR cannot leave its thread
    Ok(())
}

fn main() {}
