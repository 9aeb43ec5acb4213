//! `Shared<..>` needs a level with readers.

use mkit_locks::LockOrder;

#[derive(LockOrder)]
enum Store {
    #[level(file = "all.lock")]
    Whole,
    #[level(file = "part.lock", after(Shared<Whole>))] //~ ERROR `Whole` has no readers
    Part,
}

fn main() {}
