//! A narrowed reader has forgotten its position, and takes nothing.

use mkit_locks::{Error, Folder, LockOrder, Unlocked};

#[derive(LockOrder)]
enum Store {
    #[level(file = "catalog.lock")]
    Catalog,
    #[level(file = "table.lock", after(Catalog))]
    Table,
    #[level(file = "data", existing, shared, try_only, after(Table))]
    Data,
}

fn run(locks: &mut Unlocked, folder: &Folder) -> Result<(), Error> {
    let both = locks.lock((Catalog::at(folder), Data::at(folder).shared()))?;
    drop(both.narrow().into_lock(Catalog::at(folder))?); //~ ERROR cannot take `Catalog`
    Ok(())
}

fn main() {}
