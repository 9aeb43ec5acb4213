//! The locks that the tests take.

use std::any::Any;
use std::path::Path;
use std::time::Duration;

use mkit_locks::{Contention, Error, Folder, LockOrder, Repo, Unlocked};

/// Longer than anything takes on a busy machine.
pub(crate) const LONG: Duration = Duration::from_mins(1);
/// Long enough to join the queue, and to judge a claim.
pub(crate) const BRIEF: Duration = Duration::from_millis(300);
pub(crate) const NOW: Duration = Duration::ZERO;

#[derive(LockOrder)]
pub(crate) enum Store {
    #[level(file = "index.lock", shared)]
    Index,
    #[level(file = "log.lock", after(Index))]
    Log,
    #[level(file = "<name>.lock", after(Log))]
    Entry,
}

/// Another program's order of the same files.
#[derive(LockOrder)]
enum Backwards {
    #[level(file = "log.lock")]
    LogFirst,
    #[level(file = "index.lock", after(LogFirst))]
    IndexLast,
}

/// A guard of any type.
pub(crate) type Held = Box<dyn Any>;

/// Takes a lock by a word, which can be sent to another process.
pub(crate) fn take(root: &Path, lock: &str, timeout: Duration) -> Result<Held, Error> {
    let folder = Folder::open(root)?;
    macro_rules! held {
        ($lock:expr) => {
            Box::new(Unlocked::new().into_lock($lock.timeout(timeout))?)
        };
    }
    Ok(match lock {
        "index" => held!(Index::at(&folder)),
        "index-shared" => held!(Index::at(&folder).shared()),
        "log" => held!(Log::at(&folder)),
        "log-first" => held!(LogFirst::at(&folder)),
        "index-last" => held!(IndexLast::at(&folder)),
        "worktree" => held!(Repo::open(root)?.worktree()),
        name => held!(Entry::at(&folder, name)),
    })
}

#[track_caller]
pub(crate) fn busy<T>(result: Result<T, Error>) -> Box<Contention> {
    match result {
        Err(Error::Busy(contention)) => contention,
        Err(other) => panic!("expected the lock to be busy, but: {other}"),
        Ok(_) => panic!("expected the lock to be busy, but it was taken"),
    }
}
