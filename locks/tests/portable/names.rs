//! Names and paths that one system or another treats specially.

use std::fs;

use mkit_locks::{Error, Repo, Unlocked};

use crate::actor::{Actor, System};
use crate::orders::{BRIEF, LONG, NOW, busy, take};
use crate::scratch::Scratch;

#[test]
fn names_that_windows_forbids_are_refused_there_and_nowhere_else() {
    let scratch = Scratch::new();
    for name in ["a:b", "a*", "a?", "a|b", "<a>", "\"a\"", "con", "NUL", "aux.x", "com1", "LPT²"] {
        match scratch.take(name, NOW).map(drop) {
            Err(Error::InvalidName { reason, .. }) if cfg!(windows) => {
                assert!(reason.contains("Windows"), "{name}: {reason}");
            }
            Ok(()) if !cfg!(windows) => {}
            other => panic!("{name}: {other:?}"),
        }
    }
    for name in ["console", "com10", "a.con", "größe", "a b"] {
        scratch.take(name, NOW).unwrap();
    }
    scratch.assert_only_sentinels_remain();
}

#[test]
fn a_backslash_does_not_lead_out_of_the_folder() {
    let scratch = Scratch::new();
    let taken = take(&scratch.root.join(".mkit"), r"..\outside", NOW);
    assert!(matches!(taken, Ok(_) | Err(Error::InvalidName { .. })));
    assert!(!scratch.root.join("outside.lock").exists());
}

#[test]
fn refs_are_locks_of_their_own_whatever_their_case_and_even_with_a_devices_name() {
    let scratch = Scratch::new();
    let repo = Repo::open(&scratch.root).unwrap();
    let refs = repo.references(["refs/heads/con", "refs/heads/main", "refs/heads/Main"]);
    assert_eq!(Unlocked::new().lock(refs).unwrap().locks().count(), 3);
}

#[test]
fn a_folder_far_beyond_260_characters_works_like_any_other() {
    let scratch = Scratch::new();
    let deep = (0..5).fold(scratch.root.clone(), |path, _| path.join("long".repeat(25)));
    fs::create_dir_all(&deep).unwrap();
    let holder = Actor::start(System::This, &deep).holding("index");
    busy(take(&deep, "index", BRIEF));
    holder.kill();
    take(&deep, "index", LONG).unwrap();
}

#[test]
fn a_folder_in_the_place_of_a_sentinel_is_named_in_the_error() {
    let scratch = Scratch::new();
    fs::create_dir(scratch.root.join("index.lock")).unwrap();
    let message = scratch.take("index", NOW).unwrap_err().to_string();
    assert!(message.contains("index.lock") && message.contains("a folder"), "{message}");
}
