//! The ledger is per thread, so a token stays on its own.

use std::thread;

use mkit_locks::level::Ref;
use mkit_locks::{Token, lock_level};

//~ NO SNAPSHOT
#[lock_level(acquires(Ref))]
fn fetch(_locks: Token) {}

fn fetch_all(locks: Token<'_, Ref>) {
    thread::scope(|scope| drop(scope.spawn(|| fetch(locks)))); //~ ERROR cannot leave its thread
}

fn main() {}
