//! Across mounts a claim goes only on evidence that its holder is gone, and on one machine there is some.

use std::fs;
use std::path::Path;
use std::process::Command;
use std::time::{Duration, Instant};

use mkit_locks::{Liveness, Repo};
use rustix::fs::Mode;
use rustix::process::Signal;

use crate::support::linux::without_hard_links;
use crate::support::*;

fn take_at(root: &Path, timeout: Duration) -> Result<Held, mkit_locks::Error> {
    Kind::Ref.take(&Repo::open(root).unwrap(), timeout)
}

#[test]
#[ignore = "needs root and bindfs"]
fn a_holder_on_any_side_is_live_on_every_side_until_it_is_killed() {
    let mounts = TwoMounts::new();
    for (here, there) in mounts.pairs() {
        let mut holder = Locker::holding(here, Kind::Ref);
        let (contention, message) = busy(take_at(there, BRIEF));
        assert!(contention.verified && contention.removable.is_none(), "{message}");
        assert_eq!(contention.holder.unwrap().pid, Some(holder.pid()));
        let live = only_lock(there);
        assert!(live.liveness == Liveness::Live && !live.force_clear().unwrap());
        holder.kill();
        assert_eq!(only_lock(there).liveness, Liveness::Stale);
        take_at(there, NOW).unwrap();
        assert_no_other_file_remains(&mounts.backing.root);
    }
}

/// QEMU's 9p repeats the host's file system type, and grants every lock.
#[test]
#[ignore = "needs root, bindfs and strace"]
fn a_mount_that_poses_as_ext4_breaks_no_live_claim() {
    let TwoMounts { left, right, backing } = &TwoMounts::new();
    let posing = ["-e", "inject=fstatfs,statfs:poke_exit=@arg2=53ef"];
    let guest = Launch::at(&left.path).under_strace(&posing);
    guest.run(|root| assert_eq!(rustix::fs::statfs(root).unwrap().f_type & 0xffff, 0xef53));
    let guest = guest.locker();
    for host in [&backing.root, &right.path].map(|root| Locker::start(root)) {
        for (holder, other) in [(&host, &guest), (&guest, &host)] {
            holder.take(Kind::Ref, NOW).unwrap();
            assert_mentions(other.take(Kind::Ref, BRIEF).unwrap_err(), &["busy"]);
            holder.release();
        }
    }
}

#[test]
#[ignore = "needs root, bindfs and strace"]
fn a_mount_that_grants_every_lock_breaks_no_live_claim_in_a_fresh_container() {
    let TwoMounts { left, .. } = &TwoMounts::new();
    let sentinel = Kind::Ref.sentinel(&left.path);
    let granting = ["-P", sentinel.to_str().unwrap(), "-e", "inject=flock:retval=0"];
    let guest = Launch::at(&left.path).under_strace(&granting).prepared_by(with_own_temp_folders);
    let (holder, other) = (guest.locker(), guest.locker());
    holder.take(Kind::Ref, NOW).unwrap();
    assert_mentions(other.take(Kind::Ref, BRIEF).unwrap_err(), &["cannot be checked from here"]);
}

#[test]
#[ignore = "needs root and bindfs"]
fn a_strict_umask_lets_no_second_holder_in() {
    let mounts = TwoMounts::new();
    for umask in [0o222, 0o277] {
        let strict = |root: &Path| {
            let set: fn(&Path) = match umask {
                0o222 => |_| _ = rustix::process::umask(Mode::from_raw_mode(0o222)),
                _ => |_| _ = rustix::process::umask(Mode::from_raw_mode(0o277)),
            };
            Launch::at(root).prepared_by(set)
        };
        assert_counter_stays_exact(&mounts.sides().map(strict), &[], 15);
    }
}

#[test]
#[ignore = "needs root and bindfs"]
fn mounts_without_hard_links_and_their_disk_lose_no_update() {
    let mounts = TwoMounts::new();
    let launches = mounts.sides().map(|side| Launch::at(side).prepared_by(without_hard_links));
    assert_counter_stays_exact(&launches, &[], 15);
    assert_no_other_file_remains(&mounts.backing.root);
}

#[test]
#[ignore = "needs root and bindfs"]
fn a_changed_mode_neither_kills_a_claim_nor_keeps_it_alive() {
    let mounts = TwoMounts::new();
    for (here, there) in mounts.pairs() {
        for mode in ["a-w", "u+w"] {
            let mut holder = Locker::holding(here, Kind::Ref);
            succeed(Command::new("chmod").arg(mode).arg(Kind::Ref.claim(here)));
            busy(take_at(there, NOW));
            holder.kill();
            take_at(there, NOW).unwrap();
        }
    }
}

#[test]
#[ignore = "needs root and bindfs"]
fn a_forked_child_keeps_the_lock_on_another_mount_until_it_ends() {
    let TwoMounts { left, right, .. } = &TwoMounts::new();
    let mut parent = Launch::at(&left.path).start(|root| {
        let _held = take_at(root, NOW).unwrap();
        fork(|| drop(hear()));
        std::process::exit(0);
    });
    parent.reap();
    assert_mentions(busy(take_at(&right.path, BRIEF)).1, &["held by a child of"]);
    parent.tell("end");
    take_at(&right.path, LONG).unwrap();
}

#[test]
#[ignore = "needs root and bindfs"]
fn a_holder_that_is_not_yet_reaped_is_dead() {
    let TwoMounts { left, right, .. } = &TwoMounts::new();
    for next in [left, right] {
        let holder = Locker::holding(&left.path, Kind::Ref);
        holder.signal(Signal::KILL);
        holder.await_state('Z');
        take_at(&next.path, LONG).unwrap();
    }
}

/// The other clone cannot see our `flock`s. To it we look just as a killed holder does, but for the boot time.
#[test]
#[ignore = "needs root and bindfs"]
fn the_claim_of_another_clone_of_our_snapshot_is_not_broken() {
    let TwoMounts { left, backing, .. } = &TwoMounts::new();
    crash(&Launch::at(&left.path).prepared_by(with_own_temp_folders), Kind::Ref);
    let claim = Kind::Ref.claim(&backing.root);
    let mut words: Vec<_> = field(&claim, "sentinel").split(' ').map(String::from).collect();
    words[1] = (words[1].parse::<u64>().unwrap() + 50_000).to_string();
    set_field(&claim, "sentinel", words.join(" "));
    assert_left_to_a_person(&left.path);
}

/// An image of a running container has such a copy.
#[test]
#[ignore = "needs root and bindfs"]
fn an_unlocked_copy_of_a_witness_is_no_evidence() {
    let TwoMounts { left, right, .. } = &TwoMounts::new();
    let _holder = Locker::holding(&left.path, Kind::Ref);
    let [witness] = witnesses_of(&left.path).try_into().unwrap();
    fs::remove_file(&witness).unwrap();
    plant(&witness, LOCAL, "");
    busy(take_at(&right.path, BRIEF));
    assert!(!only_lock(&right.path).clear().unwrap());
}

#[test]
#[ignore = "needs root and bindfs"]
fn a_witness_goes_with_its_holder_or_with_its_broken_claim() {
    let TwoMounts { left, right, .. } = &TwoMounts::new();
    let take = |root: &Path| drop(take_at(root, NOW).unwrap());
    crash(&Launch::at(&left.path), Kind::Ref);
    assert_eq!(witnesses_of(&left.path).len(), 1);
    Launch::at(&right.path).run(take);
    assert_eq!([left, right].map(|side| witnesses_of(&side.path).len()), [0, 0]);
}

#[test]
#[ignore = "needs root and bindfs"]
fn a_claim_from_another_machine_is_left_to_a_person_whatever_its_pid() {
    let mounts = TwoMounts::new();
    let claim = Kind::Ref.claim(&mounts.backing.root);
    for side in mounts.sides() {
        for pid in [0, 1, std::process::id(), 1 << 31] {
            crash(&Launch::at(&mounts.left.path), Kind::Ref);
            set_field(&claim, "witness", "unseen");
            set_field(&claim, "sentinel", "unseen 1");
            set_field(&claim, "pid", pid);
            assert_left_to_a_person(side);
        }
    }
}

#[test]
#[ignore = "needs root and bindfs"]
fn a_damaged_claim_waits_for_a_person_or_for_the_disks_own_side() {
    let TwoMounts { left, backing, .. } = &TwoMounts::new();
    let claim = Kind::Ref.claim(&backing.root);
    crash(&Launch::at(&backing.root), Kind::Ref);
    let whole = fs::read(&claim).unwrap();
    for content in [&[], &whole[..40], &whole[..whole.len() - 1], &[0; 512]] {
        plant(&claim, LOCAL, content);
        assert_left_to_a_person(&left.path);
        plant(&claim, LOCAL, content);
        take_at(&backing.root, NOW).unwrap();
    }
}

#[test]
#[ignore = "needs root and bindfs"]
fn a_stopped_waiter_keeps_nobody_on_its_mount_from_the_lock() {
    let TwoMounts { left, right, backing } = &TwoMounts::new();
    let [holder, waiter] = [right, left].map(|side| Locker::start(&side.path));
    for round in 0..12 {
        holder.take(Kind::Ref, LONG).unwrap();
        waiter.ask(Kind::Ref, LONG);
        await_waiters(&Kind::Ref.sentinel(&backing.root), 1);
        std::thread::sleep(BRIEF * round / 12);
        waiter.stop();
        holder.release();
        if let Err(error) = take_at(&left.path, BRIEF) {
            assert_mentions(error, &[&format!("pid {}", waiter.pid()), "is stopped"]);
        }
        waiter.signal(Signal::CONT);
        waiter.answer().unwrap();
        waiter.release();
    }
}

/// The first waiter cannot tell that `holder` is dead, so the second must not wait for it to.
fn assert_second_waiter_breaks(mut holder: Locker, sides: [&Path; 2], before_death: impl Fn()) {
    let line_up = |place: usize| {
        let mut waiter = Locker::start(sides[place]);
        waiter.ask(Kind::Ref, LONG);
        waiter.dismiss();
        await_waiters(&Kind::Ref.sentinel(sides[place]), place + 1);
        waiter
    };
    let (waiters, started) = ([0, 1].map(line_up), Instant::now());
    before_death();
    holder.kill();
    for waiter in &waiters {
        waiter.answer().unwrap();
    }
    // The last try, at the deadline, would succeed in any case.
    assert!(started.elapsed() < LONG / 3);
}

#[test]
#[ignore = "needs root and bindfs"]
fn a_waiter_on_the_disk_breaks_an_empty_claim_for_one_ahead_on_a_mount() {
    let TwoMounts { left, backing, .. } = &TwoMounts::new();
    let holder = Locker::holding(&backing.root, Kind::Ref);
    let empty = || fs::write(Kind::Ref.claim(&backing.root), "").unwrap();
    assert_second_waiter_breaks(holder, [&left.path, &backing.root], empty);
}

#[test]
#[ignore = "needs root and bindfs"]
fn a_waiter_on_a_dead_containers_mount_breaks_its_claim_for_one_ahead_on_another() {
    let TwoMounts { left, right, .. } = &TwoMounts::new();
    let holder = Launch::at(&left.path).prepared_by(with_own_temp_folders).locker();
    holder.take(Kind::Ref, NOW).unwrap();
    assert_second_waiter_breaks(holder, [&right.path, &left.path], || {});
}
