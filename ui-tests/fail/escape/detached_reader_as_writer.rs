//! A detached guard proves a lock in the mode that was asked about.

use mkit_locks::{Detached, Error, Folder, LockOrder, Token, lock_level};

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

fn update(held: &Detached, folder: &Folder) -> Result<(), Error> {
    let proof = held.share(&Whole::at(folder).shared())?;
    proof.with(|mut locks| rewrite(locks.token())); //~ ERROR this call needs
    Ok(())
}

fn main() {}
