//! A worker proves no more than its lender.

use mkit_locks::level::{Ref, Worktree};
use mkit_locks::{Token, lock_level};

#[lock_level(holds(Ref))]
fn write_ref(_locks: Token) {}

#[lock_level(holds(Worktree))]
fn stage(locks: Token) {
    locks.share().with(|mut locks| write_ref(locks.token())); //~ ERROR needs `Ref`
}

fn main() {}
