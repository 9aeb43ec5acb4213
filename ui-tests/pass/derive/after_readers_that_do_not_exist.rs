//! `Shared<..>` needs a level with readers.

use mkit_locks::LockOrder;

#[derive(LockOrder)]
enum Store {
    #[level(file = "all.lock", shared)]
    Whole,
    #[level(file = "part.lock", after(Shared<Whole>))]
    Part,
}
