//! Full, read-only, layered and remote file systems each get their right outcome.

use std::fs;
use std::process::Command;

use mkit_locks::{Breach, Error, Liveness, Repo};

use crate::descriptors::assert_batch_claims_live_and_die_with_their_holder;
use crate::recovery::assert_one_breaker_wins;
use crate::support::*;
use crate::users::{assert_only_inspection_works, leave_three_locks};

/// A tmpfs on which mkit has run before, and that is now out of blocks or of inodes.
fn full_disks(scratch: &Scratch) -> [Mount; 2] {
    [("size=64k", 4096), ("nr_inodes=16", 0)].map(|(limit, bytes)| {
        let disk = Mount::tmpfs(scratch.beside(limit), limit);
        drop(Kind::Registry.take_as_mkit(&disk.path, NOW).unwrap());
        let fits =
            |index: &u32| fs::write(disk.path.join(index.to_string()), vec![1; bytes]).is_ok();
        assert!((0..100).take_while(fits).count() < 100);
        disk
    })
}

#[test]
#[ignore = "needs root"]
fn a_full_local_disk_can_still_be_locked() {
    let scratch = Scratch::empty();
    for disk in full_disks(&scratch) {
        let repo = Repo::open(&disk.path).unwrap();
        let mut holder = Locker::holding(&disk.path, Kind::Registry);
        let (contention, _) = busy(Kind::Registry.take(&repo, BRIEF));
        assert_eq!(contention.holder.unwrap().pid, Some(holder.pid()));
        assert_eq!(repo.status().unwrap()[0].liveness, Liveness::Live);
        holder.kill();
        Kind::Registry.take(&repo, NOW).unwrap();
        assert!(leftovers(&disk.path).is_empty());
    }
}

#[test]
#[ignore = "needs root and bindfs"]
fn a_full_remote_disk_names_the_cause_and_the_way_out_with_nothing_left_behind() {
    let scratch = Scratch::empty();
    for disk in full_disks(&scratch) {
        let remote = Mount::bindfs(&disk.path, disk.path.with_extension("remote"));
        match Kind::Registry.take(&Repo::open(&remote.path).unwrap(), LONG) {
            Err(Error::Io { cause, .. }) => {
                assert_eq!(cause.kind(), std::io::ErrorKind::StorageFull);
                assert_mentions(cause, &["No space", "take the lock on the disk itself"]);
            }
            other => panic!("{other:?}"),
        }
        Kind::Registry.take(&Repo::open(&disk.path).unwrap(), NOW).unwrap();
        assert_no_other_file_remains(&disk.path);
    }
}

#[test]
#[ignore = "needs root"]
fn a_read_only_mount_refuses_at_once_and_can_be_inspected() {
    let scratch = Scratch::new();
    let _holder = leave_three_locks(&scratch);
    assert_only_inspection_works(&Mount::read_only(&scratch.root, scratch.beside("ro")).path);
}

#[test]
#[ignore = "needs root"]
fn an_overlay_is_local_also_for_files_from_a_lower_layer() {
    // An image that was built with an idle sentinel and a dead holder's claim in it.
    let image = Scratch::new();
    crash(&Launch::at(&image.root), Kind::Ref);
    let layers = Mount::tmpfs(image.beside("layers"), "size=16m");
    let lower = layers.path.join("lower");
    succeed(Command::new("cp").arg("-a").args([&image.root, &lower]));
    let mut options = format!("lowerdir={}", lower.display());
    for layer in ["upperdir", "workdir"] {
        fs::create_dir(layers.path.join(layer)).unwrap();
        options = format!("{options},{layer}={}", layers.path.join(layer).display());
    }
    let mut command = Command::new("mount");
    let overlay =
        Mount::by(command.args(["-t", "overlay", "-o", &options, "none"]), image.beside("merged"));
    let (root, repo) = (&overlay.path, Repo::open(&overlay.path).unwrap());

    assert_eq!(repo.status().unwrap()[0].liveness, Liveness::Stale);
    for holder in [Locker::holding, Locker::holding_as_mkit] {
        let holder = holder(root, Kind::Ref);
        let [status] = repo.status().unwrap().try_into().unwrap();
        assert_eq!(
            (status.liveness, status.holder.unwrap().pid),
            (Liveness::Live, Some(holder.pid()))
        );
        holder.release();
    }
    assert_counter_stays_exact(&vec![Launch::at(root); 2], &[Launch::at(root)], 20);
    assert_batch_claims_live_and_die_with_their_holder(root);
}

#[test]
#[ignore = "needs root and bindfs"]
fn where_flock_lets_two_in_the_claim_keeps_a_counter_exact() {
    let TwoMounts { left, right, backing } = &TwoMounts::new();
    let premise = [left, right].map(|side| Kind::Ref.take_as_mkit(&side.path, NOW));
    assert!(premise.iter().all(Result::is_ok), "flock should not exclude across these mounts");
    drop(premise);
    let sides = [&left.path, &right.path, &left.path, &right.path].map(|side| Launch::at(side));
    assert_counter_stays_exact(&sides, &[], 20);
    assert_no_other_file_remains(&backing.root);
}

#[test]
#[ignore = "needs root and bindfs"]
fn a_local_locker_and_one_through_a_mount_exclude_each_other() {
    let TwoMounts { left, backing, .. } = &TwoMounts::new();
    assert_counter_stays_exact(&[Launch::at(&left.path), Launch::at(&backing.root)], &[], 20);
}

#[test]
#[ignore = "needs root and bindfs"]
fn breakers_on_two_mounts_never_both_win() {
    let TwoMounts { left, right, .. } = &TwoMounts::new();
    assert_one_breaker_wins(&[left, right, left, right].map(|side| Launch::at(&side.path)));
}

#[test]
#[ignore = "needs root and bindfs"]
fn a_thread_does_not_wait_for_itself_through_another_mount() {
    let TwoMounts { left, right, .. } = &TwoMounts::new();
    let _held = Kind::Ref.take(&Repo::open(&left.path).unwrap(), NOW).unwrap();
    match Kind::Ref.take(&Repo::open(&right.path).unwrap(), BRIEF) {
        Err(Error::OrderViolation(violation)) => assert_eq!(violation.breach, Breach::SameFile),
        other => panic!("{other:?}"),
    }
}
