//! A worker's proof borrows the guard.

use mkit_locks::level::Worktree;
use mkit_locks::Guard;

fn stage(tree: Guard<'_, Worktree>) {
    let proof = tree.share();
    proof.with(|_locks| ());
    drop(tree);
}
