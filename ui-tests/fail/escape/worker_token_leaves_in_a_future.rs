//! A future cannot carry a worker's token out of `with`.

use mkit_locks::level::Ref;
use mkit_locks::{Proof, Token, lock_level};

#[lock_level(holds(Ref))]
async fn write_ref(_locks: Token<'_>) {}

fn block_on(_task: impl Future) {}

fn update(proof: Proof<'_, Ref>) {
    block_on(proof.with(|locks| write_ref(locks.into_token()))); //~ ERROR lifetime may not live long enough
}

fn main() {}
