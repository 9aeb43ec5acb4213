//! No other edge may lead a writer to a level for readers.

use mkit_locks::LockOrder;

#[derive(LockOrder)]
enum Store {
    #[level(file = "all.lock", shared)]
    Whole,
    #[level(file = "log.lock", after(Whole))]
    Log,
    #[level(file = "part.lock", after(Shared<Whole>, Log))] //~ ERROR lets a writer reach it too
    Part,
}

fn main() {}
