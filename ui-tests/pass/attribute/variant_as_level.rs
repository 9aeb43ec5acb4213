//! A level is a type of its own.

use mkit_locks::{LockOrder, Token, lock_level};

#[derive(LockOrder)]
enum Cache {
    #[level(file = "index.lock", shared)]
    Index,
    #[level(file = "entry-<name>.lock", after(Index))]
    Entry,
}

#[lock_level(acquires(Index))]
fn run(_locks: Token) {}
