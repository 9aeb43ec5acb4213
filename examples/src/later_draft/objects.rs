//! Writing and deleting objects, which `format` keeps apart.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use mkit_locks::{Error, Shared, Token, lock_level};

use super::order::{Format, Registry, Worktree};
use super::store::Store;
use crate::Done;

/// A bulk write. It can be called under any lock but gc's own hold of `format`.
#[lock_level(acquires(Shared<Format>))]
pub fn write(locks: Token, store: &Store, work: &dyn Fn()) -> Done {
    let _writing = locks.lock(store.format().shared())?;
    work();
    Ok(())
}

/// Keeps gc from deleting anything for its whole length, and moves one branch after another.
///
/// It waits for the tree for as long as it takes, says so once, and stops when `interrupted` is set.
#[lock_level(acquires(Worktree))]
pub fn fetch(
    locks: Token,
    store: &Store,
    branches: &[&str],
    interrupted: Arc<AtomicBool>,
    work: &dyn Fn(),
) -> Done {
    let tree =
        store.main_tree().no_timeout().cancel_when(move || interrupted.load(Ordering::SeqCst));
    let mut fetching = locks.lock(store.format().shared())?;
    for name in branches {
        let mut branch = fetching.lock((tree.clone(), store.reference(name)))?;
        write(branch.token(), store, work)?;
    }
    Ok(())
}

/// Deletes each object for which no write is under way, and returns those that it had to keep.
#[lock_level(acquires(Registry))]
pub fn gc<'a>(
    locks: Token,
    store: &Store,
    unreachable: &[&'a str],
    delete: &dyn Fn(&str),
) -> Result<Vec<&'a str>, Error> {
    let mut trees = locks.lock((store.registry(), store.all_trees()))?;
    let mut kept = Vec::new();
    for &object in unreachable {
        match trees.lock(store.format().try_once()) {
            Ok(_alone) => delete(object),
            Err(Error::Busy(_)) => kept.push(object),
            Err(other) => return Err(other),
        }
    }
    Ok(kept)
}
