//! What the queue promises, over seeded runs of 2 to 12 clients.

use super::board::{SILENCE, TICK};
use super::run::{Fault, Outcome, Plan, WAKE_UP, run};
use super::waiter::LONGEST_POLL;
use crate::testing::is_long;

const EVERY_FAULT: &[Fault] = &[Fault::Kill, Fault::Stop, Fault::GiveUp];

fn assert_always(
    has_clients_afar: bool,
    faults: &'static [Fault],
    holds: impl Fn(&Plan, &Outcome) -> bool,
) {
    for seed in 0..if is_long() { 1000 } else { 150 } {
        let mut random = fastrand::Rng::with_seed(seed);
        let plan = Plan {
            writers: random.usize(2..7),
            readers: random.usize(..7) * random.usize(..2),
            has_clients_afar,
            faults,
            longest_hold: [2, 10, 120][random.usize(..3)],
            longest_pause: [0, 5, 200][random.usize(..3)],
        };
        let outcome = run(plan, random);
        assert!(
            outcome.holds > 0 && holds(&plan, &outcome),
            "seed {seed}: {outcome:?} in {plan:?}"
        );
    }
}

#[test]
fn without_faults_the_first_to_come_is_the_first_served() {
    assert_always(true, &[], |_, outcome| outcome.overtakers == 0);
}

#[test]
fn whatever_fails_nobody_starves() {
    for has_clients_afar in [false, true] {
        assert_always(has_clients_afar, EVERY_FAULT, |plan, outcome| {
            outcome.overtakers_beyond_faults <= plan.writers + plan.readers
        });
    }
}

#[test]
fn neither_side_starves_the_other_and_readers_still_share() {
    for (writers, readers) in [(1, 8), (8, 1)] {
        let plan = Plan {
            writers,
            readers,
            has_clients_afar: false,
            faults: &[],
            longest_hold: 10,
            longest_pause: 0,
        };
        let outcome = run(plan, fastrand::Rng::with_seed(1));
        assert_eq!((outcome.overtakers, outcome.readers_at_once), (0, readers));
        assert!(outcome.holds > 50, "{outcome:?}");
    }
}

#[test]
fn a_release_a_death_or_a_departure_is_noticed_at_once() {
    assert_always(false, &[Fault::Kill, Fault::GiveUp], |_, outcome| outcome.idle <= WAKE_UP);
}

#[test]
fn waiters_that_must_poll_leave_the_lock_idle_for_one_poll() {
    assert_always(true, &[Fault::GiveUp], |_, outcome| outcome.idle <= LONGEST_POLL);
}

#[test]
fn a_stopped_or_unseen_waiter_holds_up_the_rest_for_one_silence() {
    assert_always(true, EVERY_FAULT, |_, outcome| outcome.idle <= SILENCE + TICK);
}
