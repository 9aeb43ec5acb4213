//! The forms that `lock` accepts.

use super::steps::{Batch, Nonempty, Single, Step};
use super::waiting::CanTake;
use crate::order::lock::Lock;
use crate::order::wanted::Wanted;

/// What `lock` takes. Every form is all or nothing.
///
/// | Form | Guard | Proves |
/// |---|---|---|
/// | `Lock<Ref>` | `Guard<Ref>` | `Ref` |
/// | `Lock<Shared<Index>>` | `Guard<Shared<Index>>` | `Shared<Index>` |
/// | `Option<Lock<Ref>>` | `Guard<Option<Ref>>` | nothing by itself |
/// | an array or `Vec` of `Lock<Ref>`, or a `Lock<Batch<Ref>>` | `Guard<Batch<Ref>>` | nothing by itself |
/// | a tuple of two to four requests, in order | `Guard<(History, Ref)>` | what each member proves |
///
/// A batch is sorted into canonical order and deduplicated. For a proof from an
/// `Option` or a batch, see [`Guard::token_for`](crate::Guard::token_for).
#[diagnostic::on_unimplemented(
    message = "`{Self}` does not name a lock",
    label = "expected a `Lock`, by value",
    note = "pass a lock such as `repo.worktree()`, an `Option` of one, an array or `Vec` of one level, or a tuple of those"
)]
pub trait Request: IntoSteps {
    /// What the guard's type records of this request.
    type Shape: Nonempty;
}

/// Unnameable outside, which seals [`Request`]: a request cannot claim what it does not take.
#[diagnostic::on_unimplemented(message = "`Request` cannot be implemented outside `mkit-locks`")]
pub trait IntoSteps: Sized {
    fn add_to(self, steps: &mut Vec<Wanted>);

    fn into_steps(self) -> Vec<Wanted> {
        let mut steps = Vec::with_capacity(1);
        self.add_to(&mut steps);
        steps
    }
}

impl<S: Step, W: CanTake> Request for Lock<S, W> {
    type Shape = S;
}

impl<S, W> IntoSteps for Lock<S, W> {
    fn add_to(self, steps: &mut Vec<Wanted>) {
        steps.push(self.wanted);
    }
}

impl<R: Request<Shape: Step>> Request for Option<R> {
    type Shape = Option<R::Shape>;
}

impl<R: IntoSteps> IntoSteps for Option<R> {
    fn add_to(self, steps: &mut Vec<Wanted>) {
        if let Some(request) = self {
            request.add_to(steps);
        }
    }
}

impl<L: Single, W: CanTake> Request for Vec<Lock<L, W>> {
    type Shape = Batch<L>;
}

impl<L: Single, W> IntoSteps for Vec<Lock<L, W>> {
    fn add_to(self, steps: &mut Vec<Wanted>) {
        self.into_iter().collect::<Lock<Batch<L>, W>>().add_to(steps);
    }
}

impl<L: Single, W: CanTake, const N: usize> Request for [Lock<L, W>; N] {
    type Shape = Batch<L>;
}

impl<L: Single, W, const N: usize> IntoSteps for [Lock<L, W>; N] {
    fn add_to(self, steps: &mut Vec<Wanted>) {
        Vec::from(self).add_to(steps);
    }
}

macro_rules! tuple {
    ($($member:ident $index:tt),+) => {
        impl<$($member: Request),+> Request for ($($member,)+) {
            type Shape = ($($member::Shape,)+);
        }

        impl<$($member: IntoSteps),+> IntoSteps for ($($member,)+) {
            fn add_to(self, steps: &mut Vec<Wanted>) {
                $(self.$index.add_to(steps);)+
            }
        }
    };
}

tuple!(A 0, B 1);
tuple!(A 0, B 1, C 2);
tuple!(A 0, B 1, C 2, D 3);
