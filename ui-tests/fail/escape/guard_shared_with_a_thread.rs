//! Another thread gets no proof from a shared guard.

use std::thread;

use mkit_locks::level::Ref;
use mkit_locks::{Guard, Token, lock_level};

//~ NO SNAPSHOT
#[lock_level(holds(Ref))]
fn write_ref(_locks: Token) {}

fn update(held: &Guard<'_, Ref>) {
    thread::scope(|scope| drop(scope.spawn(|| write_ref(held.proof())))); //~ ERROR cannot leave its thread
}

fn main() {}
