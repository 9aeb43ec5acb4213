//! A reader's proof does not become a writer's by being shared.

use mkit_locks::{Guard, LockOrder, Shared, Token, lock_level};

#[derive(LockOrder)]
enum Store {
    #[level(file = "whole.lock", shared)]
    Whole,
    #[level(file = "index.lock", after(Whole))]
    Index,
    #[level(file = "shard.lock", after(Index))]
    Shard,
    #[level(file = "format", shared, try_only, after(Shard))]
    Format,
}

#[lock_level(holds(Whole))]
fn rewrite(_locks: Token) {}

fn update(held: &Guard<'_, Shared<Whole>>) {
    held.share().with(|mut locks| rewrite(locks.token())); //~ ERROR this call needs
}

fn main() {}
