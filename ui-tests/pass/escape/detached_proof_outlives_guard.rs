//! The proof of a detached guard ends with that guard.

use mkit_locks::level::Ref;
use mkit_locks::{Detached, Error, Repo, Token, lock_level};

#[lock_level(holds(Ref))]
fn write_ref(_locks: Token) {}

fn update(held: Detached, repo: &Repo) -> Result<(), Error> {
    let proof = held.share(&repo.reference("refs/heads/main"))?;
    proof.with(|mut locks| write_ref(locks.token()));
    Ok(())
}
