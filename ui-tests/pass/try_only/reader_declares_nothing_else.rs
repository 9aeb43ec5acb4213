//! A function that only reads it can be called under anything, so it takes nothing else.

use mkit_locks::{Error, Folder, LockOrder, Shared, Token, lock_level};

#[derive(LockOrder)]
enum Store {
    #[level(file = "catalog.lock")]
    Catalog,
    #[level(file = "table.lock", after(Catalog))]
    Table,
    #[level(file = "data", existing, shared, try_only, after(Table))]
    Data,
}

#[lock_level(acquires(Shared<Data>))]
fn run(locks: Token, folder: &Folder) -> Result<(), Error> {
    let _data = locks.lock(Data::at(folder).shared())?;
    Ok(())
}
