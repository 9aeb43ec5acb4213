//! Changing, and looking at, the process that calls these. For children only.

use std::path::Path;

use rustix::fs::{Gid, Mode, Uid};

/// Makes each of `calls` end with the seccomp `verdict`, for good. It needs no privilege.
#[expect(unsafe_code, reason = "rustix has no seccomp filters")]
pub(crate) fn filter_calls(calls: &[libc::c_long], verdict: u32) {
    let step =
        |code: u32, k, jf| libc::sock_filter { code: code.try_into().unwrap(), jt: 0, jf, k };
    let mut steps = vec![step(libc::BPF_LD | libc::BPF_W | libc::BPF_ABS, 0, 0)];
    for &call in calls {
        steps.push(step(libc::BPF_JMP | libc::BPF_JEQ, call.try_into().unwrap(), 1));
        steps.push(step(libc::BPF_RET, verdict, 0));
    }
    steps.push(step(libc::BPF_RET, libc::SECCOMP_RET_ALLOW, 0));
    let program =
        libc::sock_fprog { len: steps.len().try_into().unwrap(), filter: steps.as_mut_ptr() };
    rustix::thread::set_no_new_privs(true).unwrap();
    let mode = libc::c_ulong::from(libc::SECCOMP_MODE_FILTER);
    // SAFETY: `program` points to `len` steps, which the kernel copies before it returns.
    assert_eq!(unsafe { libc::prctl(libc::PR_SET_SECCOMP, mode, &raw const program) }, 0);
}

pub(crate) fn fail_call(call: libc::c_long, errno: i32) {
    filter_calls(&[call], libc::SECCOMP_RET_ERRNO | errno.cast_unsigned());
}

/// For [`prepared_by`](super::Launch::prepared_by). The child then has no witness either.
pub(crate) fn without_flock(_root: &Path) {
    fail_call(libc::SYS_flock, libc::ENOSYS);
}

/// Becomes `user`, in the group of that number and in `groups`. Needs root.
pub(crate) fn become_user(user: u32, groups: &[u32], umask: u32) {
    let groups: Vec<_> = groups.iter().copied().map(Gid::from_raw).collect();
    rustix::thread::set_thread_groups(&groups).unwrap();
    rustix::thread::set_thread_gid(Gid::from_raw(user)).unwrap();
    rustix::thread::set_thread_uid(Uid::from_raw(user)).unwrap();
    rustix::process::umask(Mode::from_raw_mode(umask));
}

pub(crate) fn open_descriptors() -> usize {
    std::fs::read_dir("/proc/self/fd").unwrap().count()
}

pub(crate) fn running_threads() -> usize {
    std::fs::read_dir("/proc/self/task").unwrap().count()
}

/// For [`prepared_by`](super::Launch::prepared_by). As on FAT, and on many FUSE mounts.
pub(crate) fn without_hard_links(_root: &Path) {
    fail_call(libc::SYS_linkat, libc::EPERM);
}
