//! Facts about this machine, its processes and its file names.

#![expect(unsafe_code, reason = "std tells none of this")]

use std::os::windows::io::{AsRawHandle, HandleOrInvalid, OwnedHandle};
use std::path::PathBuf;
use std::ptr::null_mut;
use std::time::Duration;

use windows_sys::Wdk::System::SystemInformation::{
    NtQuerySystemInformation, SystemTimeOfDayInformation,
};
use windows_sys::Win32::System::Diagnostics::ToolHelp::{
    CreateToolhelp32Snapshot, PROCESSENTRY32W, Process32FirstW, Process32NextW, TH32CS_SNAPPROCESS,
};
use windows_sys::Win32::System::SystemInformation::{
    ComputerNamePhysicalDnsHostname, GetComputerNameExW, GetTickCount64,
};

use super::{from_wide, size_for_win32};
use crate::sys::Process;

/// A kernel lock is evidence only between processes for which this is the same.
pub(crate) const SYSTEM: &str = "windows";

/// WSL and wine put Linux on the same disk, and neither system sees the other's locks.
pub(crate) const SEES_EVERY_LOCK: bool = false;

pub(crate) fn host() -> Option<String> {
    let (mut name, mut length) = ([0; 256], 256);
    // SAFETY: `name` has room for `length` units.
    let status = unsafe {
        GetComputerNameExW(ComputerNamePhysicalDnsHostname, name.as_mut_ptr(), &raw mut length)
    };
    (status != 0).then(|| from_wide(&name))
}

/// Differs after each restart. Windows has no such id, so it is the host and the time of its start.
pub(crate) fn boot_id() -> Option<String> {
    let mut fields = [0_i64; 6];
    let size = size_for_win32(&fields);
    // SAFETY: `size` is the size of `fields`, and the last output may be null.
    let status = unsafe {
        let fields = fields.as_mut_ptr().cast();
        NtQuerySystemInformation(SystemTimeOfDayInformation, fields, size, null_mut())
    };
    // Setting the clock moves the time of the start, and the bias by as much.
    let [start, _now, _zone_offset, _zone, bias, _slept] = fields;
    (status == 0).then_some(format!("{}-{:x}", host()?, start.wrapping_sub(bias)))
}

/// The time since the machine started, including any that it slept.
#[expect(clippy::unnecessary_wraps, reason = "other systems may not tell")]
pub(crate) fn uptime() -> Option<Duration> {
    // SAFETY: the call has no preconditions.
    Some(Duration::from_millis(unsafe { GetTickCount64() }))
}

/// Pids have one meaning among processes for which this and the boot id are the same.
#[expect(clippy::unnecessary_wraps, reason = "other systems may not tell")]
pub(crate) fn pid_namespace() -> Option<String> {
    Some("none".to_owned())
}

/// `None` only if the system says that there is no such process.
pub(crate) fn process(pid: u32) -> Option<Process> {
    // SAFETY: the call gives a handle that is ours to close, or the invalid one.
    let snapshot = unsafe {
        HandleOrInvalid::from_raw_handle(CreateToolhelp32Snapshot(TH32CS_SNAPPROCESS, 0))
    };
    let Ok(snapshot) = OwnedHandle::try_from(snapshot) else { return Some(Process::default()) };
    let mut entry = PROCESSENTRY32W::default();
    entry.dwSize = size_for_win32(&entry);
    // SAFETY: the snapshot is open, and `entry` states its own size.
    let mut has_entry = unsafe { Process32FirstW(snapshot.as_raw_handle(), &raw mut entry) } != 0;
    while has_entry && entry.th32ProcessID != pid {
        // SAFETY: as above.
        has_entry = unsafe { Process32NextW(snapshot.as_raw_handle(), &raw mut entry) } != 0;
    }
    has_entry.then(|| Process {
        program: Some(from_wide(&entry.szExeFile)),
        parent: Some(entry.th32ParentProcessID).filter(|parent| *parent > 0),
        is_stopped: false,
    })
}

/// Folders that this user may write, with the one that all users share first.
pub(crate) fn temp_folders() -> Vec<PathBuf> {
    let for_all_users = std::env::var_os("ProgramData").map(PathBuf::from);
    for_all_users.into_iter().chain([std::env::temp_dir()]).collect()
}

/// Bits that no other process, and no clone of this machine, will draw.
pub(crate) fn random() -> std::io::Result<u128> {
    let mut bytes = [0; 16];
    getrandom::fill(&mut bytes).map_err(std::io::Error::other)?;
    Ok(u128::from_ne_bytes(bytes))
}

/// The rule of this system that a file name breaks, beyond those of every system.
pub(crate) fn check_file_name(name: &str) -> Result<(), &'static str> {
    let stem = name.split('.').next().unwrap_or(name).trim_end_matches(' ').to_ascii_uppercase();
    let port = stem.strip_prefix("COM").or_else(|| stem.strip_prefix("LPT"));
    let is_device = ["AUX", "CON", "CONIN$", "CONOUT$", "NUL", "PRN"].contains(&stem.as_str())
        || matches!(port.map(str::parse), Some(Ok('1'..='9' | '¹' | '²' | '³')));
    if name.contains(|it| it < ' ' || r#"<>:"\|?*"#.contains(it)) {
        Err(r#"on Windows a file name has no control character, and none of < > : " \ | ? *"#)
    } else if name.ends_with(['.', ' ']) {
        Err("on Windows a file name does not end in a dot or a space")
    } else if is_device {
        Err("on Windows that is the name of a device")
    } else {
        Ok(())
    }
}

/// The opposite of `as_encoded_bytes`, for a path that is valid Unicode.
pub(crate) fn path_from_bytes(bytes: &[u8]) -> PathBuf {
    String::from_utf8_lossy(bytes).into_owned().into()
}
