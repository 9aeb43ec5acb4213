//! Waiters are served in order, and a deadlock ends.

use crate::orders::{BRIEF, LONG, NOW, busy};
use crate::scratch::{Scratch, eventually};

#[test]
fn waiters_are_served_in_the_order_in_which_they_came() {
    let scratch = Scratch::new();
    let mut holder = scratch.holder("index");
    let waiters: Vec<_> = (0..6).map(|_| scratch.waiter("index")).collect();
    holder.release();
    // The last holder is a newcomer like any other.
    holder.ask_for("index", LONG);
    // One that jumped the queue would hold the lock for ever, and the next would not answer.
    for mut waiter in waiters.into_iter().chain([holder]) {
        assert_eq!(waiter.answer(), "taken");
        waiter.release();
    }
    scratch.assert_only_sentinels_remain();
}

#[test]
fn a_waiter_that_gave_up_keeps_nobody_out() {
    let scratch = Scratch::new();
    let mut holder = scratch.holder("index");
    for _ in 0..3 {
        busy(scratch.take("index", BRIEF));
    }
    assert_eq!(scratch.waiters(), 0);
    holder.release();
    eventually("the lock is free", || holder.take("index", NOW) == "taken");
}

#[test]
fn exactly_one_member_of_a_deadlock_is_told() {
    let scratch = Scratch::new();
    let mut members = [scratch.holder("index"), scratch.holder("log-first")];
    members[0].ask_for("log", LONG);
    members[1].ask_for("index-last", LONG);
    let mut first = None;
    eventually("a wait ends", || {
        first = (0..2).find_map(|member| Some((member, members[member].answer_within(NOW)?)));
        first.is_some()
    });
    let (told, message) = first.unwrap();
    assert!(message.starts_with("deadlock: "), "{message}");
    assert!(members.iter().all(|member| message.contains(&member.pid.to_string())), "{message}");
    members[told].release();
    assert_eq!(members[1 - told].answer(), "taken");
}
