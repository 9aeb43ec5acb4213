//! A second view of a folder. `flock` in one view does not exclude `flock` in another.

use std::path::Path;
use std::process::Command;

use tempfile::TempDir;

pub struct Mount(TempDir);

impl Mount {
    /// `None` if `bindfs` is missing or may not mount.
    pub fn of(folder: &Path) -> Option<Self> {
        let view = tempfile::tempdir().unwrap();
        let status = Command::new("bindfs").arg(folder).arg(view.path()).status().ok()?;
        status.success().then(|| Self(view))
    }

    pub fn path(&self) -> &Path {
        self.0.path()
    }
}

impl Drop for Mount {
    fn drop(&mut self) {
        let status = Command::new("umount").arg("--lazy").arg(self.path()).status().unwrap();
        assert!(status.success(), "{} is still mounted", self.path().display());
    }
}
