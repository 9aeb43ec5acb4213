//! A Unix that tells us nothing. Every folder counts as remote, which is slower but as safe.

use std::os::fd::BorrowedFd;
use std::path::Path;

use crate::sys::{Mount, Process};

pub(in crate::sys) fn mount(_folder: BorrowedFd<'_>, _device: u64, _path: &Path) -> Mount {
    Mount::default()
}

pub(crate) fn boot_id() -> Option<String> {
    None
}

pub(crate) fn pid_namespace() -> Option<String> {
    None
}

pub(super) fn process(_pid: u32) -> Option<Process> {
    None
}
