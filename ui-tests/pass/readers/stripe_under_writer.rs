//! A level can follow a shared hold only.

use mkit_locks::{Error, Folder, LockOrder, Unlocked};

#[derive(LockOrder)]
enum Store {
    #[level(file = "all.lock", shared)]
    Whole,
    #[level(file = "<stripe>.lock", stripes = 16, after(Shared<Whole>))]
    Stripe,
}

fn run(locks: &mut Unlocked, folder: &Folder) -> Result<(), Error> {
    let mut whole = locks.lock(Whole::at(folder).shared())?;
    let _stripe = whole.lock(Stripe::at(folder, "a"))?;
    Ok(())
}
