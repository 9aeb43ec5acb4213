//! A holder that is not a thread.

use std::fmt;
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll};

use super::holder::Ledger;
use super::stack::{self, Frame};

/// A holder of locks that is not tied to a thread, such as a task.
///
/// `#[lock_level]` makes one for each call of an async function that acquires locks.
/// Make your own for a future or a job that no such function wraps:
///
/// ```
/// use mkit_locks::{Error, Repo, Scope, Unlocked};
///
/// fn refresh(repo: Repo) -> impl Future<Output = Result<(), Error>> + Send {
///     Scope::new().run(async move {
///         let tree = Unlocked::new().into_lock_async(repo.worktree()).await?;
///         tree.proof::<()>().require(&repo.worktree())
///     })
/// }
/// ```
///
/// Locks that are taken in a scope are its own. They are checked against those of the scopes
/// around it, and of the thread that runs it, but not against those of other tasks.
///
/// Outside any scope, a guard from `lock_async` is a holder by itself. Then only the guards taken from
/// it are checked against it, and `require` finds its locks only inside [`Proof::with`](crate::Proof::with).
pub struct Scope(Arc<Ledger>);

impl Scope {
    /// A holder that holds nothing.
    #[must_use]
    pub fn new() -> Self {
        Self(Ledger::new())
    }

    /// Runs `work` as this holder. A job that is run in pieces, on any threads, enters it for each.
    pub fn enter<R>(&self, work: impl FnOnce() -> R) -> R {
        stack::enter([Frame::own(&self.0)], work)
    }

    /// Runs `future` as this holder, whichever threads poll it.
    ///
    /// If it returns a guard, the scope that awaited it holds those locks from then on.
    pub fn run<F: Future>(self, future: F) -> Scoped<F> {
        Scoped { scope: self, future: Some(Box::pin(future)) }
    }

    /// For `#[lock_level]` on a function that makes its own future: the making is part of the scope too.
    #[doc(hidden)]
    pub fn __start<F: Future>(self, make: impl FnOnce() -> F) -> Scoped<F> {
        let future = self.enter(make);
        self.run(future)
    }
}

impl Default for Scope {
    fn default() -> Self {
        Self::new()
    }
}

impl fmt::Debug for Scope {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Scope").field(&self.0.holder).finish()
    }
}

/// The future of [`Scope::run`].
#[must_use = "nothing runs until this is awaited"]
pub struct Scoped<F> {
    scope: Scope,
    /// `None` only while it is dropped.
    future: Option<Pin<Box<F>>>,
}

impl<F: Future> Future for Scoped<F> {
    type Output = F::Output;

    fn poll(self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<F::Output> {
        let Self { scope, future } = self.get_mut();
        let Some(future) = future else { return Poll::Pending };
        let outcome = scope.enter(|| future.as_mut().poll(context));
        if outcome.is_ready()
            && let Some(outer) = stack::scope_ledger()
        {
            outer.inherit(&scope.0);
        }
        outcome
    }
}

impl<F> Drop for Scoped<F> {
    fn drop(&mut self) {
        // The destructors of a cancelled task still run under its locks.
        self.scope.enter(|| self.future = None);
    }
}

impl<F> fmt::Debug for Scoped<F> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Scoped").field("scope", &self.scope).finish_non_exhaustive()
    }
}
