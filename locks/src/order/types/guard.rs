//! Held locks, and the proofs that they give.

use std::fmt;
use std::fs::File;
use std::marker::PhantomData;
use std::mem;
use std::panic::Location;

use super::detached::Detached;
use super::home::{Home, StaysPut, Task, Thread};
use super::locking::Locking;
use super::proof::Proof;
use super::relation::{After, Call, Take, Within};
use super::request::Request;
use super::steps::{Nonempty, Single};
use super::token::Token;
use super::verdict::Legal;
use crate::error::Error;
use crate::file::lock_file::LockName;
use crate::order::ledger::held::HeldLocks;
use crate::order::ledger::take::take;
use crate::order::lock::Lock;

/// Holds the locks of one [`Request`] until it is dropped.
///
/// `Taken` mirrors the request, as in `Guard<'a, Ref>` or `Guard<'a, (Option<History>, Ref)>`.
/// `Outer` is what its token proved. A guard borrows what it came from. It stays on its thread,
/// unless it is a [`TaskGuard`] or is [detached](Self::detach).
#[must_use = "dropping the guard releases the lock; bind it to a name such as `_held`"]
pub struct Guard<'a, Taken, Outer = (), On = Thread> {
    held: HeldLocks,
    borrow: PhantomData<&'a mut ()>,
    state: PhantomData<fn() -> (Taken, Outer)>,
    _home: StaysPut<On>,
}

/// The guard that `lock_async` gives, as does `lock` in an async function. It is `Send` and `Sync`.
pub type TaskGuard<'a, Taken, Outer = ()> = Guard<'a, Taken, Outer, Task>;

type Locked<'a, Taken, Outer, On> = Result<Guard<'a, Taken, Outer, On>, Error>;

impl<Taken, Outer, On> Guard<'_, Taken, Outer, On> {
    /// Callers vouch that the types describe it.
    pub(super) fn vouch(held: HeldLocks) -> Self {
        Self { held, borrow: PhantomData, state: PhantomData, _home: StaysPut::NEW }
    }
}

impl<'a, Taken, Outer, On: Home> Guard<'a, Taken, Outer, On> {
    /// Callers vouch that the request is in order, and that `Taken` describes the result.
    #[track_caller]
    pub(super) fn take(already: HeldLocks, request: impl Request) -> Result<Self, Error> {
        take(already, request.into_steps(), On::IS_THREAD, Location::caller()).map(Self::vouch)
    }

    /// Takes a later lock. This guard is unusable until the new one is dropped.
    ///
    /// # Errors
    /// As [`Token::lock`].
    #[track_caller]
    pub fn lock<R: Take<After<Taken>, (Outer, Taken), Verdict: Legal<Rule: Sized>>>(
        &mut self,
        request: R,
    ) -> Locked<'_, R::Shape, (Outer, Taken), On> {
        Guard::take(self.held.nested(), request)
    }

    /// Takes a later lock, and returns one guard for both.
    ///
    /// # Errors
    /// As [`Token::lock`]. This guard's locks are then released too.
    #[track_caller]
    pub fn into_lock<R: Take<After<Taken>, (Outer, Taken), Verdict: Legal<Rule: Sized>>>(
        mut self,
        request: R,
    ) -> Locked<'a, (Taken, R::Shape), Outer, On> {
        Guard::take(mem::take(&mut self.held), request)
    }

    /// As [`lock`](Self::lock), but waits without blocking the thread.
    #[track_caller]
    pub fn lock_async<R: Take<After<Taken>, (Outer, Taken), Verdict: Legal<Rule: Sized>>>(
        &mut self,
        request: R,
    ) -> Locking<'_, R::Shape, (Outer, Taken)> {
        Locking::new(self.held.nested(), request)
    }

    /// As [`into_lock`](Self::into_lock), but waits without blocking the thread.
    #[track_caller]
    pub fn into_lock_async<R: Take<After<Taken>, (Outer, Taken), Verdict: Legal<Rule: Sized>>>(
        mut self,
        request: R,
    ) -> Locking<'a, (Taken, R::Shape), Outer, On> {
        Locking::new(mem::take(&mut self.held), request)
    }

    /// Lends a token to a function, if that function's `#[lock_level]` is legal here.
    #[inline]
    #[must_use]
    pub fn token<A: Call<H, After<Taken>, (Outer, Taken), Verdict: Legal<Rule: Sized>>, H>(
        &mut self,
    ) -> Token<'_, A, H> {
        Token::vouch()
    }

    /// Lends a token that also proves the level of `member`, a lock in this guard's batch or `Option`.
    ///
    /// # Errors
    /// [`Error::NotHeld`] if this guard does not [cover](Self::covers) it, or [`Error::InvalidName`].
    pub fn token_for<L: Single, A, H>(
        &mut self,
        member: &Lock<L, impl Sized>,
    ) -> Result<Token<'_, A, H>, Error>
    where
        // `Within<()>` keeps the member from counting as the position.
        A: Call<H, After<Taken>, (L, Within<()>, Outer, Taken), Verdict: Legal<Rule: Sized>>,
    {
        self.held.hold_of(&member.wanted).map(|_| Token::vouch())
    }

    /// Lends a token from a shared reference, to a function that declares only `holds(..)`.
    #[inline]
    #[must_use]
    pub fn proof<H>(&self) -> Token<'_, (), H>
    where
        (): Call<H, After<Taken>, (Outer, Taken), Verdict: Legal<Rule: Sized>>,
    {
        Token::vouch()
    }

    /// Lends what this guard proves to other threads.
    #[must_use]
    pub fn share(&self) -> Proof<'_, (Outer, Taken)> {
        Proof::vouch(self.held.lend_with_outer())
    }

    /// Whether this guard itself holds `lock`: the same level, name and folder. A writer passes for a reader.
    #[must_use]
    pub fn covers<L: Single>(&self, lock: &Lock<L, impl Sized>) -> bool {
        self.held.covers(&lock.wanted)
    }

    /// The open file of a lock that this guard [covers](Self::covers). Do not lock or unlock it.
    ///
    /// That of an `existing` level is open for reading only. Any other is open for writing only
    /// on Linux's SMB client, where closing a readable file can unlock it for other processes.
    ///
    /// # Errors
    /// [`Error::NotHeld`], or [`Error::InvalidName`].
    pub fn file<L: Single>(&self, lock: &Lock<L, impl Sized>) -> Result<&File, Error> {
        Ok(self.held.hold_of(&lock.wanted)?.sentinel())
    }

    /// The locks that this guard holds, in the order taken.
    pub fn locks(&self) -> impl Iterator<Item = &LockName> {
        self.held.names()
    }

    /// Lets programs that this process starts from now on keep this guard's locks, as `flock(1)` does.
    ///
    /// # Errors
    /// [`Error::Io`].
    pub fn pass_to_children(&self) -> Result<(), Error> {
        self.held.pass_to_children()
    }

    /// Keeps every lock, but records only the last step in the type.
    ///
    /// One struct field can then store a ref's guard, with or without a history lock before it.
    pub fn narrow(mut self) -> Guard<'a, Taken::Last, (), On>
    where
        Taken: Nonempty,
    {
        Guard::vouch(mem::take(&mut self.held))
    }

    /// Keeps every lock, in a guard that borrows nothing and can move to any thread.
    ///
    /// The locks then belong to no thread or task, so later requests are not checked against them.
    pub fn detach(mut self) -> Detached {
        Detached::new(mem::take(&mut self.held))
    }
}

/// The field does the releasing. This impl makes the guard's borrow last until
/// then: without it, the parent would be usable while the files are still locked.
impl<Taken, Outer, On> Drop for Guard<'_, Taken, Outer, On> {
    #[inline]
    fn drop(&mut self) {}
}

impl<Taken, Outer, On> fmt::Debug for Guard<'_, Taken, Outer, On> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Guard").field(&self.held).finish()
    }
}
