//! The other systems, where we ask for none of this. Messages say less, and locks are as safe.

use crate::sys::Process;

pub(crate) fn boot_id() -> Option<String> {
    None
}

pub(crate) fn pid_namespace() -> Option<String> {
    None
}

pub(super) fn process(_pid: u32) -> Option<Process> {
    None
}
