//! Finding the tree that contains a folder.

use std::fs;
use std::path::{self, Path, PathBuf};

use super::layout::MKIT_DIR;

/// Any one of these shows that a `.mkit` folder is a repository's.
const REPOSITORY_ENTRIES: [&str; 5] = ["objects", "refs", "HEAD", "format", "worktrees"];

/// The root of the tree that contains `given`, whose canonical path is `real`.
pub(super) fn root_above(given: &Path, real: &Path) -> Option<PathBuf> {
    let root = real.ancestors().find(|root| {
        let dot_mkit = root.join(MKIT_DIR);
        // Anything but a folder is a pointer, or a fault that opening it reports.
        fs::symlink_metadata(&dot_mkit).is_ok() && (*root == real || !is_other_folder(&dot_mkit))
    })?;
    Some(through_symlinks_of(given, root).unwrap_or_else(|| root.to_owned()))
}

/// Whether it is a folder with another use, such as `~/.mkit` with its keys.
///
/// A repository that is still being made may be empty, or have only lock files.
fn is_other_folder(dot_mkit: &Path) -> bool {
    let is_lock_file = |entry: fs::DirEntry| entry.file_name().to_string_lossy().contains(".lock");
    !REPOSITORY_ENTRIES.iter().any(|entry| dot_mkit.join(entry).exists())
        && fs::read_dir(dot_mkit).is_ok_and(|entries| !entries.flatten().all(is_lock_file))
}

/// The way to the canonical `root` that starts as `given` does, since locks follow the caller's path.
fn through_symlinks_of(given: &Path, root: &Path) -> Option<PathBuf> {
    // On Windows, `canonicalize` spells a path differently from `Folder::path`.
    let (given, root) = (path::absolute(given).ok()?, root.canonicalize().ok()?);
    let inside = given.ancestors().filter_map(|start| {
        let depth = start.canonicalize().ok()?.strip_prefix(&root).ok()?.components().count();
        Some((depth, start))
    });
    // A symlink into the middle of the tree leaves a depth to climb.
    let (depth, start) = inside.min_by_key(|(depth, start)| (*depth, start.as_os_str().len()))?;
    Some((0..depth).fold(start.to_owned(), |path, _| path.join("..")))
}
