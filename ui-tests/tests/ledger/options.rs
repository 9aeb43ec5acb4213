//! What a lock or a repository can be told, and how a repository is found.

use std::fs;
use std::os::unix::fs::symlink;
use std::path::Path;
use std::sync::mpsc;

use mkit_locks::{Error, Event, Folder, Lock, LockOrder, Repo, Unlocked};
use mkit_locks_ui_tests::scratch_repo;

use crate::{MAIN, held_elsewhere, is_free, take};

fn make(folder: &Path) {
    fs::create_dir_all(folder).expect("a new folder");
}

#[test]
fn a_label_shows_in_status_and_a_locks_own_comes_first() {
    let (_root, repo) = scratch_repo();
    let repo = repo.label("nightly job");
    let _held =
        Unlocked::new().into_lock((repo.worktree().label("rebase"), repo.references([MAIN])));
    let shown: Vec<_> = repo.status().unwrap().iter().map(ToString::to_string).collect();
    assert!(shown[0].contains("rebase") && shown[1].contains("nightly job"), "{shown:?}");
}

#[test]
fn a_repositorys_observer_hears_its_warnings() {
    let ((_root, repo), (send, heard)) = (scratch_repo(), mpsc::channel());
    let repo = repo.observer(move |event| send.send(event.clone()).unwrap());
    let _registry = take!(repo.registry()).0.unwrap();
    let _serving = repo.serve(|| {}).unwrap();
    let _tree = take!(repo.worktree()).0.unwrap();
    let heard: Vec<_> = heard.try_iter().collect();
    assert!(matches!(heard[..], [Event::CommandsInFlight(_), Event::Served { .. }]), "{heard:?}");
}

#[test]
fn any_order_can_warn_after_a_take_and_does_so_once_in_a_nest() {
    #[derive(LockOrder)]
    enum Store {
        #[level(file = "<name>.lock")]
        Table,
    }

    let ((_root, repo), (send, heard)) = (scratch_repo(), mpsc::channel());
    let folder = Folder::open(repo.common_dir()).unwrap();
    let table = |name| {
        let (send, plain) = (send.clone(), Table::at(&folder, name));
        let look = move || (!is_free(plain.clone())).then(|| Event::Warning("low on space".into()));
        Table::at(&folder, name)
            .warn_if(look)
            .observer(move |it| send.send(it.to_string()).unwrap())
    };
    for _ in 0..2 {
        let _nest = (take!(table("a")), take!(table("b")));
        assert_eq!(heard.try_iter().collect::<Vec<_>>(), ["warning: low on space"]);
    }
    let refused = take!(Lock::<Table>::invalid("x", "it is too short")).0.unwrap_err();
    assert_eq!(refused.to_string(), "invalid lock name `x`: it is too short");
}

#[test]
#[cfg(target_os = "linux")]
fn a_guard_passes_its_files_to_children_only_when_asked() {
    let (_root, repo) = scratch_repo();
    let child_has_it = || {
        let listed =
            std::process::Command::new("ls").args(["-l", "/proc/self/fd"]).output().unwrap();
        let file = repo.state_dir().join("worktree.lock");
        String::from_utf8_lossy(&listed.stdout).contains(file.to_str().unwrap())
    };
    let tree = take!(repo.worktree()).0.unwrap();
    assert!(!child_has_it());
    tree.pass_to_children().unwrap();
    assert!(child_has_it());
}

#[test]
fn discover_passes_over_a_folder_of_keys() {
    let (root, repo) = scratch_repo();
    let home = root.path().join("home");
    make(&home.join(".mkit/keys"));
    make(&home.join("project"));
    drop(take!(repo.worktree()));
    assert_eq!(Repo::discover(home.join("project")).unwrap().common_dir(), repo.common_dir());
    make(&home.join(".mkit/objects"));
    assert!(Repo::discover(home.join("project")).unwrap().common_dir().ends_with("home/.mkit"));
    fs::remove_dir(home.join(".mkit/objects")).unwrap();
    fs::remove_dir_all(repo.common_dir()).unwrap();
    assert!(matches!(Repo::discover(home.join("project")), Err(Error::NotARepository { .. })));
}

#[test]
fn every_way_of_opening_follows_a_symlink_that_is_repointed() {
    let scratch = tempfile::tempdir().unwrap();
    let at = |name: &str| scratch.path().join(name);
    for release in ["old", "new"] {
        make(&at(release).join(".mkit/worktrees/side"));
        make(&at(release).join("src/deep"));
    }
    make(&at("side"));
    fs::write(at("side/.mkit"), "mkitdir: ../current/.mkit/worktrees/side\n").unwrap();
    let point_to = |release: &str| {
        for (link, target) in [("current", at(release)), ("sources", at(release).join("src"))] {
            _ = fs::remove_file(at(link));
            symlink(target, at(link)).unwrap();
        }
    };
    point_to("old");
    let repos = [
        Repo::open(at("current")),
        Repo::open(at("side")),
        Repo::discover(at("current/src/deep")),
        Repo::discover(at("sources/deep")),
    ];
    point_to("new");
    fs::remove_dir_all(at("side")).unwrap();
    fs::remove_dir(at("new/.mkit/worktrees/side")).unwrap();
    let _held = held_elsewhere(Repo::open(at("new")).unwrap().reference(MAIN));
    for repo in repos {
        assert!(!is_free(repo.unwrap().reference(MAIN)));
    }
}
