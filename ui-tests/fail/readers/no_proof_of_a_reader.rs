//! A reader's proof is needed too.

use mkit_locks::{Error, Folder, LockOrder, Shared, Token, Unlocked, lock_level};

#[derive(LockOrder)]
enum Cache {
    #[level(file = "index.lock", shared)]
    Index,
    #[level(file = "entry-<name>.lock", after(Index))]
    Entry,
}

#[lock_level(holds(Shared<Index>))]
fn look_up(_locks: Token) {}

fn run(locks: &mut Unlocked, folder: &Folder) -> Result<(), Error> {
    look_up(locks.lock(Entry::at(folder, "a"))?.token()); //~ ERROR needs `Shared<Index>`
    Ok(())
}

fn main() {}
