//! Calling back a thread that is blocked in `LockFileEx`.

#![expect(unsafe_code, reason = "no safe interface cancels another thread's call")]

use windows_sys::Win32::Foundation::CloseHandle;
use windows_sys::Win32::System::IO::CancelSynchronousIo;
use windows_sys::Win32::System::Threading::{GetCurrentThreadId, OpenThread, THREAD_TERMINATE};

/// A thread that may block in [`File::lock`](super::File::lock).
#[derive(Debug, Clone, Copy)]
pub(crate) struct Blocker {
    thread: u32,
}

impl Blocker {
    /// The calling thread, which must be the library's own.
    pub(crate) fn this_thread() -> Self {
        // SAFETY: the call has no preconditions.
        Self { thread: unsafe { GetCurrentThreadId() } }
    }

    /// Makes the thread's blocked call fail with `Interrupted`, if it can.
    ///
    /// Call it only under a mutex that the thread must take before it ends.
    pub(crate) fn interrupt(self) {
        // SAFETY: the handle is used only if it was opened, and is closed once.
        unsafe {
            let thread = OpenThread(THREAD_TERMINATE, 0, self.thread);
            if !thread.is_null() {
                CancelSynchronousIo(thread);
                CloseHandle(thread);
            }
        }
    }
}
