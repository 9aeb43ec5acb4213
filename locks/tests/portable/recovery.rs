//! A killed holder or waiter needs nobody to clean up after it.

use mkit_locks::Liveness;

use crate::orders::LONG;
use crate::scratch::{Scratch, eventually};

#[test]
fn a_killed_holders_lock_is_taken_over() {
    let scratch = Scratch::new();
    scratch.holder("index").kill();
    assert!(scratch.claim().exists());
    scratch.take("index", LONG).unwrap();
    scratch.assert_only_sentinels_remain();
}

#[test]
fn a_killed_holders_claim_shows_as_stale_and_can_be_cleared() {
    let scratch = Scratch::new();
    scratch.holder("index").kill();
    eventually("the claim is stale", || scratch.status()[0].liveness == Liveness::Stale);
    assert!(scratch.status()[0].clear().unwrap());
    scratch.assert_only_sentinels_remain();
}

#[test]
fn the_queue_moves_on_past_a_killed_holder_and_a_killed_waiter() {
    let scratch = Scratch::new();
    let holder = scratch.holder("index");
    let (first, mut second) = (scratch.waiter("index"), scratch.waiter("index"));
    first.kill();
    holder.kill();
    assert_eq!(second.answer(), "taken");
    second.release();
    scratch.assert_only_sentinels_remain();
}
