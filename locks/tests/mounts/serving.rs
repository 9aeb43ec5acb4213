//! Servers and local commands detect each other.

use crate::share::{Share, Way};
use crate::support::eventually;
use crate::worker::Worker;

#[track_caller]
fn assert_all_see(probers: &[Worker], is_served: bool, what: &str) {
    let seen: Vec<bool> = probers.iter().map(Worker::sees_a_server).collect();
    assert_eq!(seen, vec![is_served; probers.len()], "{what}");
}

#[test]
fn a_server_is_seen_by_every_way_until_it_stops() {
    let share = Share::new();
    let probers = share.workers();
    assert_all_see(&probers, false, "before any server");
    for (way, server) in share.ways.iter().zip(share.workers()) {
        assert!(server.serve(), "the only server should sweep, on {way:?}");
        assert_all_see(&probers, true, &format!("a server is up on {way:?}"));
        server.release();
        assert_all_see(&probers, false, &format!("the server on {way:?} has stopped"));
    }
    share.assert_tidy();
}

#[test]
fn a_second_server_starts_beside_the_first_and_does_not_sweep() {
    let share = Share::new();
    let seconds = share.workers();
    for (way, first) in share.ways.iter().zip(share.workers()) {
        for second in &seconds {
            assert!(first.serve(), "the only server should sweep, on {way:?}");
            assert!(!second.serve(), "it swept under the server on {way:?}");
            first.release();
            // An SMB client remembers for a second that the further readers' folder was absent.
            eventually("the second server was seen", || first.sees_a_server());
            second.release();
        }
    }
    share.assert_tidy();
}

#[test]
fn a_killed_server_is_no_longer_seen_on_its_machine() {
    let share = Share::new();
    for way in &share.ways {
        let neighbours = share.ways.iter().filter(|other| other.shares_a_machine_with(way));
        let probers: Vec<Worker> = neighbours.map(Way::worker).collect();
        let server = way.worker();
        server.serve();
        server.kill();
        assert_all_see(&probers, false, &format!("the server on {way:?} was killed"));
        assert!(probers[0].serve(), "the next server should sweep, after {way:?}");
        probers[0].release();
        share.assert_tidy();
    }
}
