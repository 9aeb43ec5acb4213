//! Cargo's package cache, for a tool that works beside real cargo.
//!
//! Cargo makes three modes out of two files, in `src/cargo/util/cache_lock.rs`. It panics on
//! a reader under a download, and on an upgrade. Here neither compiles.
//!
//! | Mode | `.package-cache-mutate` | `.package-cache` |
//! |---|---|---|
//! | [`download`] | | exclusive |
//! | [`shared`] | shared | |
//! | [`mutate`] | exclusive | exclusive |

pub mod order;

use mkit_locks::{Error, Folder, Guard, Shared, Token, lock_level};

use order::{Contents, Downloads};

/// For resolving and downloading. Builds go on meanwhile.
#[lock_level(acquires(Downloads))]
pub fn download<'a>(locks: Token<'a>, home: &Folder) -> Result<Guard<'a, Downloads>, Error> {
    locks.into_lock(Downloads::at(home).no_timeout())
}

/// For reading sources. Only a mutation has to wait.
#[lock_level(acquires(Shared<Contents>))]
pub fn shared<'a>(locks: Token<'a>, home: &Folder) -> Result<Guard<'a, Shared<Contents>>, Error> {
    locks.into_lock(Contents::at(home).shared().no_timeout())
}

/// For changing or deleting what is there. Everyone else waits.
#[lock_level(acquires(Contents))]
pub fn mutate<'a>(
    locks: Token<'a>,
    home: &Folder,
) -> Result<Guard<'a, (Contents, Downloads)>, Error> {
    locks.into_lock((Contents::at(home).no_timeout(), Downloads::at(home).no_timeout()))
}
