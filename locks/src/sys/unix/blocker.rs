//! Calling back a thread that is blocked in `flock`, which only a signal can do.
//!
//! The signal is `SIGURG`. It is ignored by default, so a handler that does nothing changes
//! next to nothing. A program that has a handler of its own keeps it, and is never signalled.

#![expect(unsafe_code, reason = "no safe interface signals a thread")]

use std::ffi::c_int;
use std::{mem, ptr};

/// A thread that may block in [`File::lock`](super::File::lock).
#[derive(Debug, Clone, Copy)]
pub(crate) struct Blocker {
    thread: usize,
}

extern "C" fn do_nothing(_signal: c_int) {}

#[allow(clippy::cast_possible_truncation, reason = "a `pthread_t` is as wide as a pointer")]
impl Blocker {
    /// The calling thread, which must be the library's own. It stops receiving other signals.
    pub(crate) fn this_thread() -> Self {
        // SAFETY: `sigfillset` initialises the set, and the mask is this thread's alone.
        unsafe {
            let mut blocked: libc::sigset_t = mem::zeroed();
            libc::sigfillset(&raw mut blocked);
            libc::sigdelset(&raw mut blocked, libc::SIGURG);
            libc::pthread_sigmask(libc::SIG_SETMASK, &raw const blocked, ptr::null_mut());
            Self { thread: libc::pthread_self() as usize }
        }
    }

    /// Makes the thread's blocked call fail with `Interrupted`, if it can.
    ///
    /// Call it only under a mutex that the thread must take before it ends.
    pub(crate) fn interrupt(self) {
        let ours = do_nothing as extern "C" fn(c_int) as libc::sighandler_t;
        // SAFETY: all zeroes is a valid `sigaction`, and one without `SA_RESTART`. The handler does
        // nothing. The thread is alive, since the caller's mutex keeps it from ending.
        unsafe {
            let mut action: libc::sigaction = mem::zeroed();
            libc::sigaction(libc::SIGURG, ptr::null(), &raw mut action);
            if action.sa_sigaction == libc::SIG_DFL {
                action = mem::zeroed();
                action.sa_sigaction = ours;
                libc::sigaction(libc::SIGURG, &raw const action, ptr::null_mut());
            }
            if action.sa_sigaction == ours {
                libc::pthread_kill(self.thread as libc::pthread_t, libc::SIGURG);
            }
        }
    }
}
