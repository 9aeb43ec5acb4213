//! A worker's token lasts for one call.

use mkit_locks::level::Worktree;
use mkit_locks::Guard;

fn stage(tree: &Guard<'_, Worktree>) {
    tree.share().with(|_locks| ());
}
