//! On a local disk, whatever a dead holder left is cleared by the next one, without a wait.

use std::fs;
use std::process::Command;

use rustix::process::Signal;

use crate::support::*;

#[track_caller]
fn assert_recovers_at_once(scratch: &Scratch, kind: Kind) {
    assert!(kind.claim(&scratch.root).exists());
    kind.take(&scratch.repo(), NOW).unwrap();
    assert!(leftovers(&scratch.root).is_empty());
}

#[test]
fn every_kind_of_lock_is_free_once_its_holder_is_killed() {
    let scratch = Scratch::new();
    for kind in Kind::ALL {
        crash(&Launch::at(&scratch.root), kind);
        assert_recovers_at_once(&scratch, kind);
    }
}

#[test]
fn an_interrupted_holder_is_recovered_from() {
    let scratch = Scratch::new();
    let mut holder = Launch::at(&scratch.root).prepared_by(|_| end_on_interrupt()).locker();
    holder.take(Kind::Ref, NOW).unwrap();
    holder.signal(Signal::INT);
    holder.wait();
    assert_recovers_at_once(&scratch, Kind::Ref);
}

#[test]
fn a_panic_releases_the_lock() {
    let scratch = Scratch::new();
    let unwound = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| {
        let _held = Kind::Ref.take(&scratch.repo(), NOW).unwrap();
        std::panic::resume_unwind(Box::new(()));
    }));
    assert!(unwound.is_err() && leftovers(&scratch.root).is_empty());
    Locker::start(&scratch.root).take(Kind::Ref, NOW).unwrap();
}

#[test]
fn a_reused_pid_or_another_host_name_does_not_keep_a_claim_alive() {
    let scratch = Scratch::new();
    for (key, value) in [("pid", std::process::id().to_string()), ("host", "renamed".into())] {
        crash(&Launch::at(&scratch.root), Kind::Ref);
        set_field(&Kind::Ref.claim(&scratch.root), key, value);
        assert_recovers_at_once(&scratch, Kind::Ref);
    }
}

#[test]
fn a_claim_that_a_power_cut_damaged_is_recovered_from() {
    let scratch = Scratch::new();
    let claim = Kind::Ref.claim(&scratch.root);
    crash(&Launch::at(&scratch.root), Kind::Ref);
    let whole = fs::read(&claim).unwrap();
    let zeros = vec![0; 4096];
    for content in (0..whole.len()).map(|length| &whole[..length]).chain([&zeros[..]]) {
        plant(&claim, LOCAL, content);
        assert_recovers_at_once(&scratch, Kind::Ref);
    }
}

#[test]
fn a_copy_of_a_locked_repository_is_not_locked() {
    let (scratch, copy) = (Scratch::new(), Scratch::new());
    let _holder = Locker::holding(&scratch.root, Kind::Ref);
    for file in [Kind::sentinel, Kind::claim] {
        fs::copy(file(Kind::Ref, &scratch.root), file(Kind::Ref, &copy.root)).unwrap();
    }
    assert_recovers_at_once(&copy, Kind::Ref);
}

#[test]
fn changed_modes_after_a_crash_need_no_person() {
    // An empty claim that may be written could be the first release's, which gets two seconds.
    for (is_empty, timeout) in [(false, NOW), (true, LONG)] {
        let scratch = Scratch::new();
        crash(&Launch::at(&scratch.root), Kind::Ref);
        if is_empty {
            plant(&Kind::Ref.claim(&scratch.root), LOCAL, "");
        }
        let restored = scratch.beside("restored");
        succeed(Command::new("chmod").args(["-R", "u+w"]).arg(&scratch.root));
        succeed(Command::new("cp").arg("-R").args([&scratch.root, &restored]));
        for root in [&scratch.root, &restored] {
            Locker::start(root).take(Kind::Ref, timeout).unwrap();
            assert_eq!(mode_of(Kind::Ref.claim(root)), LOCAL);
        }
    }
}

/// Has the lockers race for a lock whose holder was killed, and checks that only one gets it.
pub(crate) fn assert_one_breaker_wins(launches: &[Launch]) {
    let breakers: Vec<_> = launches.iter().map(Launch::locker).collect();
    let mut rounds_won = 0;
    for _ in 0..20 {
        crash(&launches[0], Kind::Ref);
        for breaker in &breakers {
            breaker.ask(Kind::Ref, BRIEF);
        }
        // On a loaded machine they can all be giving way to each other at their deadline.
        let winners = breakers.iter().filter(|breaker| breaker.answer().is_ok()).count();
        assert!(winners <= 1);
        rounds_won += winners;
        breakers.iter().for_each(Locker::release);
    }
    assert!(rounds_won > 10);
}

#[test]
fn of_those_who_race_to_break_a_claim_one_becomes_the_holder() {
    let scratch = Scratch::new();
    assert_one_breaker_wins(&vec![Launch::at(&scratch.root); 4]);
}
