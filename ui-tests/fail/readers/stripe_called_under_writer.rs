//! A writer cannot reach such a level through a reader's function.

use mkit_locks::{Error, Folder, LockOrder, Shared, Token, Unlocked, lock_level};

#[derive(LockOrder)]
enum Store {
    #[level(file = "all.lock", shared)]
    Whole,
    #[level(file = "<stripe>.lock", stripes = 16, after(Shared<Whole>))]
    Stripe,
}

#[lock_level(holds(Shared<Whole>), acquires(Stripe))]
fn write_one(_locks: Token) {}

fn run(locks: &mut Unlocked, folder: &Folder) -> Result<(), Error> {
    write_one(locks.lock(Whole::at(folder))?.token()); //~ ERROR while `Whole` is held exclusively
    Ok(())
}

fn main() {}
