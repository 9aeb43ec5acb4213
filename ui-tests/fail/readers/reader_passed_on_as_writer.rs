//! A function that accepts a reader cannot count on a writer.

use mkit_locks::{LockOrder, Shared, Token, lock_level};

#[derive(LockOrder)]
enum Cache {
    #[level(file = "index.lock", shared)]
    Index,
    #[level(file = "entry-<name>.lock", after(Index))]
    Entry,
}

#[lock_level(holds(Index))]
fn rewrite(_locks: Token) {}

#[lock_level(holds(Shared<Index>))]
fn run(locks: Token) {
    rewrite(locks.token()); //~ ERROR a reader's proof is not enough
}

fn main() {}
