//! The number of stripes is limited.

use mkit_locks::LockOrder;

#[derive(LockOrder)]
enum Store {
    #[level(file = "<stripe>.lock", stripes = 65536)]
    Part,
}
