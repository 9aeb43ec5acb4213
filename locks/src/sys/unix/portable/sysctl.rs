//! A value of the kernel's, by its name.

use std::ffi::CStr;

/// `None` if there is no such value, or a sandbox hides it.
#[expect(unsafe_code, reason = "rustix has no `sysctlbyname`")]
pub(super) fn sysctl(name: &CStr) -> Option<Vec<u8>> {
    let mut value = vec![0; 64];
    let mut length = value.len();
    // SAFETY: the name ends in NUL, `length` is the size of `value`, and no new value is passed.
    let status = unsafe {
        let value = value.as_mut_ptr().cast();
        libc::sysctlbyname(name.as_ptr(), value, &raw mut length, std::ptr::null_mut(), 0)
    };
    value.truncate(length);
    (status == 0).then_some(value)
}
