//! `mkit-locks clear`.

use std::path::{Path, PathBuf};

use mkit_locks::{Liveness, LockStatus};

use crate::failure::{BUSY, Failure, USAGE};
use crate::output::{print, printable};
use crate::place::Place;

#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    /// Clear only these locks: each a name from `status`, or the path of a lock's file
    #[arg(value_name = "LOCK")]
    names: Vec<PathBuf>,
    /// Also remove a named claim that cannot be judged. If its owner is alive, the lock gets two holders
    #[arg(long, requires = "names")]
    force: bool,
    #[command(flatten)]
    place: Place,
}

impl Args {
    pub(crate) fn clear(&self, start: &Path) -> Result<(), Failure> {
        let locks = self.place.locks(start)?;
        // Every name is resolved first, so that a mistake in one removes nothing.
        let chosen: Vec<&LockStatus> = if self.names.is_empty() {
            let is_untidy = |it: &&LockStatus| it.liveness != Liveness::Live || it.has_leftovers;
            locks.iter().filter(is_untidy).collect()
        } else {
            self.names.iter().map(|name| find(&locks, name)).collect::<Result<_, _>>()?
        };
        if chosen.is_empty() {
            return print("nothing to clear\n");
        }
        let mut worst = None;
        for status in chosen {
            let cleared = match status.liveness {
                Liveness::Live if status.has_leftovers => status.clear().map(|_| false),
                Liveness::Live => Ok(false),
                _ if self.force => status.force_clear(),
                _ => status.clear(),
            };
            match cleared {
                Ok(is_gone) => {
                    print(&self.outcome(status, is_gone))?;
                    let should_be_gone =
                        status.liveness != Liveness::Live || !self.names.is_empty();
                    worst = worst.or((should_be_gone && !is_gone).then_some(BUSY));
                }
                // One odd file must not keep the other claims from being cleared.
                Err(error) => worst = Some(Failure::from(error).report()),
            }
        }
        worst.map_or(Ok(()), |status| Err(Failure { status, message: None }))
    }

    fn outcome(&self, status: &LockStatus, is_gone: bool) -> String {
        let lock = &status.lock;
        let holder =
            status.holder.as_ref().map(|holder| format!(" of {holder}")).unwrap_or_default();
        if is_gone {
            format!("cleared {lock}{holder}\n")
        } else if status.liveness == Liveness::Unknown && !self.force {
            format!(
                "kept {lock}{holder}: it cannot be judged from here. \
                 If no process on any host is using it, name it and add --force\n"
            )
        } else if status.liveness == Liveness::Live && status.has_leftovers {
            format!(
                "kept {lock}{holder}: it is in use. Cleared what killed processes left beside it\n"
            )
        } else {
            format!("kept {lock}{holder}: it is in use\n")
        }
    }
}

fn find<'s>(locks: &'s [LockStatus], name: &Path) -> Result<&'s LockStatus, Failure> {
    let full_path = name.canonicalize().ok();
    let is_file = |file: &PathBuf| {
        file.ends_with(name) || (full_path.is_some() && file.canonicalize().ok() == full_path)
    };
    let mut found: Vec<_> =
        locks.iter().filter(|status| Path::new(&status.lock.name) == name).collect();
    if found.is_empty() && !name.as_os_str().is_empty() {
        found.extend(
            locks.iter().filter(|status| status.claim.iter().chain([&status.path]).any(is_file)),
        );
    }
    let name = printable(&name.to_string_lossy());
    let message = match found[..] {
        [status] => return Ok(status),
        [] => format!("no held or claimed lock is called `{name}`: see `mkit-locks status`"),
        _ => {
            let files = found.iter().map(|status| {
                format!("\n  {}: {}", status.lock.level, printable(&status.path.to_string_lossy()))
            });
            format!(
                "`{name}` names several locks, so give one's file:{}",
                files.collect::<String>()
            )
        }
    };
    Err(Failure::new(USAGE, message))
}
