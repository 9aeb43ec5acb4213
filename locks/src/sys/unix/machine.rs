//! Facts about this machine, its processes and its file names.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;

pub(crate) use super::os::{boot_id, pid_namespace, process, uptime};

/// A kernel lock is evidence only between processes for which this is the same.
pub(crate) const SYSTEM: &str = std::env::consts::OS;

/// Whether a file that is empty for a moment can be told, by its lock, from one that was abandoned.
///
/// It is false on a system that can share a local disk with another whose locks it does not see.
pub(crate) const SEES_EVERY_LOCK: bool = true;

#[expect(clippy::unnecessary_wraps, reason = "other systems may not tell")]
pub(crate) fn host() -> Option<String> {
    Some(rustix::system::uname().nodename().to_string_lossy().into_owned())
}

/// Folders that every user may write, with those that outlast a restart first.
pub(crate) fn temp_folders() -> Vec<PathBuf> {
    vec!["/var/tmp".into(), "/tmp".into(), std::env::temp_dir(), "/dev/shm".into()]
}

/// Bits that no other process, and no clone of this machine, will draw.
pub(crate) fn random() -> std::io::Result<u128> {
    let mut bytes = [0; 16];
    getrandom::fill(&mut bytes).map_err(std::io::Error::other)?;
    Ok(u128::from_ne_bytes(bytes))
}

/// The rule of this system that a file name breaks, beyond those of every system.
#[expect(clippy::unnecessary_wraps, reason = "other systems have such rules")]
pub(crate) fn check_file_name(_name: &str) -> Result<(), &'static str> {
    Ok(())
}

/// The opposite of `as_encoded_bytes`.
pub(crate) fn path_from_bytes(bytes: &[u8]) -> PathBuf {
    OsStr::from_bytes(bytes).into()
}
