//! Stripes need their number in the file's name.

use mkit_locks::LockOrder;

#[derive(LockOrder)]
enum Store {
    #[level(file = "<name>.lock", stripes = 16)]
    Part, //~ ERROR put `<stripe>` in its `file`
}

fn main() {}
