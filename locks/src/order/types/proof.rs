//! A proof that workers borrow.

use std::fmt;
use std::marker::PhantomData;

use super::token::Token;
use crate::order::ledger::lending::Loan;

/// What a token or guard proves, in a form that can be copied to other threads. `share` makes one.
///
/// ```
/// use mkit_locks::{Repo, Unlocked};
///
/// # let root = tempfile::tempdir()?;
/// # let repo = Repo::from_dirs(&root, &root)?;
/// let tree = Unlocked::new().into_lock(repo.worktree())?;
/// let proof = tree.share();
/// std::thread::scope(|scope| {
///     scope.spawn(|| assert!(proof.with(|locks| locks.require(&repo.worktree())).is_ok()));
/// });
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct Proof<'a, Holds> {
    loan: Loan,
    borrow: PhantomData<&'a ()>,
    holds: PhantomData<fn() -> Holds>,
}

impl<Holds> Proof<'_, Holds> {
    /// Callers vouch that `Holds` is held for the whole lifetime.
    pub(super) fn vouch(loan: Loan) -> Self {
        Self { loan, borrow: PhantomData, holds: PhantomData }
    }

    /// Runs `work` with a token that proves the same, and takes nothing.
    ///
    /// Meanwhile the lender's locks count as this thread's: `require` finds them,
    /// and whatever `work` takes from a root of its own is checked against them.
    pub fn with<R>(self, work: impl FnOnce(Token<'_, (), Holds>) -> R) -> R {
        self.loan.during(|| work(Token::vouch()))
    }
}

impl<Holds> Clone for Proof<'_, Holds> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<Holds> Copy for Proof<'_, Holds> {}

impl<Holds> fmt::Debug for Proof<'_, Holds> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Proof")
    }
}
