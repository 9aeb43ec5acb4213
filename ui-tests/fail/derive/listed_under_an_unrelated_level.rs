//! A list's parent comes before its members.

use mkit_locks::LockOrder;

#[derive(LockOrder)]
enum Store {
    #[level(file = "catalog.lock")]
    Catalog,
    #[level(file = "<name>.lock", all(name = AllTables, under = Catalog))] //~ ERROR must come after it
    Table,
}

fn main() {}
