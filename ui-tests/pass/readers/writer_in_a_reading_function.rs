//! A function that declares a reader takes no writer.

use mkit_locks::{Error, Folder, LockOrder, Shared, Token, lock_level};

#[derive(LockOrder)]
enum Cache {
    #[level(file = "index.lock", shared)]
    Index,
    #[level(file = "entry-<name>.lock", after(Index))]
    Entry,
}

#[lock_level(acquires(Shared<Index>))]
fn run(locks: Token, folder: &Folder) -> Result<(), Error> {
    let _index = locks.lock(Index::at(folder).shared())?;
    Ok(())
}
