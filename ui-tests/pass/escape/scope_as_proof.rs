//! What a scope holds at run time proves nothing in its types.

use mkit_locks::level::Ref;
use mkit_locks::{Guard, Scope, Token, lock_level};

#[lock_level(holds(Ref))]
fn write_ref(_locks: Token) {}

fn update(job: &Scope, held: &mut Guard<'_, Ref>) {
    job.enter(|| write_ref(held.token()));
}
