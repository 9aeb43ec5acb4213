//! No refusal can be overruled, even by the order's own crate.

use mkit_locks::{Level, LockOrder};

#[derive(LockOrder)]
enum Store {
    #[level(file = "index.lock")]
    Index,
    #[level(file = "shard-<name>.lock", after(Index))]
    Shard,
}

type Refusal = <Shard as Level>::Unheld;

impl mkit_locks::__private::Accepted for Refusal { //~ ERROR cannot be overruled
    type Rule = ();
}

fn main() {}
