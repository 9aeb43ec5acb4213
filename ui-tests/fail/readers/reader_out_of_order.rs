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
    let mut entry = locks.lock(Entry::at(folder, "a"))?;
    let _index = entry.lock(Index::at(folder).shared())?; //~ ERROR cannot take `Index` while `Entry` is held
    Ok(())
}

fn main() {}
