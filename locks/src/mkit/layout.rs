//! Finding a tree's state dir and common dir.

use std::fs;
use std::io::{self, ErrorKind, Read};
use std::path::{Component, Path, PathBuf};

use crate::Error;

pub(super) const MKIT_DIR: &str = ".mkit";
const POINTER_PREFIX: &str = "mkitdir: ";
/// mkit's own limit.
const MAX_POINTER_BYTES: usize = 4096;

#[derive(Debug)]
pub(super) struct Layout {
    pub(super) common_dir: PathBuf,
    pub(super) state_dir: PathBuf,
}

impl Layout {
    /// `None` if `root` has no `.mkit`.
    pub(super) fn of(root: &Path) -> Result<Option<Self>, Error> {
        // Without a trailing `/` or `.`, which would hide that it is a symlink.
        let root = root.components().as_path();
        let dot_mkit = root.join(MKIT_DIR);
        if dot_mkit.is_dir() {
            return Ok(Some(Self { common_dir: dot_mkit.clone(), state_dir: dot_mkit }));
        }
        let Some(state_dir) = read_pointer(&dot_mkit, POINTER_PREFIX)? else {
            return Ok(None);
        };
        let state_dir = follow(root, &state_dir);
        if !state_dir.is_dir() {
            let reason = format!("it points to `{}`, which is not a folder", state_dir.display());
            return Err(Error::NotARepository { path: dot_mkit, reason });
        }
        let way_back = read_pointer(&state_dir.join("commondir"), "")?;
        let common_dir = follow(&state_dir, &way_back.unwrap_or_else(|| "../..".into()));
        Ok(Some(Self { common_dir, state_dir }))
    }
}

/// `start.join(way)`, with its symlinks kept, but without a detour through a folder that `..` leaves again.
///
/// Locks follow this path, and the common dir must stay in reach once a tree's folders are removed.
fn follow(start: &Path, way: &Path) -> PathBuf {
    let mut path = start.to_owned();
    for step in way.components() {
        let is_real_folder = || fs::symlink_metadata(&path).is_ok_and(|found| found.is_dir());
        if step == Component::ParentDir && path.file_name().is_some() && is_real_folder() {
            path.pop();
        } else {
            path.push(step);
        }
    }
    path
}

fn unreadable(path: &Path, cause: io::Error) -> Error {
    match cause.kind() {
        ErrorKind::Unsupported => Error::Unsupported,
        _ => Error::Io { path: path.into(), cause },
    }
}

pub(super) fn is_absent(cause: &io::Error) -> bool {
    matches!(cause.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory)
}

/// `None` if the file does not exist.
fn read_pointer(path: &Path, prefix: &str) -> Result<Option<PathBuf>, Error> {
    let damaged = |reason| Error::NotARepository { path: path.into(), reason };
    match fs::symlink_metadata(path) {
        Err(cause) if is_absent(&cause) => return Ok(None),
        Err(cause) => return Err(unreadable(path, cause)),
        // Opening a FIFO would block, and mkit refuses a symlink here.
        Ok(found) if !found.is_file() => return Err(damaged("it is not a regular file".into())),
        Ok(_) => {}
    }
    let mut bytes = Vec::new();
    let read = fs::File::open(path)
        .and_then(|file| file.take(MAX_POINTER_BYTES as u64 + 1).read_to_end(&mut bytes));
    read.map_err(|cause| unreadable(path, cause))?;
    parse_pointer(&bytes, prefix).map(Some).map_err(damaged)
}

/// One line, `prefix` and a path. Spaces belong to the path, as they do for mkit.
fn parse_pointer(bytes: &[u8], prefix: &str) -> Result<PathBuf, String> {
    if bytes.len() > MAX_POINTER_BYTES {
        return Err(format!("a pointer file has at most {MAX_POINTER_BYTES} bytes"));
    }
    let line = bytes.strip_suffix(b"\r\n").or(bytes.strip_suffix(b"\n")).unwrap_or(bytes);
    match line.strip_prefix(prefix.as_bytes()) {
        Some(path) if !path.is_empty() && !path.contains(&b'\n') && !path.contains(&0) => {
            Ok(path_from_bytes(path))
        }
        _ => {
            let found = String::from_utf8_lossy(bytes);
            let start = &found[..found.floor_char_boundary(200)];
            Err(format!("expected the one line `{prefix}<path>`, found `{start}`"))
        }
    }
}

/// Only on Unix can a path be any bytes.
fn path_from_bytes(bytes: &[u8]) -> PathBuf {
    #[cfg(unix)]
    let text: &std::ffi::OsStr = std::os::unix::ffi::OsStrExt::from_bytes(bytes);
    #[cfg(not(unix))]
    let text = String::from_utf8_lossy(bytes).into_owned();
    text.into()
}

#[cfg(test)]
mod tests;
