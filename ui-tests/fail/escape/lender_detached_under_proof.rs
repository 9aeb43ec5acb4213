//! A guard is not detached, and so released, while a copy of its proof lives.

use mkit_locks::level::Ref;
use mkit_locks::{Detached, Guard, Token, lock_level};

#[lock_level(holds(Ref))]
fn write_ref(_locks: Token) {}

fn update(held: Guard<'_, Ref>) -> Detached {
    let copies = [held.share(); 2];
    let detached = held.detach(); //~ ERROR cannot move out of `held` because it is borrowed
    copies[1].with(|mut locks| write_ref(locks.token()));
    detached
}

fn main() {}
