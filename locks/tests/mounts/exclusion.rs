//! One holder at a time, by whichever ways they come.

use rustix::process::Signal;

use crate::share::{FUTILE, Share, Way};
use crate::support::{NOW, assert_mentions};
use crate::worker::{Worker, assert_counter_stays_exact};

const INCREMENTS: usize = 10;

#[test]
fn a_counter_stays_exact_within_one_mount() {
    let share = Share::new();
    let workers = [&share.ways[0]; 4].map(Way::worker);
    assert_counter_stays_exact(&share, &workers, INCREMENTS);
    share.assert_tidy();
}

#[test]
fn a_counter_stays_exact_across_all_ways() {
    let share = Share::new();
    let workers: Vec<Worker> = share.workers().into_iter().chain(share.workers()).collect();
    assert_counter_stays_exact(&share, &workers, INCREMENTS);
    share.assert_tidy();
}

#[test]
fn a_released_lock_is_free_at_once_by_every_way() {
    let share = Share::new();
    let workers = share.workers();
    for turn in [0, 1, 0, 2, 1, 2].repeat(4) {
        let [holder, other] = [turn, turn + 1].map(|index| &workers[index % workers.len()]);
        holder.take(NOW).unwrap();
        // Fills another client's caches with a claim that is about to go.
        assert_mentions(other.take(NOW).unwrap_err(), &["is busy"]);
        holder.release();
    }
    share.assert_tidy();
}

#[test]
fn a_live_or_stopped_holder_keeps_its_claim_and_is_named() {
    let share = Share::new();
    let waiters = share.workers();
    for way in &share.ways {
        let holder = way.holder();
        let (claim, pid) = (share.claim(), format!("pid {}", holder.process.pid()));
        for signal in [Signal::STOP, Signal::CONT] {
            holder.process.signal(signal);
            for waiter in &waiters {
                assert_mentions(waiter.take(FUTILE).unwrap_err(), &["is busy", &pid]);
                let status = waiter.status();
                assert!(status.contains(&pid) && !status.contains("stale"), "{way:?}: {status}");
                assert_eq!(share.claim(), claim);
            }
        }
        holder.release();
        share.assert_tidy();
    }
}
