//! One holder at a time, among us and against std's `File::lock`, which mkit-core uses.

use std::fs::{self, TryLockError};

use mkit_locks::{Liveness, Repo};

use crate::orders::{BRIEF, LONG, NOW, busy};
use crate::scratch::{Scratch, eventually};

#[test]
fn a_lock_excludes_another_process_until_it_is_released() {
    let scratch = Scratch::new();
    let mut holder = scratch.holder("index");
    for timeout in [NOW, BRIEF] {
        let contention = busy(scratch.take("index", timeout));
        assert_eq!(contention.holder.and_then(|it| it.pid), Some(holder.pid));
        assert!(contention.verified);
    }
    scratch.take("log", NOW).unwrap();
    holder.release();
    scratch.take("index", NOW).unwrap();
    scratch.assert_only_sentinels_remain();
}

#[test]
fn threads_exclude_each_other() {
    let scratch = Scratch::new();
    let counter = scratch.root.join("counter");
    fs::write(&counter, "0").unwrap();
    let count = || fs::read_to_string(&counter).unwrap().parse::<u32>().unwrap();
    std::thread::scope(|scope| {
        for _ in 0..4 {
            scope.spawn(|| {
                for _ in 0..50 {
                    let _held = scratch.take("index", LONG).unwrap();
                    fs::write(&counter, (count() + 1).to_string()).unwrap();
                }
            });
        }
    });
    assert_eq!(count(), 200);
}

#[test]
fn our_lock_excludes_both_of_stds() {
    let scratch = Scratch::new();
    let mut holder = scratch.holder("index");
    let sentinel = scratch.sentinel();
    assert!(matches!(sentinel.try_lock(), Err(TryLockError::WouldBlock)));
    assert!(matches!(sentinel.try_lock_shared(), Err(TryLockError::WouldBlock)));
    holder.release();
    sentinel.try_lock().unwrap();
}

#[test]
fn both_of_stds_locks_exclude_ours_and_hand_over_to_a_waiter() {
    let scratch = Scratch::new();
    for lock in [fs::File::lock, fs::File::lock_shared] {
        let sentinel = scratch.sentinel();
        lock(&sentinel).unwrap();
        busy(scratch.take("index", NOW));
        let mut waiter = scratch.waiter("index");
        assert_eq!(waiter.answer_within(BRIEF), None);
        drop(sentinel);
        assert_eq!(waiter.answer(), "taken");
        waiter.release();
    }
}

#[test]
fn a_claim_can_be_read_and_shows_in_status_for_as_long_as_it_is_held() {
    let scratch = Scratch::new();
    let mut holder = scratch.holder("index");
    assert!(fs::read_to_string(scratch.claim()).unwrap().contains(&holder.pid.to_string()));
    assert_eq!(fs::read(scratch.root.join("index.lock")).unwrap(), b"");

    let [status] = &scratch.status()[..] else { panic!("{:?}", scratch.status()) };
    assert_eq!((status.lock.name.as_str(), status.liveness), ("index.lock", Liveness::Live));
    let shown = status.holder.as_ref().unwrap();
    assert_eq!(shown.pid, Some(holder.pid));
    assert!(shown.program.as_ref().unwrap().starts_with("portable"), "{shown:?}");
    assert!(shown.site.as_ref().unwrap().contains("orders.rs"), "{shown:?}");
    assert!(!status.clear().unwrap() && !status.force_clear().unwrap());

    holder.release();
    assert!(scratch.status().is_empty());
}

#[test]
fn a_server_is_seen_while_it_serves() {
    let scratch = Scratch::new();
    let repo = Repo::open(&scratch.root).unwrap();
    assert!(!repo.is_served());
    let mut sweeps = 0;
    let servers = [(); 2].map(|()| repo.serve(|| sweeps += 1).unwrap());
    assert_eq!(sweeps, 1);
    assert!(repo.is_served());
    drop(servers);
    eventually("no server is seen", || !repo.is_served());
}

#[test]
fn a_lock_follows_its_path_to_a_new_repository() {
    let scratch = Scratch::new();
    let repo = Repo::open(&scratch.root).unwrap();
    let take = || mkit_locks::Unlocked::new().lock(repo.worktree().timeout(NOW)).map(drop);
    take().unwrap();
    fs::rename(scratch.root.join(".mkit"), scratch.root.join("old")).unwrap();
    fs::create_dir(scratch.root.join(".mkit")).unwrap();
    let mut holder = scratch.holder("worktree");
    busy(take());
    holder.release();
    take().unwrap();
}
