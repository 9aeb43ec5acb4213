//! A batch may be empty, so a detached guard proves only single locks.

use mkit_locks::{Detached, Repo};

fn is_held(held: &Detached, repo: &Repo) -> bool {
    held.share(&repo.references([""; 0])).is_ok() //~ ERROR is not one lock
}

fn main() {}
