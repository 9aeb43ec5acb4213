//! A worker's token does not become a root by being lent as one.

use mkit_locks::level::Ref;
use mkit_locks::{Anything, Async, Proof, Repo, Within};

fn update(proof: Proof<'_, Ref>, _repo: &Repo) {
    proof.with(|mut locks| {
        let _root = locks.token::<Async<Within<Anything>>, ()>();
    });
}
