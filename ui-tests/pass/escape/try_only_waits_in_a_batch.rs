//! A batch of a `try_only` level does not wait either.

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
    Unlocked::new().lock(vec![Format::at(folder).try_once()]).map(drop)
}
