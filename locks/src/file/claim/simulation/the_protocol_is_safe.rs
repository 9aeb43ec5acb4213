//! With every rule in place, no search finds a breach.
//!
//! [`super::every_rule_is_needed`] searches more scenarios, each before it takes a rule away.

use super::scenario::{
    Actor, BATCH, CALM, CLONE, DISK, Deletion, ERROR, FULL, Faults, Job, KILL, Keeper, MKIT,
    MOUNT_A, MOUNT_B, Machine, NO_FLOCK, OTHER, Prepared, REBOOT, Scenario, TICKET, Temp, VOID,
    WINDOWS,
};
use super::search::{explore, sample};
use crate::testing::is_long;

const NFS_HERE: Actor = Actor { keeper: Keeper::Server, ..MOUNT_B };
const NFS_THERE: Actor = Actor { keeper: Keeper::Server, ..OTHER };
const OLD: Actor = MOUNT_B.doing(Job::Version1);

/// A long run adds a kill to every search.
fn assert_safe(cast: &[Actor], faults: Faults) {
    let faults = Faults { kills: faults.kills + u8::from(is_long()), ..faults };
    let states = explore(&Scenario::new(cast, faults), |_| true);
    println!("{} states", states.unwrap_or_else(|found| panic!("{found}")));
}

#[test]
fn on_a_local_disk() {
    assert_safe(&[DISK.twice(), DISK.twice(), MKIT], Faults { kills: 2, errors: 1, ..CALM });
    assert_safe(&[DISK.dying(), DISK, DISK.doing(Job::Clear)], KILL);
    assert_safe(&[DISK.dying(), DISK, DISK.doing(Job::Look)], KILL);
    assert_safe(&[DISK.dying(), DISK, DISK], FULL);
}

#[test]
fn across_mounts() {
    assert_safe(&[DISK, MOUNT_A], Faults { errors: 1, ..KILL });
    assert_safe(&[MOUNT_A, MOUNT_B], Faults { errors: 1, ..KILL });
    assert_safe(&[DISK.dying(), DISK, MOUNT_A], KILL);
    assert_safe(&[DISK.dead(), MOUNT_A, MOUNT_B], KILL);
    assert_safe(&[MOUNT_A.dead(), DISK, MOUNT_B], KILL);
    assert_safe(&[MOUNT_A.dead(), MOUNT_A, MOUNT_B], KILL);
    assert_safe(&[MOUNT_A.dead(), MOUNT_A, MOUNT_B.doing(Job::Clear)], CALM);
}

#[test]
fn in_containers() {
    let [first, second, third] = [1, 2, 3].map(|number| MOUNT_A.in_container(number));
    assert_safe(&[first.dying(), second, third], Faults { errors: 1, ..KILL });
    assert_safe(&[first.dead(), second, third.doing(Job::Clear)], KILL);
    assert_safe(&[first.dead(), second, DISK], KILL);
    assert_safe(&[first, second, third.doing(Job::Look)], KILL);
    assert_safe(&[first, MOUNT_B.in_container(2)], KILL);
    assert_safe(&[MOUNT_A, Actor { temp: Temp::Image, ..MOUNT_B }], KILL);
    assert_safe(&[Actor { temp: Temp::Missing, ..MOUNT_A }; 2], KILL);
}

#[test]
fn where_flock_is_void_or_unsupported() {
    assert_safe(&[VOID.dead(), VOID, VOID], KILL);
    assert_safe(&[VOID.in_container(1), VOID.in_container(2)], KILL);
    assert_safe(&[VOID.in_container(1), VOID.in_container(2).doing(Job::Look)], KILL);
    assert_safe(&[NO_FLOCK.dead(), NO_FLOCK, DISK], KILL);
}

#[test]
fn across_machines() {
    assert_safe(&[OTHER, CLONE], KILL);
    assert_safe(&[OTHER.dead(), OTHER, DISK], KILL);
    assert_safe(&[NFS_THERE.dying(), NFS_THERE, NFS_HERE], KILL);
    assert_safe(&[WINDOWS.dying(), WINDOWS, DISK], KILL);
    assert_safe(&[DISK.dying(), WINDOWS, DISK], KILL);
}

#[test]
fn without_hard_links() {
    let [a, b] = [MOUNT_A, MOUNT_B].map(Actor::without_links);
    assert_safe(&[a, b], KILL);
    assert_safe(&[a, DISK], Faults { mode_changes: 1, ..KILL });
    assert_safe(&[a, DISK], ERROR);
    assert_safe(&[a.dying(), MOUNT_B, TICKET], CALM);
}

#[test]
fn after_a_dead_breaker() {
    assert_safe(&[MOUNT_A.dead(), MOUNT_A.dying(), MOUNT_B, DISK], CALM);
    assert_safe(
        &[
            MOUNT_A.in_container(1).dead(),
            MOUNT_A.in_container(2).reading().dying(),
            MOUNT_A.reading(),
        ],
        KILL,
    );
}

#[test]
fn across_a_reboot() {
    assert_safe(&[DISK, MOUNT_A], REBOOT);
    assert_safe(&[MOUNT_A.holding(), MOUNT_A, MOUNT_B], REBOOT);
    assert_safe(&[WINDOWS, DISK], REBOOT);
    assert_safe(&[OTHER.dying(), OTHER, DISK], REBOOT);
}

#[test]
fn readers_against_writers() {
    let [disk, a, b] = [DISK, MOUNT_A, MOUNT_B].map(Actor::reading);
    assert_safe(&[disk, MKIT], KILL);
    assert_safe(&[disk, disk], KILL);
    assert_safe(&[disk.holding(), disk], Faults { errors: 1, ..KILL });
    assert_safe(&[disk.holding(), disk, MOUNT_A], KILL);
    assert_safe(&[a.dead(), b, DISK], KILL);
    assert_safe(&[a.in_container(1).holding(), a.in_container(2), MOUNT_A], KILL);
    assert_safe(&[Actor { may_write: false, ..disk }, disk, DISK], KILL);
}

#[test]
fn with_a_prepared_ticket_or_batch() {
    assert_safe(&[DISK.dying(), TICKET.twice(), MOUNT_A], KILL);
    assert_safe(
        &[DISK.reading().staying(), TICKET.reading().twice(), DISK.doing(Job::Clear)],
        ERROR,
    );
    assert_safe(&[BATCH.twice(), MOUNT_A], Faults { errors: 1, ..KILL });
    assert_safe(&[MOUNT_A.reading().holding(), TICKET.reading().twice(), MOUNT_B], CALM);
}

#[test]
fn when_a_person_deletes_files() {
    assert_safe(&[DISK.dying(), DISK.twice(), DISK], CALM.deleting(Deletion::Sentinel));
    assert_safe(
        &[MOUNT_A.in_container(1), MOUNT_A.in_container(2)],
        KILL.deleting(Deletion::Sentinel),
    );
    assert_safe(&[DISK.twice(), MKIT], KILL.deleting(Deletion::IdleSentinel));
    assert_safe(&[DISK, MOUNT_A], CALM.deleting(Deletion::Both));
}

#[test]
fn beside_version_1() {
    assert_safe(&[OLD.dying(), OLD, DISK], KILL);
    assert_safe(&[OLD.dead(), OLD, MOUNT_A], KILL);
}

fn random_actor(random: &mut fastrand::Rng, places: &[Actor]) -> Actor {
    let place = places[random.usize(..places.len())];
    let job = match random.u8(..10) {
        0 => Job::Clear,
        1 => Job::Look,
        2..5 => place.reading().job,
        _ => place.job,
    };
    let temps =
        [Temp::Host, Temp::Host, Temp::Host, Temp::Container(1), Temp::Container(2), Temp::Missing];
    let prepared =
        [None, None, Some(Prepared::Ticket), Some(Prepared::BatchClaim)][random.usize(..4)];
    Actor {
        job,
        temp: temps[random.usize(..temps.len())],
        prepared: prepared.filter(|_| place == DISK),
        tries: random.u8(1..4),
        ..place
    }
}

#[test]
fn seeded_runs_of_larger_casts() {
    let mut moves = 0;
    for seed in 0..if is_long() { 4000 } else { 200 } {
        let random = &mut fastrand::Rng::with_seed(seed);
        let has_links = random.u8(..3) > 0;
        let mut places =
            [DISK, DISK, MOUNT_A, Actor { has_links, ..VOID }, OTHER, CLONE, WINDOWS, NO_FLOCK];
        random.shuffle(&mut places);
        let places = &places[..random.usize(1..4)];
        let cast: Vec<_> = (0..random.usize(3..7)).map(|_| random_actor(random, places)).collect();
        let faults = Faults {
            kills: random.u8(..4),
            errors: random.u8(..3),
            reboots: random.u8(..4) / 3,
            mode_changes: random.u8(..2),
            deletion: (random.u8(..4) == 0).then_some(Deletion::Sentinel),
            ..CALM
        };
        // Together these two are a known limit, which `every_rule_is_needed` shows.
        let has_others = cast.iter().any(|actor| actor.machine == Machine::Other);
        let mode_changes = if has_others && faults.reboots > 0 { 0 } else { faults.mode_changes };
        let faults = Faults { mode_changes, ..faults };
        let sampled = sample(&Scenario::new(&cast, faults), 100, random);
        moves += sampled.unwrap_or_else(|found| panic!("seed {seed}: {found}"));
    }
    println!("{moves} moves");
}
