//! Yes or no, as types, where a no carries its compiler error.
//!
//! Checks compute a verdict instead of failing as bounds. Inference therefore
//! ends before any error, and several faults at one call fold into the first.

use std::marker::PhantomData;

use crate::order::declaration::Level;

/// Yes.
#[derive(Debug)]
pub struct Allowed;

/// No, for the reason that `Why` stands for.
#[derive(Debug)]
pub struct Refused<Why>(PhantomData<Why>);

pub trait Verdict {
    /// The first refusal, if there is one.
    type And<Next: Verdict>: Verdict;
    /// Allowed if either is, else the second refusal.
    type Or<Next: Verdict>: Verdict;
    /// The opposite.
    type Not: Verdict;
    /// `T`, either way.
    type Then<T>;
    /// `Yes` if it is allowed, else `Otherwise`.
    type If<Yes, Otherwise>;
    /// The same, for two verdicts.
    type Pick<Yes: Verdict, Otherwise: Verdict>: Verdict;
    /// It is [`Legal`] if `Why` has `Accepted<Here>`.
    type Why;
    type Here;
}

impl Verdict for Allowed {
    type And<Next: Verdict> = Next;
    type Or<Next: Verdict> = Self;
    type Not = No;
    type If<Yes, Otherwise> = Yes;
    type Pick<Yes: Verdict, Otherwise: Verdict> = Yes;
    type Why = Self;
    type Here = Self;
    type Then<T> = T;
}

impl<Why> Verdict for Refused<Why> {
    type And<Next: Verdict> = Self;
    type Or<Next: Verdict> = Next;
    type Not = Allowed;
    type If<Yes, Otherwise> = Otherwise;
    type Pick<Yes: Verdict, Otherwise: Verdict> = Otherwise;
    type Why = Why;
    type Here = ();
    type Then<T> = T;
}

/// A refusal that is never shown.
pub type No = Refused<()>;
pub(super) type And<First, Second> = <First as Verdict>::And<Second>;
pub(super) type Or<First, Second> = <First as Verdict>::Or<Second>;
pub(super) type Not<V> = <V as Verdict>::Not;
pub(super) type If<V, Yes, Otherwise> = <V as Verdict>::If<Yes, Otherwise>;
pub(super) type Pick<V, Yes, Otherwise> = <V as Verdict>::Pick<Yes, Otherwise>;
/// `T`, but unknown to the compiler until `Earlier` is known.
pub(super) type Once<Earlier, T> = <Earlier as Verdict>::Then<T>;

/// The one bound that fails. Its impl is a blanket so that the compiler does not list impls in the error.
///
/// Write it as `Legal<Rule: Sized>`. The compiler then first meets the broken rule while it looks
/// up `Rule`, and reports that alone, without a note for each trait that led there.
pub trait Legal {
    type Rule;
}

impl<V: Verdict<Why: Accepted<V::Here>>> Legal for V {
    type Rule = <V::Why as Accepted<V::Here>>::Rule;
}

/// Turns a reason into its error. Nothing has `Accepted<()>`.
///
/// For each reason, the derive implements this on condition that `Here` has a
/// trait that `()` lacks. That trait's `on_unimplemented` text is the error.
pub trait Accepted<Here = ()>: Final<Here> {
    /// Taken from that trait. See `Legal`.
    type Rule;
}

impl Accepted<Allowed> for Allowed {
    type Rule = ();
}

/// Keeps anyone from writing `Accepted<()>`. A verdict keeps only its first refusal,
/// so one that was accepted would let every later one through.
#[diagnostic::on_unimplemented(message = "a refusal cannot be overruled")]
pub trait Final<Here> {}

#[diagnostic::do_not_recommend]
impl<Why, Here: Level> Final<Here> for Why {}
impl Final<Allowed> for Allowed {}
