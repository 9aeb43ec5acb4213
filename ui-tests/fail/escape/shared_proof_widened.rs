//! Variance never lengthens the life of a shared proof.

use mkit_locks::level::Ref;
use mkit_locks::Proof;

fn keep<'short, 'long: 'short>(proof: Proof<'short, Ref>) -> Proof<'long, Ref> {
    proof //~ ERROR lifetime may not live long enough
}

fn main() {}
