//! A proof of a level is not taken for a proof of one particular lock.

use std::{fs, thread};

use mkit_locks::level::{Ref, Worktree};
use mkit_locks::{Error, Repo, Token, Unlocked, lock_level};
use mkit_locks_ui_tests::scratch_repo;

use crate::{MAIN, assert_not_held};

#[lock_level(holds(Ref))]
fn write_ref(locks: Token, repo: &Repo, name: &str) -> Result<(), Error> {
    locks.require(&repo.reference(name))
}

#[test]
fn a_proof_of_one_ref_does_not_serve_another_ref_or_repository() {
    let ((_one, repo), (_other, other)) = (scratch_repo(), scratch_repo());
    let held = Unlocked::new().into_lock(repo.reference(MAIN)).unwrap();
    write_ref(held.proof(), &repo, MAIN).unwrap();
    assert_not_held(write_ref(held.proof(), &repo, "refs/heads/next"), "refs/heads/next");
    assert_not_held(write_ref(held.proof(), &other, MAIN), MAIN);
    assert!(held.covers(&repo.reference(MAIN)));
    assert!(!held.covers(&other.reference(MAIN)));
    assert!(!held.covers(&repo.history("main")));
}

#[test]
fn a_proof_serves_the_same_repository_opened_by_another_path() {
    let (root, repo) = scratch_repo();
    let link = root.path().join("link");
    std::os::unix::fs::symlink(root.path(), &link).unwrap();
    let held = Unlocked::new().into_lock(repo.reference(MAIN)).unwrap();
    write_ref(held.proof(), &Repo::open(link).unwrap(), MAIN).unwrap();
}

#[test]
fn an_empty_batch_or_a_none_gives_no_proof() {
    let (_root, repo) = scratch_repo();
    let branch = repo.reference(MAIN);
    let mut locks = Unlocked::new();
    assert_not_held(
        locks.lock(repo.references([""; 0])).unwrap().token_for::<_, (), Ref>(&branch),
        MAIN,
    );
    let skipped = false.then(|| branch.clone());
    assert_not_held(locks.lock(skipped).unwrap().token_for::<_, (), Ref>(&branch), MAIN);
}

#[test]
fn a_batch_gives_a_proof_for_each_member_and_no_other() {
    let (_root, repo) = scratch_repo();
    let members = ["refs/e", "refs/a", "refs/c"];
    let mut held = Unlocked::new().into_lock((repo.worktree(), repo.references(members))).unwrap();
    for name in members {
        write_ref(held.token_for(&repo.reference(name)).unwrap(), &repo, name).unwrap();
    }
    assert_not_held(held.token_for::<_, (), Ref>(&repo.reference("refs/b")), "refs/b");
}

#[test]
fn a_guard_gives_no_proof_of_a_lock_that_could_be_released_before_it() {
    let (_root, repo) = scratch_repo();
    let _tree = Unlocked::new().into_lock(repo.worktree()).unwrap();
    let mut branch = Unlocked::new().into_lock(repo.reference(MAIN)).unwrap();
    assert_not_held(branch.token_for::<_, (), Worktree>(&repo.worktree()), "worktree.lock");
}

#[test]
fn one_registry_does_not_open_the_trees_of_another_repository() {
    let ((_one, repo), (_other, other)) = (scratch_repo(), scratch_repo());
    let mut registry = Unlocked::new().into_lock(repo.registry()).unwrap();
    assert_not_held(registry.lock(other.all_worktrees()), "worktrees.lock");
}

#[test]
fn all_worktrees_covers_a_tree_added_after_it_was_named() {
    let (_root, repo) = scratch_repo();
    let trees = repo.all_worktrees();
    fs::create_dir_all(repo.common_dir().join("worktrees/late")).unwrap();
    let held = Unlocked::new().into_lock((repo.registry(), trees)).unwrap();
    assert!(held.covers(&repo.main_worktree()) && held.covers(&repo.linked_worktree("late")));
}

#[test]
fn a_lock_of_one_thread_is_not_held_by_another() {
    let (_root, repo) = scratch_repo();
    let _held = Unlocked::new().into_lock(repo.reference(MAIN)).unwrap();
    let require = || Unlocked::new().require(&repo.reference(MAIN));
    assert_not_held(thread::scope(|scope| scope.spawn(require).join().unwrap()), MAIN);
}
