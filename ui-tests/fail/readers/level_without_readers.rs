//! Only a level that says so has readers.

use mkit_locks::{Error, Folder, LockOrder, Unlocked};

#[derive(LockOrder)]
enum Cache {
    #[level(file = "index.lock", shared)]
    Index,
    #[level(file = "entry-<name>.lock", after(Index))]
    Entry,
}

fn run(locks: &mut Unlocked, folder: &Folder) -> Result<(), Error> {
    let _entry = locks.lock(Entry::at(folder, "a").shared())?; //~ ERROR `Entry` cannot be held shared
    Ok(())
}

fn main() {}
