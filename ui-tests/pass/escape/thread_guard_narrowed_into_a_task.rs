//! `narrow` does not turn a thread's guard into a task's.

use mkit_locks::level::{Ref, Worktree};
use mkit_locks::TaskGuard;

fn keep(held: TaskGuard<'_, (Worktree, Ref)>) -> TaskGuard<'_, Ref> {
    held.narrow()
}
