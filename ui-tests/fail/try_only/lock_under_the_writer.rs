//! Its writer takes nothing further, not even a reader.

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
    let mut data = locks.lock(Data::at(folder).try_once())?;
    let _again = data.lock(Data::at(folder).shared())?; //~ ERROR while `Data` is held exclusively
    Ok(())
}

fn main() {}
