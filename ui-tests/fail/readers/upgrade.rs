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
    let mut reading = locks.lock(Index::at(folder).shared())?;
    let _writing = reading.lock(Index::at(folder))?; //~ ERROR exclusively while `Shared<Index>` is held
    Ok(())
}

fn main() {}
