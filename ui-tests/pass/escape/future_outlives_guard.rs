//! A call that has not been awaited yet still borrows its guard.

use mkit_locks::level::Ref;
use mkit_locks::{TaskGuard, Token, lock_level};

#[lock_level(holds(Ref))]
async fn write_ref(_locks: Token<'_>) {}

async fn update(mut held: TaskGuard<'_, Ref>) {
    let write = write_ref(held.token());
    write.await;
    drop(held);
}
