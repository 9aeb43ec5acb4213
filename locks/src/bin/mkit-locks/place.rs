//! Where `status` and `clear` look: in a repository, or in folders of any order.

use std::path::{Path, PathBuf};

use mkit_locks::{Error, Folder, LockName, LockStatus, Repo};

use crate::failure::Failure;

#[derive(Debug, clap::Args)]
pub(crate) struct Place {
    /// Look at the locks directly in this folder, whatever their order, and not at a repository's. Can be repeated
    #[arg(long = "folder", value_name = "DIR")]
    folders: Vec<PathBuf>,
}

impl Place {
    /// `start` is the folder that the command is to act as if it were started in.
    pub(crate) fn locks(&self, start: &Path) -> Result<Vec<LockStatus>, Failure> {
        if self.folders.is_empty() {
            return Ok(Repo::discover(start).map_err(suggest_folder)?.status()?);
        }
        let folders = self.folders.iter().map(|folder| Folder::open(start.join(folder)));
        let mut folders = folders.collect::<Result<Vec<_>, _>>()?;
        folders.sort_by(|one, other| one.path().cmp(other.path()));
        folders.dedup_by(|one, other| one.path() == other.path());
        // A level's name has to be static, and this process ends once it has printed them.
        Ok(LockStatus::survey(&folders, &|_, file, level| {
            Some(LockName::new(level.map_or("file", |level| level.to_owned().leak()), file))
        })?)
    }
}

fn suggest_folder(error: Error) -> Failure {
    let is_elsewhere = matches!(&error, Error::NotARepository { path, .. } if path.is_dir());
    let mut failure = Failure::from(error);
    if let Some(message) = failure.message.as_mut().filter(|_| is_elsewhere) {
        message.push_str(". For another program's locks, add `--folder DIR`");
    }
    failure
}
