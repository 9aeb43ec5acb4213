//! A Windows process and a Linux process on one folder, as under WSL. Neither sees the other's locks.
//!
//! These run on Linux, and start the Windows build of this binary under wine.

use std::fs;

use mkit_locks::Liveness;

use crate::actor::{Actor, System};
use crate::kill_storm::storm;
use crate::orders::{BRIEF, LONG, NOW};
use crate::scratch::Scratch;

const EACH_WAY: [[System; 2]; 2] =
    [[System::This, System::Windows], [System::Windows, System::This]];

fn actors(scratch: &Scratch, systems: [System; 2]) -> [Actor; 2] {
    systems.map(|system| Actor::start(system, &scratch.root))
}

#[test]
#[ignore = "needs wine"]
fn neither_breaks_the_live_claim_of_the_other() {
    let scratch = Scratch::new();
    let conflicts = [["index", "index"], ["index", "index-shared"], ["index-shared", "index"]];
    for systems in EACH_WAY {
        let [mut holder, mut other] = actors(&scratch, systems);
        for [held, wanted] in conflicts {
            assert_eq!(holder.take(held, LONG), "taken");
            for timeout in [NOW, BRIEF] {
                assert_eq!(other.take(wanted, timeout), "busy", "{systems:?}, {held}, {wanted}");
            }
            other.ask_for(wanted, LONG);
            holder.release();
            assert_eq!(other.answer(), "taken");
            other.release();
        }
    }
}

#[test]
#[ignore = "needs wine"]
fn linux_can_lock_the_files_of_a_windows_holder_but_does_not_call_it_stale() {
    let scratch = Scratch::new();
    let holder = Actor::start(System::Windows, &scratch.root).holding("index");
    scratch.sentinel().try_lock().unwrap();
    fs::File::open(scratch.claim()).unwrap().try_lock().unwrap();
    let status = scratch.status().remove(0);
    assert_ne!(status.liveness, Liveness::Stale);
    assert_eq!(status.holder.as_ref().unwrap().pid, Some(holder.pid));
    assert!(!status.clear().unwrap());
}

/// A Linux claim is empty for a moment, and only its `flock` shows that it lives.
#[test]
#[ignore = "needs wine"]
fn windows_leaves_an_empty_claim_alone() {
    let scratch = Scratch::new();
    let claim = fs::File::create_new(scratch.claim()).unwrap();
    claim.lock().unwrap();
    assert_eq!(Actor::start(System::Windows, &scratch.root).take("index", BRIEF), "busy");
    assert!(scratch.claim().exists());
}

#[test]
#[ignore = "needs wine"]
fn a_killed_holders_claim_is_broken_from_its_own_system_only() {
    let scratch = Scratch::new();
    for systems in EACH_WAY {
        Actor::start(systems[0], &scratch.root).holding("index").kill();
        let [mut same, mut other] = actors(&scratch, systems);
        assert_eq!(other.take("index", BRIEF), "busy", "{systems:?}");
        assert_eq!(same.take("index", LONG), "taken", "{systems:?}");
        same.release();
    }
}

#[test]
#[ignore = "needs wine"]
fn a_waiter_breaks_a_dead_claim_for_one_ahead_that_cannot_judge_it() {
    let scratch = Scratch::new();
    for systems in EACH_WAY {
        let holder = Actor::start(systems[0], &scratch.root).holding("index");
        let [same, other] = actors(&scratch, systems);
        let waiters = [other, same].map(|actor| scratch.enqueue(actor, "index"));
        holder.kill();
        for mut waiter in waiters {
            assert_eq!(waiter.answer(), "taken", "{systems:?}");
            waiter.release();
        }
    }
}

#[test]
#[ignore = "needs wine"]
fn a_killed_waiter_does_not_keep_the_other_system_out() {
    let scratch = Scratch::new();
    for systems in EACH_WAY {
        let [holder, waiter] = actors(&scratch, systems);
        let mut holder = holder.holding("index");
        scratch.enqueue(waiter, "index").kill();
        holder.release();
        assert_eq!(holder.take("index", LONG), "taken", "{systems:?}");
        holder.release();
    }
}

#[test]
#[ignore = "needs wine"]
fn kills_on_both_systems_give_no_double_hold_and_no_wedge() {
    let scratch = Scratch::new();
    storm(&scratch, EACH_WAY.map(|it| it.map(|system| (system, "index"))).as_flattened());
}
