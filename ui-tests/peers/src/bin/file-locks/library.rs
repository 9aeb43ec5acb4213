//! The five file locks, behind one call.

use std::error::Error;
use std::fs::File;
use std::path::Path;
use std::time::Duration;

use fs4::FileExt;
use gix_lock::Marker;
use gix_lock::acquire::Fail;
use mkit_locks::{Folder, LockOrder, Unlocked};

// Two orders, so that no order check stops the deadlock trial before its processes wait.
#[derive(LockOrder)]
enum FirstOrder {
    #[level(file = "first.lock", shared)]
    First,
}

#[derive(LockOrder)]
enum SecondOrder {
    #[level(file = "second.lock")]
    Second,
}

/// As good as no deadline, for the libraries that take one.
const PATIENCE: Duration = Duration::from_secs(3600);

pub const NO_READERS: &str = "this library has no readers";

#[derive(Clone, Copy, PartialEq)]
pub enum Request {
    Write,
    TryWrite,
    Read,
}

#[derive(Clone, Copy)]
pub enum Library {
    MkitLocks,
    Std,
    Fs4,
    FdLock,
    GixLock,
}

type Outcome = Result<(), Box<dyn Error>>;

impl Library {
    pub const ALL: [Self; 5] = [Self::MkitLocks, Self::Std, Self::Fs4, Self::FdLock, Self::GixLock];

    pub fn name(self) -> &'static str {
        match self {
            Self::MkitLocks => "mkit-locks",
            Self::Std => "std",
            Self::Fs4 => "fs4",
            Self::FdLock => "fd-lock",
            Self::GixLock => "gix-lock",
        }
    }

    pub fn named(name: &str) -> Self {
        let found = Self::ALL.into_iter().find(|library| library.name() == name);
        found.expect("this program takes no arguments")
    }

    /// Runs `work` under the lock whose file is `path`.
    pub fn with_lock(self, request: Request, path: &Path, work: &dyn Fn()) -> Outcome {
        let timeout = if request == Request::TryWrite { Duration::ZERO } else { PATIENCE };
        let open = || File::options().read(true).append(true).create(true).open(path);
        match self {
            Self::MkitLocks => {
                let (mut root, folder) = (Unlocked::new(), Folder::open(path.parent().unwrap())?);
                if path.ends_with("second.lock") {
                    hold(root.lock(Second::at(&folder).timeout(timeout))?, work);
                } else if request == Request::Read {
                    hold(root.lock(First::at(&folder).shared().timeout(timeout))?, work);
                } else {
                    hold(root.lock(First::at(&folder).timeout(timeout))?, work);
                }
            }
            Self::Std => {
                let file = open()?;
                match request {
                    Request::Write => file.lock()?,
                    Request::TryWrite => file.try_lock()?,
                    Request::Read => file.lock_shared()?,
                }
                hold(file, work);
            }
            Self::Fs4 => {
                // With method syntax, these names would call std.
                let file = open()?;
                match request {
                    Request::Write => FileExt::lock(&file)?,
                    Request::TryWrite => FileExt::try_lock(&file)?,
                    Request::Read => FileExt::lock_shared(&file)?,
                }
                hold(file, work);
            }
            Self::FdLock => {
                let mut lock = fd_lock::RwLock::new(open()?);
                match request {
                    Request::Write => hold(lock.write()?, work),
                    Request::TryWrite => hold(lock.try_write()?, work),
                    Request::Read => hold(lock.read()?, work),
                }
            }
            Self::GixLock if request == Request::Read => return Err(NO_READERS.into()),
            Self::GixLock => {
                let (resource, fail) = (path.with_extension(""), Fail::from(timeout));
                let marker =
                    Marker::acquire_to_hold_resource(resource, fail, None, Default::default());
                hold(marker.map_err(|error| format!("{error:#}"))?, work);
            }
        }
        Ok(())
    }
}

fn hold<Guard>(_guard: Guard, work: &dyn Fn()) {
    work();
}
