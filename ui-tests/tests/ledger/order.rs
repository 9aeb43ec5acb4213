//! No lock is taken out of order. None of these requests could end by timing out.

use std::cell::RefCell;
use std::mem::{self, ManuallyDrop};
use std::panic::{self, AssertUnwindSafe};
use std::sync::{Mutex, mpsc};
use std::{fs, thread};

use mkit_locks::level::{Mkit, Ref, Worktree};
use mkit_locks::{Breach, Error, Folder, Guard, Level, Lock, LockOrder, Repo, Request, Unlocked};
use mkit_locks_ui_tests::scratch_repo;

use crate::{MAIN, assert_refused, at_line, held_elsewhere, take};

fn main_ref(repo: &Repo) -> impl Request<Shape = Ref> {
    repo.reference(MAIN)
}

#[test]
fn a_second_root_cannot_go_back_even_to_wait_for_a_busy_lock() {
    let (_root, repo) = scratch_repo();
    let _tree = take!(repo.worktree()).0.unwrap();
    let invert = || {
        let (_held, line) = take!(repo.reference(MAIN));
        assert_refused(take!(repo.worktree()), Breach::Inverted, (MAIN, line), "worktree.lock");
    };
    thread::scope(|scope| scope.spawn(invert).join().unwrap());
}

#[test]
fn legal_nesting_across_roots_succeeds_in_any_order_of_release() {
    let (_root, repo) = scratch_repo();
    let tree = take!(repo.worktree()).0.unwrap();
    let (branch, line) = take!(repo.reference(MAIN));
    let tag = take!(repo.reference("refs/tags/v1")).0.unwrap();
    drop((tree, tag));
    assert_refused(take!(repo.worktree()), Breach::Inverted, (MAIN, line), "worktree.lock");
    drop(branch.unwrap());
    drop(take!(repo.registry()).0.unwrap());
}

#[test]
fn a_second_root_goes_back_within_a_level_only_to_a_free_lock() {
    let (_root, repo) = scratch_repo();
    let (_held, line) = take!(repo.references(["refs/a", "refs/c"]));
    drop(take!(repo.reference("refs/b")).0.unwrap());
    let _busy = held_elsewhere(repo.reference("refs/b"));
    assert_refused(
        take!(repo.reference("refs/b")),
        Breach::NotCanonical,
        ("refs/c", line),
        "refs/b",
    );
    assert_refused(
        take!(repo.reference("refs/a")),
        Breach::AlreadyHeld,
        ("refs/a", line),
        "refs/a",
    );
}

#[test]
fn another_repository_is_locked_out_of_order_only_if_it_is_free() {
    let ((_one, first), (_other, second)) = (scratch_repo(), scratch_repo());
    let (_held, line) = take!(first.reference(MAIN));
    drop(take!(second.worktree()).0.unwrap());
    let _busy = held_elsewhere(second.worktree());
    let tried = Unlocked::new().into_lock(second.worktree().try_once());
    assert!(matches!(tried, Err(Error::Busy(_))), "a try does not wait, so it is in order");
    assert_refused(take!(second.worktree()), Breach::Inverted, (MAIN, line), "worktree.lock");
}

#[test]
fn a_linked_tree_is_in_one_repository_with_the_other_locks() {
    let (_root, repo) = scratch_repo();
    fs::create_dir_all(repo.common_dir().join("worktrees/side")).unwrap();
    let (_held, line) = take!(repo.transport_refs());
    assert_refused(take!(repo.linked_worktree("side")), Breach::Unrelated, (".lock", line), "side");
}

#[test]
fn a_guard_that_is_never_dropped_still_counts() {
    let ways: [fn(Guard<'_, Ref>); 3] = [
        |held| mem::forget(held),
        |held| _ = ManuallyDrop::new(held),
        |held| _ = Box::leak(Box::new(held)),
    ];
    for lose in ways {
        let attempt = move || {
            let (_root, repo) = scratch_repo();
            let mut locks = Unlocked::new();
            let (held, line) = at_line!(locks.lock(main_ref(&repo)));
            lose(held.unwrap());
            let outcome = at_line!(locks.lock(repo.worktree().no_timeout()));
            assert_refused(outcome, Breach::Inverted, (MAIN, line), "worktree.lock");
        };
        thread::spawn(attempt).join().unwrap();
    }
}

#[test]
fn swapped_guards_release_their_own_locks() {
    let (_root, repo) = scratch_repo();
    let (mut first, line) = at_line!(Unlocked::new().into_lock(main_ref(&repo)).unwrap());
    let mut second = take!(repo.reference("refs/tags/v1")).0.unwrap();
    mem::swap(&mut first, &mut second);
    drop(first);
    assert_refused(take!(repo.reference(MAIN)), Breach::AlreadyHeld, (MAIN, line), MAIN);
    drop(take!(repo.reference("refs/tags/v1")).0.unwrap());
}

#[test]
fn a_closure_with_its_own_root_is_checked_where_it_runs() {
    let (_root, repo) = scratch_repo();
    let callback = || take!(repo.git_import_key());
    drop(callback().0.unwrap());
    let (_held, line) = take!(repo.worktree());
    assert_refused(callback(), Breach::Unrelated, ("worktree.lock", line), "git-import-key.lock");
}

#[test]
fn unwinding_releases_exactly_the_guards_that_it_passes() {
    let (_root, repo) = scratch_repo();
    let mut locks = Unlocked::new();
    let (mut tree, line) = at_line!(locks.lock(repo.worktree()).unwrap());
    let unwound = panic::catch_unwind(AssertUnwindSafe(|| {
        let _branch = tree.lock(repo.reference(MAIN)).unwrap();
        panic::resume_unwind(Box::new(()));
    }));
    assert!(unwound.is_err());
    tree.lock(repo.history("main")).map(drop).unwrap();
    assert_refused(
        take!(repo.registry()),
        Breach::Inverted,
        ("worktree.lock", line),
        "worktrees.lock",
    );
}

#[test]
fn the_ledger_works_while_thread_locals_are_destroyed() {
    struct AtExit(Option<Box<dyn FnOnce()>>);

    impl Drop for AtExit {
        fn drop(&mut self) {
            self.0.take().into_iter().for_each(|last_words| last_words());
        }
    }

    thread_local!(static AT_EXIT: RefCell<AtExit> = const { RefCell::new(AtExit(None)) });

    let (_root, repo) = scratch_repo();
    let (send, receive) = mpsc::channel();
    let run = move || {
        // Registered before the ledger is first used, and so destroyed after anything that it registers.
        AT_EXIT.set(AtExit(None));
        let (held, line) = take!(repo.reference(MAIN));
        AT_EXIT.set(AtExit(Some(Box::new(move || {
            let (under, wanted_line) = take!(repo.worktree());
            drop(held);
            let after = take!(repo.worktree()).0.map(drop);
            send.send(((under.map(drop), wanted_line), line, after)).expect("a listener");
        }))));
    };
    thread::spawn(run).join().unwrap();
    let (under, line, after) = receive.recv().unwrap();
    assert_refused(under, Breach::Inverted, (MAIN, line), "worktree.lock");
    after.unwrap();
}

#[test]
fn a_lock_kept_by_a_callback_during_a_wait_is_noticed() {
    let (_root, repo) = scratch_repo();
    let tree = take!(repo.worktree()).0.unwrap();
    let (send, receive) = mpsc::channel();
    let (once, for_callback) = (Mutex::new(Some(send)), repo.clone());
    let keep_a_ref = move || {
        if let Some(send) = once.lock().unwrap().take() {
            mem::forget(take!(for_callback.reference(MAIN)));
            send.send(()).unwrap();
        }
        false
    };
    let waiter = thread::spawn(move || take!(repo.worktree().cancel_when(keep_a_ref)).0.map(drop));
    receive.recv().unwrap();
    drop(tree);
    assert!(matches!(waiter.join().unwrap(), Err(Error::OrderViolation(_))));
}

#[test]
fn a_remote_called_import_key_does_not_wait_for_itself() {
    let (_root, repo) = scratch_repo();
    let (mut remote, line) =
        at_line!(Unlocked::new().into_lock(repo.git_remote("import-key")).unwrap());
    let outcome = at_line!(remote.lock(repo.git_import_key().no_timeout()));
    assert_refused(outcome, Breach::SameFile, ("GitRemote", line), "GitImportKey");
}

#[test]
fn a_hard_link_to_a_held_lock_does_not_wait_for_itself() {
    let (_root, repo) = scratch_repo();
    let (_held, line) = take!(repo.registry());
    let folder = repo.common_dir();
    fs::hard_link(folder.join("worktrees.lock"), folder.join("worktree.lock")).unwrap();
    assert_refused(take!(repo.worktree()), Breach::SameFile, ("Registry", line), "Worktree");
}

#[test]
fn another_order_over_a_held_file_does_not_wait_for_itself() {
    #[derive(LockOrder)]
    enum Shadow {
        #[level(file = "worktree.lock")]
        Tree,
    }

    let (_root, repo) = scratch_repo();
    let folder = Folder::open(repo.state_dir()).unwrap();
    let (_held, line) = take!(repo.worktree());
    assert_refused(take!(Tree::at(&folder)), Breach::SameFile, ("Worktree", line), "Tree");
}

#[test]
fn a_level_written_by_hand_names_no_lock() {
    #[derive(Debug)]
    struct LateTree;

    impl Level for LateTree {
        type Order = Mkit;
        const INDEX: usize = Worktree::INDEX;
        type Undeclared = ();
        type Unheld = ();
    }

    let (_root, repo) = scratch_repo();
    fs::create_dir_all(repo.common_dir().join("worktrees/side")).unwrap();
    let _linked = take!(repo.linked_worktree("side")).0.unwrap();
    let main = Lock::at(LateTree, &Folder::open(repo.state_dir()).unwrap(), None);
    let error = take!(main).0.unwrap_err();
    assert!(matches!(error, Error::InvalidName { reason, .. } if reason.contains("derive")));
}

#[test]
fn a_violation_shows_the_paths_of_two_locks_with_one_name() {
    #[derive(LockOrder)]
    enum Nested {
        #[level(file = ".lock")]
        Outer,
        #[level(file = ".lock", after(Outer))]
        Inner,
    }

    let (_root, repo) = scratch_repo();
    let outer = Folder::open(repo.common_dir()).unwrap();
    let inner = outer.private_child("inner");
    let _held = take!(Inner::at(&inner)).0.unwrap();
    let text = take!(Outer::at(&outer)).0.unwrap_err().to_string();
    for folder in [&outer, &inner] {
        assert!(text.contains(&format!("({})", folder.path().join(".lock").display())), "{text}");
    }
    let levels: Vec<_> =
        Nested::ORDER.status(&inner).unwrap().iter().map(|it| it.lock.level).collect();
    assert_eq!(levels, ["Inner"]);
}

#[test]
fn a_server_does_not_wait_for_a_sweep_while_it_holds_a_lock() {
    let (_root, repo) = scratch_repo();
    let repo = repo.observer(|_| {});
    let serve_under_a_tree = || {
        let _tree = take!(repo.worktree()).0.unwrap();
        repo.serve(|| {}).map(drop)
    };
    let sweep = || {
        let outcome = thread::scope(|scope| scope.spawn(serve_under_a_tree).join().unwrap());
        assert!(
            matches!(outcome, Err(Error::OrderViolation(it)) if it.breach == Breach::NotOutermost)
        );
    };
    let _serving = repo.serve(sweep).unwrap();
    serve_under_a_tree().unwrap();
}

#[test]
fn a_check_after_a_take_runs_under_that_lock() {
    let (_root, repo) = scratch_repo();
    let (send, refusals) = mpsc::channel();
    let for_check = repo.clone();
    let go_back = move || send.send(take!(for_check.worktree()).0.map(drop)).ok().and(None);
    let _held = take!(repo.reference(MAIN).warn_if(go_back)).0.unwrap();
    assert!(matches!(refusals.try_recv(), Ok(Err(Error::OrderViolation(_)))));
}
