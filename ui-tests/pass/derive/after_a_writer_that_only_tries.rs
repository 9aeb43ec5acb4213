//! Nothing follows a level whose readers may come anywhere.

use mkit_locks::LockOrder;

#[derive(LockOrder)]
enum Store {
    #[level(file = "data", shared)]
    Data,
    #[level(file = "log.lock", after(Data))]
    Log,
}
