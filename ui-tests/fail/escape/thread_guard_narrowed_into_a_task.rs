//! `narrow` does not turn a thread's guard into a task's.

use mkit_locks::level::{Ref, Worktree};
use mkit_locks::{Guard, TaskGuard};

fn keep(held: Guard<'_, (Worktree, Ref)>) -> TaskGuard<'_, Ref> {
    held.narrow() //~ ERROR mismatched types
}

fn main() {}
