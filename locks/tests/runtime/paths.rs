//! A lock is taken where the caller's path leads now, as the caller's own files are.

use std::fs;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};

use mkit_locks::{LazyRepo, Repo};

use crate::support::*;

fn make_repository(root: &Path) {
    fs::create_dir_all(root.join(".mkit")).unwrap();
}

/// Puts a new repository at `root`, which is a symlink or a folder.
type Replace = fn(&Path);

fn rename_and_make_anew(root: &Path) {
    fs::rename(root, root.with_extension("old")).unwrap();
    make_repository(root);
}

fn delete_and_make_anew(root: &Path) {
    fs::remove_dir_all(root.join(".mkit")).unwrap();
    make_repository(root);
}

fn repoint(link: &Path) {
    make_repository(&link.with_extension("new"));
    fs::remove_file(link).unwrap();
    symlink(link.with_extension("new"), link).unwrap();
}

/// Repositories in `home`, each with a way to replace it.
fn replaceable(home: &Path) -> [(PathBuf, Replace); 3] {
    let [renamed, deleted, target, link] = ["a", "b", "c", "link"].map(|name| home.join(name));
    for root in [&renamed, &deleted, &target] {
        make_repository(root);
    }
    symlink(target, &link).unwrap();
    [(renamed, rename_and_make_anew), (deleted, delete_and_make_anew), (link, repoint)]
}

fn assert_kept_handles_follow(home: &Path) {
    for (root, replace) in replaceable(home) {
        let lazy = LazyRepo::new(root.join(".mkit"), root.join(".mkit"));
        let kept = [Repo::open(&root).unwrap(), Repo::discover(&root).unwrap()];
        let repos = || kept.iter().chain([lazy.get().unwrap()]);
        // The sentinels then exist in the old folder.
        for kind in Kind::ALL {
            repos().for_each(|repo| drop(kind.take(repo, NOW).unwrap()));
        }
        replace(&root);
        let other = Locker::start(&root);
        for kind in Kind::ALL {
            other.take(kind, NOW).unwrap();
            for repo in repos() {
                assert_eq!(busy(kind.take(repo, NOW)).0.holder.unwrap().pid, Some(other.pid()));
            }
            other.release();
            for repo in repos() {
                let _held = kind.take(repo, NOW).unwrap();
                assert_mentions(other.take(kind, NOW).unwrap_err(), &["busy"]);
            }
        }
    }
}

#[test]
fn a_kept_repo_locks_the_repository_that_replaced_its_own() {
    assert_kept_handles_follow(&Scratch::empty().root);
}

#[test]
#[cfg(target_os = "linux")]
#[ignore = "needs root and bindfs"]
fn a_kept_repo_locks_the_repository_that_replaced_its_own_on_a_mount() {
    let scratch = Scratch::empty();
    let mount = Mount::bindfs(&scratch.root, scratch.beside("mount"));
    assert_kept_handles_follow(&mount.path);
}

#[test]
fn a_waiter_goes_on_to_wait_in_the_repository_that_replaced_its_own() {
    let scratch = Scratch::empty();
    for (root, replace) in replaceable(&scratch.root) {
        let (old, waiter) = (Locker::holding(&root, Kind::Ref), Locker::start(&root));
        waiter.ask(Kind::Ref, LONG);
        await_waiters(&Kind::Ref.sentinel(&root), 1);
        waiter.stop();
        replace(&root);
        let new = Locker::holding(&root, Kind::Ref);
        old.release();
        waiter.signal(rustix::process::Signal::CONT);
        await_waiters(&Kind::Ref.sentinel(&root), 1);
        assert_eq!(waiter.line_if_any(), None);
        new.release();
        waiter.answer().unwrap();
        new.take(Kind::Ref, NOW).unwrap_err();
    }
}

#[test]
fn a_lock_moves_with_its_folder_and_the_old_path_then_has_none() {
    let scratch = Scratch::new();
    let (repo, moved) = (scratch.repo(), scratch.beside("moved"));
    let held = Kind::Worktree.take(&repo, NOW).unwrap();
    fs::rename(&scratch.root, &moved).unwrap();
    Locker::start(&moved).take(Kind::Worktree, NOW).unwrap_err();
    drop(held);
    assert_only_sentinels_remain(&moved);
    assert_mentions(Kind::Worktree.take(&repo, NOW).unwrap_err(), &["its folder does not exist"]);
}
