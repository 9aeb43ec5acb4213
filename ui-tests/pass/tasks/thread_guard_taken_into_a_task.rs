//! A guard in a thread's ledger does not become a task's by growing.

use mkit_locks::{Error, Repo, Unlocked};

fn is_send(_: impl Send) {}

fn commit(repo: &Repo) -> Result<(), Error> {
    is_send(Unlocked::new().into_lock_async((repo.worktree(), repo.history("main"))));
    Ok(())
}
