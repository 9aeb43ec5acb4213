//! What macOS says of itself.

use std::ffi::CStr;

use super::mounts::text_of;
use super::sysctl::sysctl;
use crate::sys::Process;

/// Differs after each restart. A sandbox may hide it.
pub(crate) fn boot_id() -> Option<String> {
    let value = sysctl(c"kern.bootsessionuuid")?;
    let id = CStr::from_bytes_until_nul(&value).ok()?.to_str().ok()?;
    (!id.is_empty()).then(|| id.to_owned())
}

/// The whole machine has one set of pids.
#[expect(clippy::unnecessary_wraps, reason = "other systems may not tell")]
pub(crate) fn pid_namespace() -> Option<String> {
    Some("none".to_owned())
}

#[expect(unsafe_code, reason = "rustix has no `proc_pidinfo`")]
pub(super) fn process(pid: u32) -> Option<Process> {
    let (pid, size) = (pid.try_into().ok()?, size_of::<libc::proc_bsdshortinfo>().try_into().ok()?);
    // SAFETY: all zeroes is a valid value of the type, and `size` is its size.
    let found = unsafe {
        let mut found: libc::proc_bsdshortinfo = std::mem::zeroed();
        // The long form is refused for another user's process.
        let form = libc::PROC_PIDT_SHORTBSDINFO;
        (libc::proc_pidinfo(pid, form, 0, (&raw mut found).cast(), size) == size)
            .then_some(found)?
    };
    Some(Process {
        program: Some(text_of(&found.pbsi_comm)),
        parent: Some(found.pbsi_ppid).filter(|parent| *parent > 0),
        is_stopped: found.pbsi_status == libc::SSTOP,
    })
}
