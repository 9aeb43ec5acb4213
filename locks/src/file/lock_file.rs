//! What a lock is called, and where its sentinel is.

use std::fmt;
use std::path::PathBuf;

use super::folder::Folder;
use super::part::{MAX_FILE_NAME_BYTES, SUFFIXES};
use crate::sys;
use crate::text::Printable;

/// A lock as a person would name it.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct LockName {
    /// The level, such as `Ref`.
    pub level: &'static str,
    /// The plain name, such as `refs/heads/main`. For a level with one file, that file's name.
    pub name: String,
}

impl LockName {
    /// The lock called `name` in `level`.
    pub fn new(level: &'static str, name: impl Into<String>) -> Self {
        Self { level, name: name.into() }
    }
}

impl fmt::Display for LockName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "the {} lock `{}`", self.level, Printable(&self.name))
    }
}

/// One lock's place on disk.
#[derive(Debug, Clone)]
pub(crate) struct LockFile {
    pub(crate) name: LockName,
    pub(crate) folder: Folder,
    pub(crate) sentinel: String,
    /// The sentinel is someone's data, which locking neither creates nor writes.
    pub(crate) must_exist: bool,
}

impl LockFile {
    pub(crate) fn path(&self) -> PathBuf {
        self.folder.path().join(&self.sentinel)
    }
}

/// The error is the rule that a sentinel's name breaks.
pub(crate) fn check_file_name(file: &str) -> Result<(), &'static str> {
    if file.len() > MAX_FILE_NAME_BYTES {
        Err("its file's name would be longer than 255 bytes")
    } else if file.bytes().any(|byte| matches!(byte, b'/' | 0)) || file == "." || file == ".." {
        Err("it must make a plain file name, without `/` or NUL")
    } else if SUFFIXES.iter().any(|suffix| file.ends_with(suffix)) {
        Err("files that end in `.holder`, `.claims` or `.queue` belong to other locks")
    } else {
        sys::machine::check_file_name(file)
    }
}

/// BLAKE3, in lowercase hexadecimal.
pub(crate) fn digest(name: &str) -> String {
    blake3::hash(name.as_bytes()).to_hex().as_str().to_owned()
}
