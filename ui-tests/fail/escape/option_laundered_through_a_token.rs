//! A token that names an `Option` as held proves no more than the `Option` did.

use mkit_locks::level::Ref;
use mkit_locks::{Guard, Token, lock_level};

#[lock_level(holds(Ref))]
fn write_ref(_locks: Token) {}

fn update(mut held: Guard<'_, Ref>) {
    write_ref(held.token::<(), Option<Ref>>().token()); //~ ERROR this call needs
}

fn main() {}
