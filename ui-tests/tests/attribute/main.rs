//! `#[lock_level]` works wherever mkit needs it. Clippy checks its output here under mkit's lints.

#![forbid(unsafe_code, missing_debug_implementations, unreachable_pub)]

mod other_crates;
mod other_macros;
mod places;
mod shapes;

use mkit_locks::{Repo, Unlocked};

/// Whether someone holds this tree's lock, as another thread finds.
fn tree_is_held(repo: &Repo) -> bool {
    let attempt =
        || Unlocked::new().lock(repo.worktree().timeout(std::time::Duration::ZERO)).map(drop);
    match std::thread::scope(|scope| scope.spawn(attempt).join().expect("no panic")) {
        Ok(()) => false,
        Err(mkit_locks::Error::Busy(_)) => true,
        Err(other) => panic!("{other}"),
    }
}
