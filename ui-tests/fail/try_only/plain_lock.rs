//! The exclusive side is asked for as a try.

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
    let _data = locks.lock(Data::at(folder))?; //~ ERROR cannot wait for the exclusive side
    Ok(())
}

fn main() {}
