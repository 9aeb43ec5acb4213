//! Nothing follows a level whose readers may come anywhere.

use mkit_locks::LockOrder;

#[derive(LockOrder)]
enum Store {
    #[level(file = "data", shared, try_only)]
    Data,
    #[level(file = "log.lock", after(Data))] //~ ERROR would deadlock
    Log,
}

fn main() {}
