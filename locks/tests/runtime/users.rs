//! Whoever may write the folder can lock, whichever user came first and under any umask.

use std::fs;
use std::os::unix::fs::{PermissionsExt, chown};
use std::path::Path;

use mkit_locks::{Error, Liveness, Repo};

use crate::support::linux::become_user;
use crate::support::*;

const OWNER: u32 = 61_001;
const COLLEAGUE: u32 = 61_002;
const TEAM: u32 = 61_000;
const ROOT: u32 = 0;

/// A locker of the team, under the strictest usual umask.
fn launch(scratch: &Scratch, user: u32) -> Launch {
    Launch::at(&scratch.root).with(user).prepared_by(join_team)
}

fn join_team(_root: &Path) {
    become_user(argument(), &[TEAM], 0o077);
}

fn owned_repository(mode: u32) -> Scratch {
    let scratch = Scratch::new();
    fs::set_permissions(&scratch.root, fs::Permissions::from_mode(0o755)).unwrap();
    chown(scratch.common_dir(), Some(OWNER), Some(TEAM)).unwrap();
    fs::set_permissions(scratch.common_dir(), fs::Permissions::from_mode(mode)).unwrap();
    scratch
}

#[track_caller]
fn assert_second_can_follow_first(scratch: &Scratch, first: &Launch, second: &Launch) {
    for kind in Kind::ALL {
        let (mut first, second) = (first.locker(), second.locker());
        first.take(kind, NOW).unwrap();
        assert_mentions(
            second.take(kind, BRIEF).unwrap_err(),
            &["busy", &format!("pid {}", first.pid())],
        );
        second.ask(kind, LONG);
        eventually("it waits", || queue_of(&kind.sentinel(&scratch.root)).exists());
        for file in files_under(&scratch.root) {
            assert_eq!(mode_of(&file) & 0o002, 0, "{} is world-writable", file.display());
        }
        first.kill();
        second.answer().unwrap();
        second.release();
    }
    assert_no_other_file_remains(&scratch.root);
}

#[test]
#[ignore = "needs root"]
fn the_owner_can_lock_after_root() {
    for mode in [0o700, 0o755] {
        let scratch = owned_repository(mode);
        assert_second_can_follow_first(&scratch, &launch(&scratch, ROOT), &launch(&scratch, OWNER));
    }
}

#[test]
#[ignore = "needs root"]
fn members_of_the_folders_group_can_lock_after_each_other_and_root() {
    for mode in [0o770, 0o2775] {
        for (first, second) in [(OWNER, COLLEAGUE), (COLLEAGUE, OWNER), (ROOT, COLLEAGUE)] {
            let scratch = owned_repository(mode);
            assert_second_can_follow_first(
                &scratch,
                &launch(&scratch, first),
                &launch(&scratch, second),
            );
        }
    }
}

#[test]
#[ignore = "needs root and bindfs"]
fn another_users_remote_claim_is_broken_only_once_it_is_dead() {
    let scratch = owned_repository(0o2770);
    let mount = Mount::bindfs(&scratch.root, scratch.beside("mount"));
    let [first, second] =
        [OWNER, COLLEAGUE].map(|user| Launch::at(&mount.path).with(user).prepared_by(join_team));
    assert_second_can_follow_first(&scratch, &first, &second);
}

#[test]
#[ignore = "needs root"]
fn strangers_can_lock_after_each_other_in_a_folder_open_to_all() {
    let scratch = owned_repository(0o777);
    let [first, second] = [COLLEAGUE, COLLEAGUE + 1].map(|user| {
        Launch::at(&scratch.root).with(user).prepared_by(|_| become_user(argument(), &[], 0o077))
    });
    crash(&first, Kind::Worktree);
    second.locker().take(Kind::Worktree, NOW).unwrap();
    let lax = Launch::at(&scratch.root).prepared_by(|_| become_user(OWNER, &[], 0));
    let strict = Launch::at(&scratch.root).prepared_by(|_| become_user(COLLEAGUE, &[], 0o777));
    assert_counter_stays_exact(&[lax, strict], &[], 20);
    assert!(files_under(&scratch.root).iter().all(|file| mode_of(file) & 0o002 == 0));
}

#[test]
#[ignore = "needs root"]
fn in_a_sticky_folder_a_stale_claim_waits_for_its_owner() {
    let scratch = owned_repository(0o1777);
    let (first, second) = (launch(&scratch, COLLEAGUE), launch(&scratch, COLLEAGUE + 1).locker());
    crash(&first, Kind::Worktree);
    let message = second.take(Kind::Worktree, LONG).unwrap_err();
    assert_mentions(&message, &["worktree.lock.holder", "another user", "sticky folder"]);
    assert!(!message.to_lowercase().contains("read-only"), "{message}");
    let first = first.locker();
    first.take(Kind::Worktree, NOW).unwrap();
    first.release();
    second.take(Kind::Worktree, NOW).unwrap();
}

#[test]
#[ignore = "needs root"]
fn status_invents_no_lock_in_a_folder_that_it_may_not_enter() {
    let scratch = owned_repository(0o755);
    Kind::TransportRefs.take(&scratch.repo(), NOW).unwrap();
    launch(&scratch, COLLEAGUE)
        .run(|root| assert!(Repo::open(root).unwrap().status().unwrap().is_empty()));
}

#[test]
#[ignore = "needs root"]
fn a_sentinel_that_mkit_made_as_root_can_be_locked_by_the_owner() {
    let scratch = owned_repository(0o755);
    let mkit = Locker::holding_as_mkit(&scratch.root, Kind::Ref);
    fs::set_permissions(Kind::Ref.sentinel(&scratch.root), fs::Permissions::from_mode(0o644))
        .unwrap();
    let owner = launch(&scratch, OWNER).locker();
    assert_mentions(owner.take(Kind::Ref, BRIEF).unwrap_err(), &["busy"]);
    mkit.release();
    owner.take(Kind::Ref, NOW).unwrap();
}

/// Expects a held worktree lock, a stale ref lock, an idle registry lock and no other file.
pub(crate) fn assert_only_inspection_works(root: &Path) {
    // A wait would end as `Cancelled`.
    let repo = Repo::open(root).unwrap().cancel_when(|| true);
    for kind in Kind::ALL {
        let refused = kind.take(&repo, LONG);
        assert!(matches!(refused, Err(Error::ReadOnly { .. })), "{kind:?}: {refused:?}");
    }
    let [tree, reference] = repo.status().unwrap().try_into().unwrap();
    assert_eq!((tree.liveness, reference.liveness), (Liveness::Live, Liveness::Stale));
    assert!(matches!(reference.clear(), Err(Error::ReadOnly { .. })));
}

/// Sets up what [`assert_only_inspection_works`] expects.
pub(crate) fn leave_three_locks(scratch: &Scratch) -> Locker {
    Kind::Registry.take(&scratch.repo(), NOW).unwrap();
    crash(&Launch::at(&scratch.root), Kind::Ref);
    Locker::holding(&scratch.root, Kind::Worktree)
}

#[test]
fn a_user_who_may_not_write_the_folder_is_refused_at_once_and_can_inspect() {
    let scratch = Scratch::new();
    let _holder = leave_three_locks(&scratch);
    let set_mode =
        |mode| fs::set_permissions(scratch.common_dir(), fs::Permissions::from_mode(mode));
    set_mode(0o555).unwrap();
    let drop_root = |_: &Path| {
        if rustix::process::geteuid().is_root() {
            become_user(COLLEAGUE, &[], 0o022);
        }
    };
    Launch::at(&scratch.root).prepared_by(drop_root).run(assert_only_inspection_works);
    set_mode(0o755).unwrap();
}
