//! A reader cannot become a writer.

use mkit_locks::{Error, Folder, LockOrder, Unlocked};

#[derive(LockOrder)]
enum Cache {
    #[level(file = "index.lock", shared)]
    Index,
    #[level(file = "entry-<name>.lock", after(Index))]
    Entry,
}

fn run(locks: &mut Unlocked, folder: &Folder) -> Result<(), Error> {
    drop(locks.lock(Index::at(folder).shared())?);
    let _writing = locks.lock(Index::at(folder))?;
    Ok(())
}
