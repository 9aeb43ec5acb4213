use std::ffi::OsStr;
use std::path::Path;

use mkit_core::layout::validate_worktree_id;
use mkit_core::refs::{validate_ref_name, validate_ref_name_grammar};
use proptest::prelude::*;

use super::{check_ref, check_worktree_id};
use crate::testing::{matching, seeded};
use crate::{Error, MAX_NAME_BYTES, Repo, Unlocked};

/// Mostly the pieces that the rules are about, so that both verdicts are common.
fn names() -> impl Strategy<Value = String> {
    prop_oneof![
        4 => matching("([a-zA-Z0-9_-]{1,3}|[a-z]/[a-z]|/|\\.|\\.lock|\\.LOCK|HEAD){0,5}"),
        1 => matching("(?s)[a-z/]{0,3}([\\x00-\\x7f]|.)[a-z]{0,3}"),
    ]
}

proptest! {
    #![proptest_config(ProptestConfig { cases: seeded().cases * 8, ..seeded() })]

    #[test]
    fn a_ref_gets_mkits_own_verdict(name in names()) {
        prop_assert_eq!(check_ref(&name).is_ok(), validate_ref_name_grammar(&name));
    }

    /// The bridge's rule is that of a ref's segment, without dots and with `HEAD` allowed.
    #[test]
    fn a_remote_gets_the_bridges_verdict(name in names()) {
        let is_valid = name == "HEAD" || (validate_ref_name(&name) && !name.contains(['.', '/']));
        prop_assert_eq!(accepts_remote(&name), is_valid);
    }

    #[test]
    fn every_worktree_id_of_mkits_is_accepted_and_none_leaves_its_folder(id in names()) {
        if check_worktree_id(OsStr::new(&id)).is_ok() {
            let path = Path::new("worktrees").join(&id);
            prop_assert_eq!(path.parent(), Some(Path::new("worktrees")));
            prop_assert_eq!(path.file_name(), Some(OsStr::new(&id)));
        } else {
            prop_assert!(!validate_worktree_id(&id));
        }
    }
}

#[test]
fn a_ref_too_long_for_mkit_to_create_can_still_be_locked() {
    let longest = "a".repeat(MAX_NAME_BYTES);
    assert!(!validate_ref_name(&longest));
    assert_eq!(check_ref(&longest), Ok(()));
    assert_eq!(check_ref(&(longest + "a")), Err("it is longer than 4096 bytes"));
}

#[test]
fn a_worktree_id_may_be_as_long_as_mkit_allows() {
    for id in ["a".repeat(255), "a".repeat(256)] {
        assert_eq!(check_worktree_id(OsStr::new(&id)).is_ok(), validate_worktree_id(&id));
    }
}

#[test]
fn a_remote_may_be_as_long_as_its_file_name_allows() {
    assert!(accepts_remote(&"a".repeat(246)));
    assert!(!accepts_remote(&"a".repeat(247)));
    assert!(!accepts_remote(&("a".repeat(MAX_NAME_BYTES) + "/")));
}

/// Goes through `Repo`, where the limits on length apply. Naming a lock creates nothing.
fn accepts_remote(name: &str) -> bool {
    let repo = Repo::from_dirs(".", ".").expect("an existing folder");
    !matches!(Unlocked::new().require(&repo.git_remote(name)), Err(Error::InvalidName { .. }))
}
