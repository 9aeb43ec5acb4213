//! A guard is dropped where it was taken.

use std::thread;

use mkit_locks::level::Ref;
use mkit_locks::Guard;

//~ NO SNAPSHOT
fn release(held: Guard<'static, Ref>) {
    thread::spawn(move || drop(held)); //~ ERROR cannot leave its thread
}

fn main() {}
