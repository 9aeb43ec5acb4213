//! The hidden `__pass` changes no type.

use mkit_locks::level::Ref;
use mkit_locks::{Token, lock_level};

#[lock_level(holds(Ref))]
fn write_ref(_locks: Token) {}

fn update(locks: Token<'_, Ref>) {
    write_ref(locks.__pass(0)); //~ ERROR needs a token of its own type
}

fn main() {}
