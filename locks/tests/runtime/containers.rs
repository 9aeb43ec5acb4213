//! Pids and host names differ between containers. Neither may break a live claim or keep a dead one.

use std::path::Path;

use mkit_locks::{Liveness, Repo};

use crate::support::linux::without_flock;
use crate::support::*;

fn container(scratch: &Scratch) -> Launch {
    Launch::at(&scratch.root).in_container()
}

#[test]
#[ignore = "needs root"]
fn a_local_lock_is_recovered_from_a_container_with_our_pid_and_another_host_name() {
    let scratch = Scratch::new();
    let renamed = container(&scratch).prepared_by(|_| rustix::system::sethostname(b"box").unwrap());
    let (mut first, second) = (renamed.locker(), container(&scratch).locker());
    first.take(Kind::Ref, NOW).unwrap();
    // Both are pid 1.
    assert_mentions(second.take(Kind::Ref, BRIEF).unwrap_err(), &["held by", "(pid 1 on box)"]);
    first.kill();
    second.take(Kind::Ref, LONG).unwrap();
}

#[test]
#[ignore = "needs root"]
fn a_holder_that_a_container_cannot_see_is_never_stale_or_cleared_there() {
    let cases: [(fn(&Path), _); 2] = [(|_| {}, Liveness::Live), (without_flock, Liveness::Unknown)];
    for (prepare, liveness) in cases {
        let scratch = Scratch::new();
        let holder = Launch::at(&scratch.root).prepared_by(prepare).locker();
        holder.take(Kind::Ref, NOW).unwrap();
        container(&scratch).with(liveness).run(|root| {
            let repo = Repo::open(root).unwrap();
            busy(Kind::Ref.take(&repo, BRIEF));
            let [status] = repo.status().unwrap().try_into().unwrap();
            assert_eq!(status.liveness.to_string(), argument::<String>());
            assert!(!status.clear().unwrap());
        });
        assert_eq!(field(&Kind::Ref.claim(&scratch.root), "pid"), holder.pid().to_string());
    }
}

#[test]
#[ignore = "needs root"]
fn a_stale_claims_owner_is_not_blamed_for_an_mkit_that_cannot_be_seen() {
    let scratch = Scratch::new();
    crash(&Launch::at(&scratch.root), Kind::Ref);
    let _mkit = Locker::holding_as_mkit(&scratch.root, Kind::Ref);
    let message = container(&scratch).locker().take(Kind::Ref, NOW).unwrap_err();
    assert_mentions(message, &["held by a process that cannot be named. Try again"]);
}

#[test]
#[ignore = "needs root"]
fn containers_and_their_host_lose_no_update() {
    let scratch = Scratch::new();
    let launches = [container(&scratch), container(&scratch), Launch::at(&scratch.root)];
    assert_counter_stays_exact(&launches, &[container(&scratch)], 30);
}

#[test]
#[ignore = "needs root and bindfs"]
fn a_killed_pid_1_on_a_mount_is_dead_to_its_restart_and_to_a_fresh_container() {
    let TwoMounts { left, backing, .. } = &TwoMounts::new();
    let restarted = Launch::at(&left.path).in_container();
    for launch in [restarted.clone(), restarted.prepared_by(with_own_temp_folders)] {
        let (mut first, second) = (launch.locker(), launch.locker());
        first.take(Kind::Ref, NOW).unwrap();
        assert_mentions(second.take(Kind::Ref, BRIEF).unwrap_err(), &["held by", "(pid 1 on"]);
        first.kill();
        launch.run(|root| assert_eq!(only_lock(root).liveness, Liveness::Stale));
        second.take(Kind::Ref, NOW).unwrap();
        second.release();
        assert_no_other_file_remains(&backing.root);
    }
}

#[test]
#[ignore = "needs root and bindfs"]
fn a_vanished_container_on_another_mount_is_left_to_a_person() {
    let TwoMounts { left, right, .. } = &TwoMounts::new();
    crash(&Launch::at(&left.path).in_container().prepared_by(with_own_temp_folders), Kind::Ref);
    assert_left_to_a_person(&right.path);
}

#[test]
#[ignore = "needs root, and its temporary folder on ext4 or XFS"]
fn a_chroot_without_proc_excludes_and_heals() {
    let scratch = Scratch::new();
    let jailed = Launch::at("/".as_ref())
        .with(scratch.root.display())
        .prepared_by(|_| std::os::unix::fs::chroot(argument::<String>()).unwrap());
    let free = Launch::at(&scratch.root);
    for (first, second) in [(&jailed, &jailed), (&jailed, &free), (&free, &jailed)] {
        let (mut first, second) = (first.locker(), second.locker());
        first.take(Kind::Ref, NOW).unwrap();
        assert_mentions(second.take(Kind::Ref, BRIEF).unwrap_err(), &["held by"]);
        first.kill();
        second.take(Kind::Ref, NOW).unwrap();
        second.release();
    }
}
