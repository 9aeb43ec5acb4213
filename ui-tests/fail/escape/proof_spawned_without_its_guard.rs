//! A task that can outlive a guard gets no proof from it.

use mkit_locks::level::Ref;
use mkit_locks::{TaskGuard, Token, lock_level};

#[lock_level(holds(Ref))]
async fn write_ref(_locks: Token<'_>) {}

fn spawn(_task: impl Future + Send + 'static) {}

fn update(mut held: TaskGuard<'static, Ref>) {
    spawn(write_ref(held.token())); //~ ERROR `held` does not live long enough
}

fn main() {}
