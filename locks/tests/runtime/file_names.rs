//! Each lock is the file that released mkit uses, and nothing else stays behind.

use std::fs;

use mkit_locks::{Error, MAX_NAME_BYTES, Repo, Unlocked};

use crate::support::*;

#[test]
fn each_lock_is_a_sentinel_and_while_held_a_claim() {
    for kind in Kind::ALL {
        let scratch = Scratch::new();
        let (sentinel, claim) = (kind.sentinel(&scratch.root), kind.claim(&scratch.root));
        let held = kind.take(&scratch.repo(), NOW).unwrap();
        assert_eq!(files_under(&scratch.root), [sentinel.clone(), claim.clone()]);
        assert_eq!(mode_of(&claim), LOCAL);
        drop(held);
        assert_eq!(fs::read(&sentinel).unwrap(), b"");
        assert_eq!(files_under(&scratch.root), [sentinel]);
    }
}

#[test]
fn a_claim_names_its_lock_and_holder_in_plain_text() {
    let scratch = Scratch::new();
    let holder = Locker::holding(&scratch.root, Kind::Ref);
    let claim = Kind::Ref.claim(&scratch.root);
    let text = fs::read_to_string(&claim).unwrap();
    assert!(text.starts_with("mkit-locks claim 2\n") && text.ends_with("\nend\n"), "{text}");
    assert_eq!(field(&claim, "lock"), "refs/heads/main");
    assert_eq!(field(&claim, "pid"), holder.pid().to_string());
}

#[test]
fn a_linked_tree_has_its_own_tree_lock_and_shares_the_rest() {
    let scratch = Scratch::new();
    let linked = Repo::open(scratch.link("side")).unwrap();
    for kind in Kind::ALL {
        let _holder = Locker::holding(&scratch.root, kind);
        assert_eq!(kind.take(&linked, NOW).is_ok(), kind == Kind::Worktree, "{kind:?}");
    }
    assert!(scratch.common_dir().join("worktrees/side/worktree.lock").is_file());
}

#[test]
fn the_transport_lock_makes_its_private_folder_in_an_empty_root() {
    isolated(|root| {
        fs::remove_dir(root.join(".mkit")).unwrap();
        rustix::process::umask(rustix::fs::Mode::empty());
        fs::set_permissions(root, std::os::unix::fs::PermissionsExt::from_mode(0o755)).unwrap();
        let lock = Repo::transport_refs_at(root).unwrap();
        assert!(!root.join(".mkit").exists(), "naming a lock touches no file");
        let _held = Unlocked::new().into_lock(lock).unwrap();
        assert_eq!(mode_of(root.join(".mkit/refs")), 0o700);
        assert_eq!(mode_of(root.join(".mkit/refs/.lock")), 0o600);
        assert!(Locker::start(root).take(Kind::TransportRefs, NOW).is_err());
    });
}

#[test]
fn no_other_lock_creates_a_folder() {
    let scratch = Scratch::new();
    let refused = Unlocked::new().into_lock(scratch.repo().linked_worktree("gone"));
    assert!(matches!(refused, Err(Error::Io { .. })), "{refused:?}");
    assert_eq!(fs::read_dir(scratch.common_dir()).unwrap().count(), 0);
}

#[test]
fn remotes_of_up_to_246_bytes_are_locked_seen_and_waited_for() {
    // From 240 bytes on, the name has no room for the claim's suffix.
    for length in 239..=246 {
        let scratch = Scratch::new();
        let (repo, remote) = (scratch.repo(), "r".repeat(length));
        let held = Unlocked::new().into_lock(repo.git_remote(&remote)).unwrap();
        assert!(scratch.common_dir().join(format!("git-{remote}.lock")).is_file());
        let [seen] = &repo.status().unwrap()[..] else { panic!("one lock is held") };
        assert_eq!(seen.lock.name, remote);
        assert!(seen.claim.as_ref().unwrap().is_file());
        Launch::at(&scratch.root).with(&remote).run(|root| {
            let lock = Repo::open(root).unwrap().git_remote(argument::<String>());
            let (contention, _) = busy(Unlocked::new().into_lock(lock.timeout(BRIEF)));
            assert!(contention.holder.unwrap().site.is_some());
        });
        drop(held);
        assert!(leftovers(&scratch.root).is_empty());
    }
}

#[test]
fn a_ref_too_long_to_create_can_still_be_locked() {
    let scratch = Scratch::new();
    let name = format!("refs/heads/{}", "x".repeat(MAX_NAME_BYTES - 11));
    let _held = Unlocked::new().into_lock(scratch.repo().reference(&name)).unwrap();
    let sentinel =
        scratch.common_dir().join(format!("refs-{}.lock", blake3::hash(name.as_bytes())));
    assert_eq!(field(&claim_of(&sentinel), "lock"), name);
}

#[test]
fn nothing_but_sentinels_remains_after_timeouts() {
    isolated(|root| {
        for kind in Kind::ALL {
            for holder in [Locker::holding, Locker::holding_as_mkit] {
                let holder = holder(root, kind);
                busy(kind.take(&Repo::open(root).unwrap(), BRIEF));
                assert!(!queue_of(&kind.sentinel(root)).exists());
                holder.release();
                assert!(leftovers(root).is_empty(), "{:?}", leftovers(root));
            }
        }
    });
}

#[test]
fn nothing_but_sentinels_remains_after_contention() {
    let scratch = Scratch::new();
    for _ in 0..10 {
        assert_counter_stays_exact(&vec![Launch::at(&scratch.root); 3], &[], 3);
        assert_only_sentinels_remain(&scratch.root);
    }
}

#[test]
fn nothing_but_sentinels_remains_when_waiters_give_up_together() {
    let scratch = Scratch::new();
    let _holder = Locker::holding_as_mkit(&scratch.root, Kind::Ref);
    let waiters = [(); 4].map(|()| Locker::start(&scratch.root));
    for _ in 0..20 {
        for waiter in &waiters {
            waiter.ask(Kind::Ref, BRIEF / 10);
        }
        assert!(waiters.iter().all(|waiter| waiter.answer().is_err()));
        assert_eq!(files_under(&scratch.root), [Kind::Ref.sentinel(&scratch.root)]);
    }
}
