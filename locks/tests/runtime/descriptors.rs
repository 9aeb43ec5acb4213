//! Locks use few descriptors, waits leave no threads, and running out is an honest error.

use std::fs;
use std::path::Path;
use std::time::Duration;

use mkit_locks::level::Ref;
use mkit_locks::{Batch, Error, Lock, Repo, Unlocked};
use rustix::process::{Resource, Rlimit, setrlimit};

use crate::support::linux::{open_descriptors, running_threads};
use crate::support::*;

fn many_refs(root: &Path, count: usize) -> Lock<Batch<Ref>> {
    let others = (1..count).map(|index| format!("refs/tags/{index}"));
    Repo::open(root).unwrap().references(others.chain(["refs/heads/main".into()]))
}

#[test]
fn hundreds_of_timeouts_leave_no_thread_or_descriptor() {
    for holder in [Locker::holding, Locker::holding_as_mkit] {
        let scratch = Scratch::new();
        let _holder = holder(&scratch.root, Kind::Ref);
        Launch::at(&scratch.root).run(|root| {
            let (repo, before) = (Repo::open(root).unwrap(), open_descriptors());
            for _ in 0..200 {
                busy(Kind::Ref.take(&repo, Duration::from_millis(1)));
                assert!(running_threads() < 50, "helpers pile up");
            }
            eventually("the helpers end", || running_threads() == 1);
            assert_eq!(open_descriptors(), before);
        });
    }
}

#[test]
fn a_batch_past_the_descriptor_limit_names_it_and_leaves_nothing_held() {
    // Each limit makes the failure fall on another step.
    for limit in [40, 41, 12, 13] {
        Launch::at(&Scratch::new().root).with(limit).run(|root| {
            let (batch, limit) = (many_refs(root, 100), argument::<u64>());
            let before = open_descriptors();
            setrlimit(Resource::Nofile, Rlimit { current: Some(limit), maximum: Some(limit) })
                .unwrap();
            let error = Unlocked::new().into_lock(batch.clone()).unwrap_err();
            assert!(matches!(error, Error::Io { .. }), "{error:?}");
            assert_mentions(error, &[&format!("limit is {limit} descriptors"), "ulimit -n"]);
            assert_eq!(open_descriptors(), before);
            assert!(leftovers(root).is_empty());
            assert!(Repo::open(root).unwrap().status().unwrap().is_empty());
        });
    }
}

/// Returns how many descriptors a batch of 200 took.
pub(crate) fn assert_batch_claims_live_and_die_with_their_holder(root: &Path) -> usize {
    let mut holder = Launch::at(root).start(|root| {
        let batch = many_refs(root, 200);
        let before = open_descriptors();
        let _held = Unlocked::new().into_lock(batch.clone()).unwrap();
        say(open_descriptors() - before);
        hear();
    });
    let descriptors = holder.next_line().parse().unwrap();
    // Without its sentinel, only the claim's own `flock` protects a lock.
    fs::remove_file(Kind::Ref.sentinel(root)).unwrap();
    busy(Kind::Ref.take(&Repo::open(root).unwrap(), NOW));
    holder.kill();
    Launch::at(root)
        .run(|root| drop(Unlocked::new().into_lock(many_refs(root, 200).timeout(NOW)).unwrap()));
    assert!(leftovers(root).is_empty());
    descriptors
}

#[test]
fn a_large_batch_keeps_one_descriptor_a_lock_and_its_claims_stay_locked() {
    let descriptors = assert_batch_claims_live_and_die_with_their_holder(&Scratch::new().root);
    // Up to 128 locks share one claim.
    assert_eq!(descriptors, 200 + 2);
}
