//! Held locks that belong to no thread or task.

use std::fs::File;
use std::panic::{RefUnwindSafe, UnwindSafe};

use super::proof::Proof;
use super::steps::Single;
use crate::error::Error;
use crate::file::lock_file::LockName;
use crate::order::ledger::held::HeldLocks;
use crate::order::lock::Lock;

/// Holds locks until it is dropped, on any thread. [`Guard::detach`](crate::Guard::detach) makes one.
///
/// No request is checked against its locks, except inside a [proof](Self::share) of one.
/// Asking for one of them again is an ordinary wait.
#[derive(Debug)]
#[must_use = "dropping the guard releases the lock; bind it to a name such as `_held`"]
pub struct Detached(HeldLocks);

impl Detached {
    pub(super) fn new(held: HeldLocks) -> Self {
        Self(held.into_own_ledger())
    }

    /// A proof of `member`, for functions that declare `holds(..)`.
    ///
    /// # Errors
    /// [`Error::NotHeld`] if this guard does not [cover](Self::covers) it, or [`Error::InvalidName`].
    pub fn share<L: Single>(&self, member: &Lock<L, impl Sized>) -> Result<Proof<'_, L>, Error> {
        self.0.hold_of(&member.wanted).map(|_| Proof::vouch(self.0.lend_alone()))
    }

    /// See [`Guard::covers`](crate::Guard::covers).
    #[must_use]
    pub fn covers<L: Single>(&self, lock: &Lock<L, impl Sized>) -> bool {
        self.0.covers(&lock.wanted)
    }

    /// See [`Guard::file`](crate::Guard::file).
    ///
    /// # Errors
    /// [`Error::NotHeld`], or [`Error::InvalidName`].
    pub fn file<L: Single>(&self, lock: &Lock<L, impl Sized>) -> Result<&File, Error> {
        Ok(self.0.hold_of(&lock.wanted)?.sentinel())
    }

    /// The locks that it holds, in the order taken.
    pub fn locks(&self) -> impl Iterator<Item = &LockName> {
        self.0.names()
    }

    /// See [`Guard::pass_to_children`](crate::Guard::pass_to_children).
    ///
    /// # Errors
    /// [`Error::Io`].
    pub fn pass_to_children(&self) -> Result<(), Error> {
        self.0.pass_to_children()
    }
}

// Its locks never change, so a panic cannot leave it half updated.
impl UnwindSafe for Detached {}
impl RefUnwindSafe for Detached {}
