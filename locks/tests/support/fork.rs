//! Copies of a process. Only the children of `Launch` may make them.

use rustix::process::{Pid, WaitOptions, WaitStatus};

/// `None` in the copy.
#[expect(unsafe_code, reason = "no safe interface forks")]
pub(super) fn fork_returning() -> Option<Pid> {
    // SAFETY: the children of `Launch` that call this have started no thread that holds a lock.
    Pid::from_raw(unsafe { libc::fork() })
}

/// Runs `child` in a copy of this process.
pub(crate) fn fork(child: impl FnOnce()) -> Pid {
    fork_returning().unwrap_or_else(|| {
        let outcome = std::panic::catch_unwind(std::panic::AssertUnwindSafe(child));
        std::process::exit(i32::from(outcome.is_err()))
    })
}

pub(crate) fn wait_for(child: Pid) -> WaitStatus {
    rustix::process::waitpid(Some(child), WaitOptions::empty()).unwrap().unwrap().1
}
