//! A worker's token lasts for one call.

use mkit_locks::level::Worktree;
use mkit_locks::Guard;

fn stage(tree: &Guard<'_, Worktree>) {
    let _locks = tree.share().with(|locks| locks); //~ ERROR lifetime may not live long enough
}

fn main() {}
