//! A request for a busy lock waits, and gets it when the holder goes.

use crate::share::{PATIENT, Share};

#[test]
fn a_waiter_gets_the_lock_when_it_is_released() {
    let share = Share::new();
    let waiters = share.workers();
    for holder in share.workers() {
        for waiter in &waiters {
            holder.take(PATIENT).unwrap();
            waiter.start_waiting();
            holder.release();
            waiter.answer().unwrap();
            waiter.release();
        }
    }
    share.assert_tidy();
}

#[test]
fn a_waiter_gets_the_lock_when_a_holder_on_its_machine_is_killed() {
    let share = Share::new();
    for (way, waiter) in share.ways.iter().zip(share.workers()) {
        for holders_way in share.ways.iter().filter(|other| other.shares_a_machine_with(way)) {
            let holder = holders_way.holder();
            waiter.start_waiting();
            holder.kill();
            assert_eq!(waiter.answer(), Ok(()), "{way:?} after {holders_way:?}");
            waiter.release();
        }
    }
    share.assert_tidy();
}

#[test]
fn a_killed_waiter_holds_up_nobody() {
    let share = Share::new();
    let waiters = share.workers();
    let holder = share.ways[0].worker();
    for way in &share.ways {
        for waiter in &waiters {
            holder.take(PATIENT).unwrap();
            let ahead = way.worker();
            ahead.start_waiting();
            waiter.ask(PATIENT);
            ahead.kill();
            holder.release();
            assert_eq!(waiter.answer(), Ok(()), "behind {way:?}");
            waiter.release();
        }
    }
}
