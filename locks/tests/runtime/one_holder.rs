//! However many processes and threads contend, a lock has one holder.

use std::fs;

use mkit_locks::{Error, Repo, Unlocked};
use rustix::process::Signal;

use crate::support::*;

#[test]
fn many_processes_and_threads_lose_no_update() {
    let scratch = Scratch::new();
    assert_counter_stays_exact(&vec![Launch::at(&scratch.root); 8], &[], 40);
}

#[test]
fn no_update_is_lost_beside_released_mkit() {
    let scratch = Scratch::new();
    let launches = vec![Launch::at(&scratch.root); 3];
    assert_counter_stays_exact(&launches, &launches, 40);
}

#[test]
fn a_suspended_holder_keeps_its_lock_whatever_age_it_claims() {
    let scratch = Scratch::new();
    let holder = Locker::holding(&scratch.root, Kind::Ref);
    holder.signal(Signal::STOP);
    // Without the sentinel, the claim has to stand by itself.
    fs::remove_file(Kind::Ref.sentinel(&scratch.root)).unwrap();
    for since in ["1971-01-01T00:00:00Z", "2999-01-01T00:00:00Z"] {
        set_field(&Kind::Ref.claim(&scratch.root), "since", since);
        busy(Kind::Ref.take(&scratch.repo(), BRIEF));
    }
    holder.signal(Signal::CONT);
    holder.release();
    Kind::Ref.take(&scratch.repo(), NOW).unwrap();
}

#[test]
fn either_file_still_excludes_when_the_other_is_deleted() {
    for deleted in [Kind::sentinel, Kind::claim] {
        let scratch = Scratch::new();
        let holder = Locker::holding(&scratch.root, Kind::Ref);
        fs::remove_file(deleted(Kind::Ref, &scratch.root)).unwrap();
        busy(Kind::Ref.take(&scratch.repo(), BRIEF));
        holder.release();
        Kind::Ref.take(&scratch.repo(), NOW).unwrap();
    }
}

#[test]
fn release_never_removes_another_holders_claim() {
    let scratch = Scratch::new();
    let first = Locker::holding(&scratch.root, Kind::Ref);
    for file in files_under(&scratch.root) {
        fs::remove_file(file).unwrap();
    }
    let second = Locker::holding(&scratch.root, Kind::Ref);
    first.release();
    assert_eq!(field(&Kind::Ref.claim(&scratch.root), "pid"), second.pid().to_string());
}

#[test]
fn a_waiter_does_not_win_the_lock_of_a_tree_that_was_removed() {
    for holder in [Locker::holding, Locker::holding_as_mkit] {
        let scratch = Scratch::new();
        let (repo, common_dir) = (scratch.repo(), scratch.common_dir());
        let holder = std::sync::Mutex::new(Some(holder(&scratch.root, Kind::Worktree)));
        // This runs only once the waiter has opened the sentinel and found it busy.
        let remove_and_release = move || {
            if let Some(holder) = holder.lock().unwrap().take() {
                fs::remove_dir_all(&common_dir).unwrap();
                holder.release();
            }
            false
        };
        let outcome = Unlocked::new().into_lock(repo.worktree().cancel_when(remove_and_release));
        assert!(matches!(outcome, Err(Error::Io { .. })), "{outcome:?}");
        assert!(Repo::open(&scratch.root).is_err(), "nothing was made anew");
    }
}

#[test]
#[cfg(target_os = "linux")]
fn a_waiter_puts_no_file_back_in_a_tree_that_is_being_removed() {
    let scratch = Scratch::new();
    let [holder, waiter] =
        [Locker::holding(&scratch.root, Kind::Worktree), Locker::start(&scratch.root)];
    waiter.ask(Kind::Worktree, LONG);
    eventually("it waits", || queue_of(&Kind::Worktree.sentinel(&scratch.root)).exists());
    std::thread::sleep(BRIEF);
    for file in files_under(&scratch.common_dir()) {
        fs::remove_file(file).unwrap();
    }
    // Long enough for the waiter to wake several times.
    std::thread::sleep(BRIEF * 6);
    fs::remove_dir(scratch.common_dir()).unwrap();
    holder.release();
    assert_mentions(waiter.answer().unwrap_err(), &["its folder does not exist"]);
}

#[test]
fn a_waiter_does_not_win_a_sentinel_that_was_replaced() {
    let scratch = Scratch::new();
    let root = scratch.root.clone();
    let holders = std::sync::Mutex::new(vec![Locker::holding_as_mkit(&root, Kind::Worktree)]);
    let replace_and_release = move || {
        let mut holders = holders.lock().unwrap();
        if holders.len() == 1 {
            fs::remove_file(Kind::Worktree.sentinel(&root)).unwrap();
            holders.push(Locker::holding_as_mkit(&root, Kind::Worktree));
            holders[0].release();
        }
        false
    };
    let lock = scratch.repo().worktree().timeout(20 * BRIEF).cancel_when(replace_and_release);
    busy(Unlocked::new().into_lock(lock));
}
