//! Whether a named lock may wait, as its type says.

/// In a [`Lock`](crate::Lock)'s type: it waits until its deadline.
#[derive(Debug)]
pub struct Waits(());

/// In a [`Lock`](crate::Lock)'s type: its level is `try_only`, so it needs
/// [`try_once`](crate::Lock::try_once) or [`shared`](crate::Lock::shared) before it can be taken.
#[derive(Debug)]
pub struct TryOnly(());

/// In a [`Lock`](crate::Lock)'s type: it is tried once, and can be given no deadline.
#[derive(Debug)]
pub struct Tried(());

pub trait Waiting {
    /// The same for the lock's shared side.
    type AsReader;
}

impl Waiting for Waits {
    type AsReader = Self;
}

impl Waiting for TryOnly {
    type AsReader = Waits;
}

impl Waiting for Tried {
    type AsReader = Self;
}

#[diagnostic::on_unimplemented(
    message = "cannot wait for this lock: it can only be tried",
    label = "no deadline can be given here",
    note = "fix: remove this; for a reader of a `try_only` level, call `.shared()` first"
)]
pub trait CanWait {}

#[diagnostic::do_not_recommend]
impl CanWait for Waits {}

#[diagnostic::on_unimplemented(
    message = "cannot wait for the exclusive side of a `try_only` level",
    label = "this would wait",
    note = "fix: add `.try_once()` and handle `Error::Busy`, or `.shared()` to read"
)]
pub trait CanTake {}

#[diagnostic::do_not_recommend]
impl CanTake for Waits {}
#[diagnostic::do_not_recommend]
impl CanTake for Tried {}
