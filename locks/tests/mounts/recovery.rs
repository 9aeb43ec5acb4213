//! No person is needed after a crash on the same machine.

use std::time::Duration;

use crate::share::{PATIENT, Share, Way};
use crate::support::{Launch, NOW, assert_mentions};
use crate::worker::{Worker, assert_counter_stays_exact};

#[test]
fn a_killed_holder_is_shown_as_stale_and_broken_by_every_way_on_its_machine() {
    let share = Share::new();
    for (way, next) in share.ways.iter().zip(share.workers()) {
        for holders_way in share.ways.iter().filter(|other| other.shares_a_machine_with(way)) {
            let holder = holders_way.holder();
            let pid = format!("pid {}", holder.process.pid());
            holder.kill();
            assert_mentions(next.status(), &["is stale", &pid]);
            assert_eq!(next.take(PATIENT), Ok(()), "{way:?} after {holders_way:?}");
            next.release();
            share.assert_tidy();
        }
    }
}

#[test]
fn processes_that_race_to_break_a_claim_hold_one_at_a_time() {
    let share = Share::new();
    let racers: Vec<Worker> = share.workers().into_iter().chain(share.workers()).collect();
    for way in share.ways.iter().cycle().take(6) {
        way.holder().kill();
        assert_counter_stays_exact(&share, &racers, 1);
        share.assert_tidy();
    }
}

#[test]
fn kills_at_random_moments_wedge_nothing() {
    let share = Share::new();
    let mut random = fastrand::Rng::with_seed(9);
    let mounts = &share.ways[..2];
    let survivors: Vec<Worker> = mounts.iter().map(Way::worker).collect();
    for round in 0..20 {
        let victims: Vec<Worker> = mounts.iter().map(Way::worker).collect();
        victims.iter().for_each(Worker::churn);
        for victim in victims {
            std::thread::sleep(Duration::from_micros(random.u64(..60_000)));
            assert_eq!(victim.process.line_if_any(), None, "in round {round}");
            victim.kill();
        }
        let next = &survivors[round % survivors.len()];
        assert_eq!(next.take(PATIENT), Ok(()), "in round {round}");
        next.release();
    }
}

/// Has its own pids, and its own empty folders wherever a witness might be kept.
fn fresh_container(launch: Launch) -> Worker {
    let script = "for own in /tmp /var/tmp /run /root; do mount -t tmpfs own $own; done; exec $0";
    let unshare =
        ["unshare", "--fork", "--pid", "--mount-proc", "--kill-child", "sh", "-ec", script];
    Worker::start(&launch.under(&unshare))
}

#[test]
fn a_fresh_container_waits_for_a_live_one_and_breaks_a_killed_ones_claim() {
    let share = Share::new();
    for mount in &share.mounts {
        let [holder, next] = [(); 2].map(|()| fresh_container(Launch::at(mount)));
        holder.take(PATIENT).unwrap();
        assert_mentions(next.take(NOW).unwrap_err(), &["is busy"]);
        for outsider in share.ways.iter().map(Way::worker) {
            assert_mentions(outsider.take(NOW).unwrap_err(), &["is busy"]);
        }
        holder.kill();
        next.take(PATIENT).unwrap();
        next.release();
        share.assert_tidy();
    }
}
