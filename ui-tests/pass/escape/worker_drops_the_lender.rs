//! A guard lasts until the work that borrowed its proof has ended.

use mkit_locks::level::Ref;
use mkit_locks::{TaskGuard, Token, lock_level};

#[lock_level(holds(Ref))]
fn write_ref(_locks: Token) {}

fn update(held: TaskGuard<'_, Ref>) {
    let proof = held.share();
    proof.with(|mut locks| {
        write_ref(locks.token());
    });
}
