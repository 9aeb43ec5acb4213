//! The proof of an early member does not take a narrowed guard back to that member's place.

use mkit_locks::{Error, Folder, LockOrder, Unlocked};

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

fn update(folder: &Folder) -> Result<(), Error> {
    let request = (Whole::at(folder), Shard::at(folder), Format::at(folder).shared());
    let mut held = Unlocked::new().into_lock(request)?.narrow();
    held.token_for::<_, Index, Whole>(&Whole::at(folder)).map(drop) //~ ERROR cannot take
}

fn main() {}
