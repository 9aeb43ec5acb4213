//! Readers keep to the order.

use mkit_locks::{Error, Folder, LockOrder, Unlocked};

#[derive(LockOrder)]
enum Cache {
    #[level(file = "index.lock", shared)]
    Index,
    #[level(file = "entry-<name>.lock", after(Index))]
    Entry,
}

fn run(locks: &mut Unlocked, folder: &Folder) -> Result<(), Error> {
    let mut index = locks.lock(Index::at(folder).shared())?;
    let _entry = index.lock(Entry::at(folder, "a"))?;
    Ok(())
}
