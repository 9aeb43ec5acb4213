//! Which tokens and guards may move between threads.
//!
//! A move cannot be observed, so whatever is in a thread's ledger stays on that thread.
//! A task's ledger travels with the task, and its tokens and guards may too.

use std::marker::PhantomData;
use std::task::Poll;

use super::relation::Anything;
use super::steps::Steps;

/// In a [`Guard`](crate::Guard)'s type: it stays on the thread that took it.
#[derive(Debug)]
pub struct Thread(());

/// In a [`Guard`](crate::Guard)'s type: it belongs to a task, and is `Send` and `Sync`.
#[derive(Debug)]
pub struct Task(());

/// The `Acquires` of an async function's token, which is `Send`: `Token<'_, Async<Ref>>`.
///
/// `#[lock_level]` writes it. It is a type of `core`, because the attribute cannot know this crate's name.
pub type Async<Acquires = ()> = Poll<Acquires>;

/// Whether a guard's locks may be recorded in a thread's ledger.
pub trait Home {
    const IS_THREAD: bool;
}

impl Home for Thread {
    const IS_THREAD: bool = true;
}

impl Home for Task {
    const IS_THREAD: bool = false;
}

/// Where the guard for this request lives, if a token with this `Acquires` takes it.
pub trait TakenBy<Acquires> {
    type Home: Home;
}

impl<Request> TakenBy<Anything> for Request {
    type Home = Thread;
}

impl<Request, Acquires: Steps> TakenBy<Acquires> for Request {
    type Home = Acquires::Home;
}

#[diagnostic::on_unimplemented(
    message = "this token or guard cannot leave its thread",
    label = "it is checked against its own thread's locks",
    note = "fix: for workers, make `let proof = locks.share()` here and call `proof.with(|mut locks| ..)` there",
    note = "to move a guard, `detach()` it; to keep one across `.await`, take it with `lock_async`"
)]
pub(super) trait Movable {}

#[diagnostic::do_not_recommend]
impl Movable for Task {}
#[diagnostic::do_not_recommend]
impl<Acquires> Movable for Poll<Acquires> {}
/// A root proves nothing, so moving it is the same as making a new one.
#[diagnostic::do_not_recommend]
impl Movable for Anything {}

/// Makes its owner `Send` and `Sync` only if `On` is [`Movable`], whose text is then the error.
pub(super) struct StaysPut<On>(PhantomData<*const On>);

impl<On> StaysPut<On> {
    pub(super) const NEW: Self = Self(PhantomData);
}

// SAFETY: it has no data, and the pointer is only in its type.
#[expect(unsafe_code, reason = "only an impl with a bound can word the error")]
unsafe impl<On: Movable> Send for StaysPut<On> {}
// SAFETY: as above.
#[expect(unsafe_code, reason = "only an impl with a bound can word the error")]
unsafe impl<On: Movable> Sync for StaysPut<On> {}
