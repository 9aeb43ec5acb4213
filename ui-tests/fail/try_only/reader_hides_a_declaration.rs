//! Its guard goes on from where the token was.

use mkit_locks::{Error, Folder, LockOrder, Token, lock_level};

#[derive(LockOrder)]
enum Store {
    #[level(file = "catalog.lock")]
    Catalog,
    #[level(file = "table.lock", after(Catalog))]
    Table,
    #[level(file = "data", existing, shared, try_only, after(Table))]
    Data,
}

#[lock_level(acquires(Table))]
fn run(locks: Token, folder: &Folder) -> Result<(), Error> {
    let mut data = locks.lock(Data::at(folder).shared())?;
    let _catalog = data.lock(Catalog::at(folder))?; //~ ERROR in a function that acquires `Table`
    Ok(())
}

fn main() {}
