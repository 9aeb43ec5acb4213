//! The number of stripes is limited.

use mkit_locks::LockOrder;

#[derive(LockOrder)]
enum Store {
    #[level(file = "<stripe>.lock", stripes = 65537)] //~ ERROR from 2 to 65536 stripes
    Part,
}

fn main() {}
