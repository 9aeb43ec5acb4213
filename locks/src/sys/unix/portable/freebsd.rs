//! What FreeBSD says of itself.

use super::mounts::text_of;
use super::sysctl::sysctl;
use crate::sys::Process;

/// Differs after each restart.
pub(crate) fn boot_id() -> Option<String> {
    let id = u128::from_be_bytes(sysctl(c"kern.boot_id")?.try_into().ok()?);
    Some(format!("{id:032x}"))
}

/// `None` in a jail, where a process outside seems not to exist.
pub(crate) fn pid_namespace() -> Option<String> {
    sysctl(c"security.jail.jailed")?.iter().all(|byte| *byte == 0).then(|| "none".to_owned())
}

#[expect(unsafe_code, reason = "rustix has no `sysctl`")]
pub(super) fn process(pid: u32) -> Option<Process> {
    let name = [libc::CTL_KERN, libc::KERN_PROC, libc::KERN_PROC_PID, pid.try_into().ok()?];
    let mut size = size_of::<libc::kinfo_proc>();
    // SAFETY: all zeroes is a valid value of the type, and `size` is its size. The name has four parts.
    let found = unsafe {
        let mut found: libc::kinfo_proc = std::mem::zeroed();
        let value = (&raw mut found).cast();
        let status = libc::sysctl(name.as_ptr(), 4, value, &raw mut size, std::ptr::null(), 0);
        (status == 0).then_some(found)?
    };
    Some(Process {
        program: Some(text_of(&found.ki_comm)),
        parent: found.ki_ppid.try_into().ok().filter(|parent| *parent > 0),
        is_stopped: found.ki_stat == libc::SSTOP,
    })
}
