//! A reader's proof does not serve a writer.

use mkit_locks::{Error, Folder, LockOrder, Token, Unlocked, lock_level};

#[derive(LockOrder)]
enum Cache {
    #[level(file = "index.lock", shared)]
    Index,
    #[level(file = "entry-<name>.lock", after(Index))]
    Entry,
}

#[lock_level(holds(Index))]
fn rewrite(_locks: Token) {}

fn run(locks: &mut Unlocked, folder: &Folder) -> Result<(), Error> {
    rewrite(locks.lock(Index::at(folder))?.token());
    Ok(())
}
