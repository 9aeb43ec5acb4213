//! Variance never lengthens the life of a shared proof.

use mkit_locks::level::Ref;
use mkit_locks::Proof;

fn keep<'short, 'long: 'short>(proof: Proof<'long, Ref>) -> Proof<'short, Ref> {
    proof
}
