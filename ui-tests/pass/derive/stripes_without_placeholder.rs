//! Stripes need their number in the file's name.

use mkit_locks::LockOrder;

#[derive(LockOrder)]
enum Store {
    #[level(file = "<stripe>.lock", stripes = 16)]
    Part,
}
