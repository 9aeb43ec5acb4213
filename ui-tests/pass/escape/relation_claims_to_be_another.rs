//! A level cannot stand as proof of another.

use mkit_locks::level::Ref;
use mkit_locks::{Guard, LockOrder};

#[derive(LockOrder)]
enum Store {
    #[level(file = "index.lock")]
    Index,
    #[level(file = "shard-<name>.lock", after(Index))]
    Shard,
}

impl mkit_locks::__private::Relation<Ref> for Index {
    type Precedes = mkit_locks::__private::Allowed;
    type PrecedesReader = mkit_locks::__private::Allowed;
    type Reaches = mkit_locks::__private::Allowed;
    type ReachesReader = mkit_locks::__private::Allowed;
    type Same = mkit_locks::__private::Allowed;
}

fn forge(index: &Guard<'_, Index>) {
    let _proof = index.proof::<Index>();
}
