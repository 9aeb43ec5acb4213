//! A reader that may come anywhere does not reset the order.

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
    let mut first = locks.lock(Catalog::at(folder))?;
    let mut data = first.lock(Data::at(folder).shared())?;
    let _second = data.lock(Table::at(folder))?;
    Ok(())
}
