//! A `Repo` finds the same folders as released mkit, from wherever it starts.

use std::fs;
use std::path::Path;

use mkit_locks::{Error, Repo};

use crate::support::*;

#[track_caller]
fn assert_folders(repo: &Repo, common_dir: &Path, state_dir: &Path) {
    assert_eq!((repo.common_dir(), repo.state_dir()), (common_dir, state_dir));
    let _held = Kind::Worktree.take(repo, NOW).unwrap();
    assert!(state_dir.join("worktree.lock.holder").is_file());
}

#[test]
fn a_main_or_linked_tree_opens_from_its_root_its_folders_or_below() {
    let scratch = Scratch::new();
    let common = scratch.common_dir();
    let trees = [
        (scratch.root.clone(), common.clone()),
        (scratch.link("é 1"), common.join("worktrees/é 1")),
    ];
    for (root, state) in trees {
        fs::create_dir_all(root.join("src/deep")).unwrap();
        assert_folders(&Repo::open(&root).unwrap(), &common, &state);
        assert_folders(&Repo::from_dirs(&common, &state).unwrap(), &common, &state);
        assert_folders(&Repo::discover(root.join("src/deep")).unwrap(), &common, &state);
    }
}

#[test]
fn a_pointer_may_be_relative_end_in_crlf_and_lack_its_way_back() {
    let scratch = Scratch::new();
    let (root, state) = (scratch.link("side"), scratch.common_dir().join("worktrees/side"));
    fs::write(root.join(".mkit"), "mkitdir: ../repo/.mkit/worktrees/side\r\n").unwrap();
    fs::remove_file(state.join("commondir")).unwrap();
    assert_folders(&Repo::open(root).unwrap(), &scratch.common_dir(), &state);
}

#[test]
fn what_is_not_a_repository_is_refused_with_its_path() {
    let scratch = Scratch::empty();
    let refusal = |outcome: Result<Repo, Error>| match outcome {
        Err(Error::NotARepository { path, .. }) => path,
        other => panic!("{other:?}"),
    };
    let (root, pointer) = (&scratch.root, &scratch.common_dir());
    assert_eq!(&refusal(Repo::open(root)), root);
    assert_eq!(&refusal(Repo::from_dirs(root, pointer)), pointer);
    assert_eq!(&refusal(Repo::discover(pointer)), pointer);
    for damaged in ["", "gitdir: .\n", "mkitdir: gone\n", &"x".repeat(1 << 20)] {
        fs::write(pointer, damaged).unwrap();
        assert_eq!(&refusal(Repo::open(root)), pointer);
        assert_eq!(&refusal(Repo::discover(root)), pointer);
    }
}

#[test]
fn a_relative_path_keeps_its_meaning_after_a_change_of_directory() {
    isolated(|root| {
        std::env::set_current_dir(root).unwrap();
        let repo = Repo::open(".").unwrap();
        std::env::set_current_dir("/").unwrap();
        let _held = Kind::Worktree.take(&repo, NOW).unwrap();
        assert!(Locker::start(root).take(Kind::Worktree, NOW).is_err());
    });
}

#[test]
fn a_home_folder_with_only_keys_is_passed_over_on_the_way_up() {
    let scratch = Scratch::new();
    let home = scratch.root.join("home");
    for folder in [".mkit/keys", "project"] {
        fs::create_dir_all(home.join(folder)).unwrap();
    }
    assert_eq!(Repo::discover(home.join("project")).unwrap().common_dir(), scratch.common_dir());
}
