//! Whether a file is locked, found by reading the locked byte.

use std::os::windows::fs::FileExt;
use std::path::Path;

use windows_sys::Win32::Foundation::ERROR_LOCK_VIOLATION;

use super::file::LOCKED_BYTE_HIGH;
use super::{Dir, code_of};
use crate::sys::{Access, KernelLock, Mode};

/// Windows has no table of locks, so each file is asked.
#[derive(Debug)]
pub(crate) struct KernelLocks;

#[expect(clippy::unused_self, reason = "Linux has a table")]
impl KernelLocks {
    pub(crate) fn read() -> Self {
        Self
    }

    pub(crate) fn may_be_locked(&self, _inode: u64) -> bool {
        true
    }

    /// A writer's lock on a file. Only a try would find a reader's, and that could make another's fail.
    pub(crate) fn on(&self, dir: &Dir, path: &Path) -> Vec<KernelLock> {
        let is_locked = dir.open_file(path, Access::Read).is_ok_and(|file| {
            let read = file.std().seek_read(&mut [0], u64::from(LOCKED_BYTE_HIGH) << 32);
            read.is_err_and(|cause| code_of(&cause) == ERROR_LOCK_VIOLATION)
        });
        is_locked.then_some(KernelLock { pid: None, mode: Mode::Exclusive }).into_iter().collect()
    }
}
