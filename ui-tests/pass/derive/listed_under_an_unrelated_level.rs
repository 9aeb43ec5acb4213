//! A list's parent comes before its members.

use mkit_locks::LockOrder;

#[derive(LockOrder)]
enum Store {
    #[level(file = "catalog.lock")]
    Catalog,
    #[level(file = "<name>.lock", after(Catalog), all(name = AllTables, under = Catalog))]
    Table,
}
