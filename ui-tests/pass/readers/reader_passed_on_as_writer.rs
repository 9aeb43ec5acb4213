//! A function that accepts a reader cannot count on a writer.

use mkit_locks::{LockOrder, Token, lock_level};

#[derive(LockOrder)]
enum Cache {
    #[level(file = "index.lock", shared)]
    Index,
    #[level(file = "entry-<name>.lock", after(Index))]
    Entry,
}

#[lock_level(holds(Index))]
fn rewrite(_locks: Token) {}

#[lock_level(holds(Index))]
fn run(locks: Token) {
    rewrite(locks.token());
}
