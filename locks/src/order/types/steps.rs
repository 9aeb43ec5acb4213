//! How types describe locks: a level, a reader, a batch, an `Option`, or a tuple of those.

use std::marker::PhantomData;
use std::task::Poll;

use super::home::{Home, Task, Thread};
use super::relation::After;
use super::token::Token;
use super::verdict::{Allowed, And, If, No, Verdict};
use crate::order::declaration::{Level, Listable, Readable};

/// In a type, a reader's hold of level `L`. [`Lock::shared`](crate::Lock::shared) asks for one.
///
/// `holds(Shared<L>)` accepts a reader or a writer, and `holds(L)` only a writer.
#[derive(Debug)]
pub struct Shared<L>(PhantomData<L>);

/// In a type, any number of locks of one level. It may be none, so it proves nothing by itself.
#[derive(Debug)]
pub struct Batch<L>(PhantomData<L>);

/// In a type, every lock of level `L` that existed once their parent was held. It implies `L`.
#[derive(Debug)]
pub struct All<L>(PhantomData<L>);

/// One step of a request, or one name in `acquires(..)` or `holds(..)`.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a lock level",
    label = "expected a level",
    note = "`Shared<Level>` needs `shared` in that level's `#[level(..)]`"
)]
pub trait Step {
    type Level: Level;
    /// The level, or `Shared` of it.
    type InMode;
    type IsShared: Verdict;
    /// Whether it is a reader that may come at any point of the order.
    type IsAnywhere: Verdict;
    /// Whether taking it proves that a lock of the level is held.
    type ProvesOne: Verdict;
    /// Whether it stands for every lock of the level.
    type IsAll: Verdict;
    /// What must be held before it is taken.
    type Needs: Steps;
    /// Carries the error for needing it where it is not held.
    type Unheld;
}

/// One lock: a level, or a [`Shared`] one.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not one lock",
    label = "expected one lock",
    note = "name the members one at a time"
)]
pub trait Single: Step {}

#[diagnostic::do_not_recommend]
impl<L: Level> Single for L {}
impl<L: Readable> Single for Shared<L> {}

/// Gives back `L` only once its order is known, so that a type that is no level causes one error.
pub trait Declares {
    type Level<L: Level>: Level;
}

impl<Order> Declares for Order {
    type Level<L: Level> = L;
}

/// `Shared<L>`, but unknown if `L` has no readers, so that this too causes one error.
pub(in crate::order) type SharedOf<L> = Shared<<<L as Readable>::Unread as Declares>::Level<L>>;

impl<L: Level> Step for L {
    type Level = <L::Order as Declares>::Level<L>;
    type InMode = Self::Level;
    type IsShared = No;
    type IsAnywhere = No;
    type ProvesOne = Allowed;
    type IsAll = No;
    type Needs = ();
    type Unheld = L::Unheld;
}

impl<L: Readable> Step for Shared<L> {
    type Level = L;
    type InMode = Self;
    type IsShared = Allowed;
    type IsAnywhere = L::ReadsAnywhere;
    type ProvesOne = Allowed;
    type IsAll = No;
    type Needs = ();
    type Unheld = L::Unread;
}

impl<L: Listable> Step for All<L> {
    type Level = L;
    type InMode = L;
    type IsShared = No;
    type IsAnywhere = No;
    type ProvesOne = Allowed;
    type IsAll = Allowed;
    type Needs = L::Parent;
    type Unheld = L::NotAllHeld;
}

/// A step that takes its place in the order even if it turns out to be no lock.
macro_rules! perhaps_none {
    ($wrapper:ident) => {
        impl<S: Step> Step for $wrapper<S> {
            type Level = S::Level;
            type InMode = S::InMode;
            type IsShared = S::IsShared;
            type IsAnywhere = S::IsAnywhere;
            type ProvesOne = No;
            type IsAll = No;
            type Needs = S::Needs;
            type Unheld = S::Unheld;
        }
    };
}

perhaps_none!(Batch);
perhaps_none!(Option);

/// What the derive writes for each level, so that an entry function can name any step first.
macro_rules! entry {
    ($wrapper:ident) => {
        impl<L> $wrapper<L> {
            #[doc(hidden)]
            #[inline]
            #[must_use]
            pub fn __entry<Acquires>() -> Token<'static, Acquires> {
                Token::__entry()
            }
        }
    };
}

entry!(Shared);
entry!(All);

/// Any number of steps, in tuples.
#[diagnostic::on_unimplemented(
    message = "one of `{Self}` is not a lock level",
    label = "expected levels",
    note = "use types from `mkit_locks::level`, or ones made by `#[derive(LockOrder)]`"
)]
pub trait Steps {
    /// The steps as a list, `(First, (Second, Rest))`.
    type Onto<Rest>;
    /// The position in the order that taking them leads to.
    type Position<Before>;
    /// Whether all of them are readers that may come anywhere.
    type ReadsAnywhere: Verdict;
    /// Where the guards of a token that acquires them live.
    type Home: Home;
}

pub(super) type List<S> = <S as Steps>::Onto<()>;

/// At least one step.
pub trait Nonempty: Steps {
    type Last: Step;
}

#[diagnostic::do_not_recommend]
impl Steps for () {
    type Onto<Rest> = Rest;
    type Position<Before> = Before;
    type ReadsAnywhere = Allowed;
    type Home = Thread;
}

/// See [`Async`](crate::Async).
impl<S: Steps> Steps for Poll<S> {
    type Onto<Rest> = S::Onto<Rest>;
    type Position<Before> = S::Position<Before>;
    type ReadsAnywhere = S::ReadsAnywhere;
    type Home = Task;
}

impl<S: Step> Steps for S {
    type Onto<Rest> = (S, Rest);
    type Position<Before> = If<S::IsAnywhere, Before, After<S>>;
    type ReadsAnywhere = S::IsAnywhere;
    type Home = Thread;
}

impl<S: Step> Nonempty for S {
    type Last = S;
}

macro_rules! tuple {
    ($($outer:ident),+; $last:ident) => {
        #[diagnostic::do_not_recommend]
        impl<$($outer: Steps,)+ $last: Steps> Steps for ($($outer,)+ $last) {
            type Onto<Rest> = tuple!(@onto $($outer)+ $last);
            type Position<Before> = tuple!(@position Before; $($outer)+ $last);
            type ReadsAnywhere = tuple!(@anywhere $($outer)+ $last);
            type Home = Thread;
        }

        impl<$($outer: Steps,)+ $last: Nonempty> Nonempty for ($($outer,)+ $last) {
            type Last = $last::Last;
        }
    };
    (@onto $first:ident $($rest:ident)*) => { $first::Onto<tuple!(@onto $($rest)*)> };
    (@onto) => { Rest };
    (@position $before:ty; $first:ident $($rest:ident)*) => {
        tuple!(@position $first::Position<$before>; $($rest)*)
    };
    (@position $before:ty;) => { $before };
    (@anywhere $first:ident $($rest:ident)*) => {
        And<$first::ReadsAnywhere, tuple!(@anywhere $($rest)*)>
    };
    (@anywhere) => { Allowed };
}

tuple!(A; B);
tuple!(A, B; C);
tuple!(A, B, C; D);
