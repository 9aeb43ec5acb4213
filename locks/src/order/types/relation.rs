//! The rules of an order, as functions on types.
//!
//! A state is a pair: its `Position` in the order, which says what may be taken next,
//! and `Held`, which says what is proven. Lists are `(Head, Tail)`.
//!
//! Levels of two orders have no verdict. Each check therefore waits, through
//! [`Once`], for the one before it, so that the compiler reports only the first such pair.

use std::marker::PhantomData;

use super::home::Thread;
use super::request::Request;
use super::steps::{List, Nonempty, Step, Steps};
use super::verdict::{Allowed, And, If, No, Not, Once, Or, Pick, Refused, Verdict};
use crate::order::declaration::Level;

/// How `Self`, a level or a `Shared` one, stands to the level `Other`.
/// The derive implements it for every pair in an order.
#[diagnostic::on_unimplemented(
    message = "`{Self}` and `{Other}` belong to different lock orders",
    label = "no order is declared between them",
    note = "fix: release one before taking the other, or declare both in one `#[derive(LockOrder)]` enum"
)]
pub trait Relation<Other> {
    /// Whether `Other` may be taken while `Self` is held.
    type Precedes: Verdict;
    /// The same for `Shared<Other>`.
    type PrecedesReader: Verdict;
    /// Whether `acquires(Self)` allows `Other`.
    type Reaches: Verdict;
    /// The same for `Shared<Other>`.
    type ReachesReader: Verdict;
    /// Whether they are one level.
    type Same: Verdict;
}

/// What a root declares: it may take any level.
#[derive(Debug)]
pub struct Anything;

/// The position of a token: the levels that it declares, and every level after one of them.
///
/// It appears in the type of a guard that holds only readers that may come anywhere.
/// Those do not move the position, so the guard goes on from where its token was.
#[derive(Debug)]
pub struct Within<Acquires>(PhantomData<Acquires>);

impl<Acquires> Steps for Within<Acquires> {
    type Onto<Rest> = Rest;
    type Position<Before> = Self;
    type ReadsAnywhere = Allowed;
    type Home = Thread;
}

/// What the guard for `Taken` keeps of the token that took it.
pub(super) type Kept<Taken, Acquires, Holds> =
    If<<Taken as Steps>::ReadsAnywhere, (Holds, Within<Acquires>), Holds>;

/// The position of a guard. Whatever else is held precedes its last step, so only that step matters.
#[derive(Debug)]
pub struct After<Taken>(PhantomData<Taken>);

/// The verdict on taking this request in a state.
pub trait Take<Position, Held>: Request {
    type Verdict;
}

impl<R: Request, Position, Held> Take<Position, Held> for R
where
    List<R::Shape>: InTurn<Position, Held>,
{
    type Verdict = <List<R::Shape> as InTurn<Position, Held>>::Verdict;
}

/// The verdict on calling a function with this `acquires(..)`, and `Holds`, in a state.
pub trait Call<Holds, Position, Held> {
    type Verdict;
}

type Permitted<Acquires, Position, Held> =
    <List<Acquires> as EachPermitted<Position, Held>>::Verdict;
type Proven<Holds, Held> = <List<Holds> as EachProven<Held>>::Verdict;

impl<Acquires: Steps, Holds: Steps, Position, Held> Call<Holds, Position, Held> for Acquires
where
    List<Acquires>: EachPermitted<Position, Held>,
    List<Holds>: EachProven<Once<Permitted<Acquires, Position, Held>, Held>>,
{
    type Verdict = And<
        Permitted<Acquires, Position, Held>,
        Proven<Holds, Once<Permitted<Acquires, Position, Held>, Held>>,
    >;
}

/// Each step is permitted once those before it are held.
pub trait InTurn<Position, Held> {
    type Verdict: Verdict;
}

impl<Position, Held> InTurn<Position, Held> for () {
    type Verdict = Allowed;
}

impl<Head: Step, Tail, Position, Held> InTurn<Position, Held> for (Head, Tail)
where
    Position: Permits<Head, Held>,
    List<Head::Needs>: EachProven<Once<Position::Verdict, Held>>,
    Tail: InTurn<After<Head>, (Held, Head)>,
{
    type Verdict = And<
        Position::Verdict,
        And<Proven<Head::Needs, Once<Position::Verdict, Held>>, Tail::Verdict>,
    >;
}

/// Each step could be the next one taken.
pub trait EachPermitted<Position, Held> {
    type Verdict: Verdict;
}

impl<Position, Held> EachPermitted<Position, Held> for () {
    type Verdict = Allowed;
}

impl<Head: Step, Tail, Position, Held> EachPermitted<Position, Held> for (Head, Tail)
where
    Position: Permits<Head, Held>,
    Tail: EachPermitted<Once<Position::Verdict, Position>, Held>,
{
    type Verdict = And<Position::Verdict, Tail::Verdict>;
}

/// Whether the step `Next` may be taken at this position.
pub trait Permits<Next, Held> {
    type Verdict: Verdict;
}

impl<Next, Held> Permits<Next, Held> for Within<Anything> {
    type Verdict = Allowed;
}

type Anywhere<S> = <S as Step>::IsAnywhere;

impl<Taken: Nonempty, Next, Held> Permits<Next, Held> for After<Taken>
where
    Taken::Last: Before<Next>,
    Anywhere<Taken::Last>: Resumes<Once<Precedes<Taken::Last, Next>, Next>, Held>,
{
    type Verdict = And<
        Precedes<Taken::Last, Next>,
        <Anywhere<Taken::Last> as Resumes<Once<Precedes<Taken::Last, Next>, Next>, Held>>::Verdict,
    >;
}

/// After a reader that may come anywhere, the position before it must permit `Next` too.
pub trait Resumes<Next, Held> {
    type Verdict: Verdict;
}

impl<Why, Next, Held> Resumes<Next, Held> for Refused<Why> {
    type Verdict = Allowed;
}

impl<Next, Held: Steps<Position<Within<()>>: Permits<Next, Held>>> Resumes<Next, Held> for Allowed {
    type Verdict = <Held::Position<Within<()>> as Permits<Next, Held>>::Verdict;
}

type Preceded<Next, Held> = <List<Held> as AllPrecede<Next>>::Verdict;

impl<Acquires: Steps, Next, Held: Steps> Permits<Next, Held> for Within<Acquires>
where
    List<Held>: AllPrecede<Next>,
    List<Acquires>: AnyReaches<Once<Preceded<Next, Held>, Next>>,
{
    type Verdict = And<
        Preceded<Next, Held>,
        <List<Acquires> as AnyReaches<Once<Preceded<Next, Held>, Next>>>::Verdict,
    >;
}

/// A [`Relation`] between two steps, in their modes.
pub trait Before<Next> {
    type Precedes: Verdict;
    type Reaches: Verdict;
}

type Precedes<First, Next> = <First as Before<Next>>::Precedes;

impl<First: Step<InMode = Key>, Key: Relation<Next::Level>, Next: Step> Before<Next> for First {
    type Precedes = Pick<Next::IsShared, Key::PrecedesReader, Key::Precedes>;
    type Reaches = Pick<Next::IsShared, Key::ReachesReader, Key::Reaches>;
}

pub trait AllPrecede<Next> {
    type Verdict: Verdict;
}

impl<Next> AllPrecede<Next> for () {
    type Verdict = Allowed;
}

impl<Head, Tail: AllPrecede<Next>, Next> AllPrecede<Next> for (Head, Tail)
where
    Head: Before<Once<Tail::Verdict, Next>>,
{
    // The tail first, so that an error names the innermost lock.
    type Verdict = And<Tail::Verdict, Head::Precedes>;
}

pub trait AnyReaches<Next> {
    type Verdict: Verdict;
}

impl<Next: Step> AnyReaches<Next> for () {
    type Verdict = Refused<<Next::Level as Level>::Undeclared>;
}

impl<Head, Tail: AnyReaches<Next>, Next> AnyReaches<Next> for (Head, Tail)
where
    Head: Before<Once<Tail::Verdict, Next>>,
{
    type Verdict = Or<Tail::Verdict, Head::Reaches>;
}

pub trait EachProven<Held> {
    type Verdict: Verdict;
}

impl<Held> EachProven<Held> for () {
    type Verdict = Allowed;
}

type Found<Wanted, Held> = <List<Held> as AnyProves<Wanted>>::Verdict;

impl<Head: Step, Tail, Held: Steps> EachProven<Held> for (Head, Tail)
where
    List<Held>: AnyProves<Head>,
    Tail: EachProven<Once<Found<Head, Held>, Held>>,
{
    type Verdict = And<Or<Found<Head, Held>, Refused<Head::Unheld>>, Tail::Verdict>;
}

pub trait AnyProves<Wanted> {
    type Verdict: Verdict;
}

impl<Wanted> AnyProves<Wanted> for () {
    type Verdict = No;
}

impl<Head, Tail: AnyProves<Wanted>, Wanted> AnyProves<Wanted> for (Head, Tail)
where
    Head: Proves<Once<Tail::Verdict, Wanted>>,
{
    type Verdict = Or<Tail::Verdict, Head::Verdict>;
}

/// Whether having taken this step shows that `Wanted` is held.
pub trait Proves<Wanted> {
    type Verdict: Verdict;
}

type Same<A, B> = <<A as Step>::Level as Relation<<B as Step>::Level>>::Same;

impl<Taken: Step, Wanted: Step> Proves<Wanted> for Taken
where
    Taken::Level: Relation<Wanted::Level>,
    Same<Taken, Wanted>: Truthful<Taken::Level, Wanted::Level>,
{
    type Verdict = And<
        And<Same<Taken, Wanted>, Taken::ProvesOne>,
        And<Or<Taken::IsAll, Not<Wanted::IsAll>>, Or<Wanted::IsShared, Not<Taken::IsShared>>>,
    >;
}

/// Anyone can implement [`Relation`] for a level of their own, so its `Same` is not taken on trust.
#[diagnostic::on_unimplemented(message = "`{A}` is not `{B}`, and cannot stand as proof of it")]
pub trait Truthful<A, B> {}

impl<L> Truthful<L, L> for Allowed {}
impl<A, B, Why> Truthful<A, B> for Refused<Why> {}
