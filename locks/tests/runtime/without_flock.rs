//! Where `flock` is refused, the claim alone excludes, and only a witness tells that its holder is dead.

use std::fs;

use mkit_locks::Liveness;
use rustix::process::Signal;

use crate::recovery::assert_one_breaker_wins;
use crate::support::linux::{fail_call, without_flock};
use crate::support::*;

/// No file at all can be locked, so there is no witness either.
fn launch(scratch: &Scratch) -> Launch {
    Launch::at(&scratch.root).prepared_by(without_flock)
}

/// Only the repository's file system refuses.
fn launch_with_witness(scratch: &Scratch) -> Launch {
    let sentinel = Kind::Ref.sentinel(&scratch.root);
    let path = sentinel.to_str().unwrap();
    Launch::at(&scratch.root).under_strace(&["-P", path, "-e", "inject=flock:error=ENOSYS"])
}

#[test]
fn a_counter_stays_exact_when_flock_is_unsupported_for_some_or_all() {
    let scratch = Scratch::new();
    let not_supported =
        Launch::at(&scratch.root).prepared_by(|_| fail_call(libc::SYS_flock, libc::EOPNOTSUPP));
    assert_counter_stays_exact(&[launch(&scratch), not_supported.clone()], &[], 20);
    assert_counter_stays_exact(&[not_supported, Launch::at(&scratch.root)], &[], 20);
}

#[test]
fn running_out_of_kernel_locks_is_an_error() {
    let scratch = Scratch::new();
    let launch =
        Launch::at(&scratch.root).prepared_by(|_| fail_call(libc::SYS_flock, libc::ENOLCK));
    let message = launch.locker().take(Kind::Worktree, LONG).unwrap_err();
    assert_mentions(message, &["worktree.lock", &format!("os error {}", libc::ENOLCK)]);
    assert!(leftovers(&scratch.root).is_empty());
}

#[test]
#[ignore = "needs strace"]
fn a_suspended_holder_is_named_and_its_claim_cannot_be_cleared() {
    let scratch = Scratch::new();
    let holder = launch_with_witness(&scratch).locker();
    holder.take(Kind::Ref, NOW).unwrap();
    holder.signal(Signal::STOP);
    assert_eq!(mode_of(Kind::Ref.claim(&scratch.root)), REMOTE);
    let (contention, _) = busy(Kind::Ref.take(&scratch.repo(), BRIEF));
    assert_eq!(contention.holder.unwrap().pid, Some(holder.pid()));
    assert!(contention.verified && contention.removable.is_none());
    assert!(!only_lock(&scratch.root).force_clear().unwrap());
}

#[test]
fn a_killed_holder_that_had_no_witness_is_left_to_a_person() {
    let scratch = Scratch::new();
    crash(&launch(&scratch), Kind::Ref);
    assert_left_to_a_person(&scratch.root);
}

#[test]
#[ignore = "needs strace"]
fn a_killed_holders_claim_is_broken_at_once() {
    let scratch = Scratch::new();
    crash(&launch_with_witness(&scratch), Kind::Ref);
    assert_eq!(only_lock(&scratch.root).liveness, Liveness::Stale);
    let next = launch_with_witness(&scratch).locker();
    next.take(Kind::Ref, NOW).unwrap();
    next.release();
    assert!(leftovers(&scratch.root).is_empty());
}

#[test]
#[ignore = "needs strace"]
fn one_of_several_breakers_becomes_the_holder() {
    let scratch = Scratch::new();
    assert_one_breaker_wins(&vec![launch_with_witness(&scratch); 4]);
}

#[test]
fn a_forced_clear_spares_a_claim_that_came_after_the_look() {
    let scratch = Scratch::new();
    let claim = Kind::Ref.claim(&scratch.root);
    crash(&launch(&scratch), Kind::Ref);
    let seen = only_lock(&scratch.root);
    fs::remove_file(&claim).unwrap();
    let newcomer = launch(&scratch).locker();
    newcomer.take(Kind::Ref, NOW).unwrap();
    assert!(!seen.force_clear().unwrap() && claim.exists());
}

#[test]
fn release_never_removes_another_holders_claim() {
    let scratch = Scratch::new();
    let claim = Kind::Ref.claim(&scratch.root);
    let [first, second] = [(); 2].map(|()| launch(&scratch).locker());
    first.take(Kind::Ref, NOW).unwrap();
    fs::remove_file(&claim).unwrap();
    second.take(Kind::Ref, NOW).unwrap();
    first.release();
    assert_eq!(field(&claim, "pid"), second.pid().to_string());
}
