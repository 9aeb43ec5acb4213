//! A task does not wait for a `try_only` level, even inside a tuple and an `Option`.

use mkit_locks::{Folder, LockOrder, Unlocked};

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

fn update(mut locks: Unlocked, folder: &Folder) {
    let request = (Index::at(folder), Some(Format::at(folder)));
    let _request = locks.lock_async(request); //~ ERROR cannot wait for the exclusive side
}

fn main() {}
