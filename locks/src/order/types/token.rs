//! Zero-sized evidence of what may be taken and what is held.

use std::fmt;
use std::marker::PhantomData;
use std::ops::{Deref, DerefMut};

use super::guard::Guard;
use super::home::{StaysPut, TakenBy, Task, Thread};
use super::locking::Locking;
use super::proof::Proof;
use super::relation::{Anything, Call, Kept, Take, Within};
use super::request::Request;
use super::steps::Single;
use super::verdict::Legal;
use crate::error::Error;
use crate::order::ledger::held::{self, HeldLocks};
use crate::order::ledger::lending::Loan;
use crate::order::ledger::scope::Scope;
use crate::order::lock::Lock;

/// Permission to take locks, and proof of those that are held. It has no size.
///
/// Write a parameter as plain `Token` and let [`#[lock_level]`](macro@crate::lock_level)
/// fill in the rest. `Acquires` and `Holds` are each `()`, a level, or a tuple of levels.
///
/// A token borrows the guard or token that it came from. That of an async function is `Send`.
/// Any other stays on its thread, and lends its proof to workers with [`share`](Self::share).
pub struct Token<'a, Acquires = (), Holds = ()> {
    borrow: PhantomData<&'a mut ()>,
    holds: PhantomData<fn() -> Holds>,
    _home: StaysPut<Acquires>,
}

/// The guard that a token gets for the request `R`.
type GuardFor<'a, R, Acquires, Holds, On> =
    Guard<'a, <R as Request>::Shape, Kept<<R as Request>::Shape, Acquires, Holds>, On>;

type LockingFor<'a, R, Acquires, Holds> =
    Locking<'a, <R as Request>::Shape, Kept<<R as Request>::Shape, Acquires, Holds>, Task>;

impl<'a, Acquires, Holds> Token<'a, Acquires, Holds> {
    /// Callers vouch for the state that the type claims.
    #[inline]
    pub(super) fn vouch() -> Self {
        Self { borrow: PhantomData, holds: PhantomData, _home: StaysPut::NEW }
    }

    /// Takes a lock, or [several](crate::Request). The token is unusable until the guard is dropped.
    ///
    /// # Errors
    /// [`Error::Busy`] at the deadline; see [`Error`] for the rest. Nothing of the request stays held.
    #[track_caller]
    pub fn lock<R>(
        &mut self,
        request: R,
    ) -> Result<GuardFor<'_, R, Acquires, Holds, R::Home>, Error>
    where
        R: Take<Within<Acquires>, (Holds, Within<Acquires>), Verdict: Legal<Rule: Sized>>,
        R: TakenBy<Acquires>,
    {
        Guard::take(HeldLocks::default(), request)
    }

    /// As [`lock`](Self::lock), but uses the token up, so that the guard can be returned.
    ///
    /// # Errors
    /// As [`lock`](Self::lock).
    #[track_caller]
    pub fn into_lock<R>(
        self,
        request: R,
    ) -> Result<GuardFor<'a, R, Acquires, Holds, R::Home>, Error>
    where
        R: Take<Within<Acquires>, (Holds, Within<Acquires>), Verdict: Legal<Rule: Sized>>,
        R: TakenBy<Acquires>,
    {
        Guard::take(HeldLocks::default(), request)
    }

    /// As [`lock`](Self::lock), but waits without blocking the thread, on any executor.
    ///
    /// Use it in an async function that has `#[lock_level]`, or in a [`Scope`].
    #[track_caller]
    pub fn lock_async<R>(&mut self, request: R) -> LockingFor<'_, R, Acquires, Holds>
    where
        R: Take<Within<Acquires>, (Holds, Within<Acquires>), Verdict: Legal<Rule: Sized>>,
    {
        Locking::new(HeldLocks::default(), request)
    }

    /// As [`lock_async`](Self::lock_async), but uses the token up, so that the guard can be returned.
    #[track_caller]
    pub fn into_lock_async<R>(self, request: R) -> LockingFor<'a, R, Acquires, Holds>
    where
        R: Take<Within<Acquires>, (Holds, Within<Acquires>), Verdict: Legal<Rule: Sized>>,
    {
        Locking::new(HeldLocks::default(), request)
    }

    /// Lends a token to a function, if that function's `#[lock_level]` is legal here.
    #[inline]
    #[must_use]
    pub fn token<A: Call<H, Within<Acquires>, Holds, Verdict: Legal<Rule: Sized>>, H>(
        &mut self,
    ) -> Token<'_, A, H> {
        Token::vouch()
    }

    /// As [`token`](Self::token), but uses this one up, so that a guard can be passed on outwards.
    #[inline]
    #[must_use]
    pub fn into_token<A: Call<H, Within<Acquires>, Holds, Verdict: Legal<Rule: Sized>>, H>(
        self,
    ) -> Token<'a, A, H> {
        Token::vouch()
    }

    /// Lends what this token proves to other threads.
    #[must_use]
    pub fn share(&self) -> Proof<'_, Holds> {
        Proof::vouch(Loan::of_this_holder())
    }

    /// Checks that this thread or task holds this very lock. A writer passes for a reader.
    ///
    /// `holds(Ref)` proves that *some* ref is locked. A primitive that writes one
    /// ref of one repository calls this to be sure of which.
    ///
    /// # Errors
    /// [`Error::NotHeld`], or [`Error::InvalidName`].
    pub fn require<L: Single>(&self, lock: &Lock<L, impl Sized>) -> Result<(), Error> {
        held::require(&lock.wanted)
    }

    /// What `#[lock_level]` makes of a token that is passed as it is. See [`PassedAs`].
    #[doc(hidden)]
    #[inline]
    #[must_use]
    pub fn __pass<Choice, Expected>(self, _: Choice) -> Expected
    where
        Self: PassedAs<Expected, Choice>,
    {
        self.pass()
    }

    /// Lets `#[lock_level]` reach [`Scope`] under any name of this crate.
    #[doc(hidden)]
    #[must_use]
    pub fn __scope(&self) -> Scope {
        Scope::new()
    }
}

impl<Acquires> Token<'static, Acquires> {
    /// The root of an entry function. It proves nothing, so any declaration is sound.
    #[doc(hidden)]
    #[inline]
    #[must_use]
    pub fn __entry() -> Self {
        Self::vouch()
    }
}

impl<Acquires, Holds> fmt::Debug for Token<'_, Acquires, Holds> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Token")
    }
}

/// The identity, with our words for a mismatch.
///
/// `Choice` is an integer literal's type. While that is open there are two impls, so `Expected` comes from the
/// callee. If the callee is generic, the literal falls back to `i32`, and `Expected` is then the token's own type.
#[diagnostic::on_unimplemented(
    message = "this function needs a token of its own type",
    label = "expected `{Expected}`",
    note = "fix: pass `locks.token()`, which lends one and checks the order"
)]
pub trait PassedAs<Expected, Choice> {
    fn pass(self) -> Expected;
}

#[diagnostic::do_not_recommend]
impl<Any> PassedAs<Any, i32> for Any {
    #[inline]
    fn pass(self) -> Any {
        self
    }
}

#[diagnostic::do_not_recommend]
impl<Any> PassedAs<[Any; 1], u8> for Any {
    fn pass(self) -> [Any; 1] {
        [self]
    }
}

/// The root token, for a thread or task that holds nothing. It can take any level of any order.
///
/// Make one where a command starts. A second root is safe too: it never waits for a lock that is
/// out of order with what its holder really holds, but fails at once with [`Error::OrderViolation`].
#[derive(Debug)]
pub struct Unlocked(Token<'static, Anything>);

impl Unlocked {
    /// A new root.
    #[inline]
    #[must_use]
    #[expect(
        clippy::new_without_default,
        reason = "`#[lock_level]` must be able to see each new root"
    )]
    pub fn new() -> Self {
        Self(Token::vouch())
    }

    /// See [`Token::into_lock`].
    ///
    /// # Errors
    /// As [`Token::lock`].
    #[track_caller]
    pub fn into_lock<R>(
        self,
        request: R,
    ) -> Result<GuardFor<'static, R, Anything, (), Thread>, Error>
    where
        R: Take<Within<Anything>, ((), Within<Anything>), Verdict: Legal<Rule: Sized>>,
    {
        self.0.into_lock(request)
    }

    /// See [`Token::into_lock_async`].
    #[track_caller]
    pub fn into_lock_async<R>(self, request: R) -> LockingFor<'static, R, Anything, ()>
    where
        R: Take<Within<Anything>, ((), Within<Anything>), Verdict: Legal<Rule: Sized>>,
    {
        self.0.into_lock_async(request)
    }

    /// See [`Token::into_token`].
    #[inline]
    #[must_use]
    pub fn into_token<A: Call<H, Within<Anything>, (), Verdict: Legal<Rule: Sized>>, H>(
        self,
    ) -> Token<'static, A, H> {
        self.0.into_token()
    }
}

impl Deref for Unlocked {
    type Target = Token<'static, Anything>;

    #[inline]
    fn deref(&self) -> &Self::Target {
        &self.0
    }
}

impl DerefMut for Unlocked {
    #[inline]
    fn deref_mut(&mut self) -> &mut Self::Target {
        &mut self.0
    }
}
