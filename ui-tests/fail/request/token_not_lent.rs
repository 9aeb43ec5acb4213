//! A function gets a token of its own type, from `token()`.

use mkit_locks::level::{Ref, Worktree};
use mkit_locks::{Token, lock_level};

#[lock_level(acquires(Ref))]
fn advance(_locks: Token) {}

#[lock_level(acquires(Worktree))]
fn commit(locks: Token) {
    advance(locks); //~ ERROR needs a token of its own type
}

fn main() {}
