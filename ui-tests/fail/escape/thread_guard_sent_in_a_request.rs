//! A request that has taken over a thread's guard stays on that thread.

use mkit_locks::level::Worktree;
use mkit_locks::{Guard, Repo};

fn send(_request: impl Send) {}

fn update(tree: Guard<'_, Worktree>, repo: &Repo) {
    send(tree.into_lock_async(repo.reference("refs/heads/main"))); //~ ERROR cannot leave its thread
}

//~ NO SNAPSHOT
fn main() {}
