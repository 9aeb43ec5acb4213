//! Each program under `fail/` is rejected for the reason that it names, and its twin under `pass/` is accepted.
//!
//! A case marks the line of its one error with `//~ ERROR` and a part of the headline.
//! `TRYBUILD=overwrite` renews the snapshots.

use std::fmt::Write;
use std::fs;
use std::path::{Path, PathBuf};

use mkit_locks_ui_tests::compiler::{Crate, rustc_is};

/// Other versions word their own notes differently.
const SNAPSHOT_VERSION: &str = "1.95.";
const MARK: &str = "//~ ERROR ";
/// For an error that points into `std`, which is quoted only where `rust-src` is installed.
const NO_SNAPSHOT: &str = "//~ NO SNAPSHOT";

fn root(outcome: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(outcome)
}

/// Each `<topic>/<case>.rs`, sorted.
fn cases(outcome: &str) -> Vec<PathBuf> {
    let list = |folder: PathBuf| {
        fs::read_dir(folder).expect("a folder").map(|entry| entry.expect("an entry").path())
    };
    let root = root(outcome);
    let mut cases: Vec<PathBuf> = list(root.clone())
        .flat_map(list)
        .filter(|file| file.extension().is_some_and(|extension| extension == "rs"))
        .filter_map(|file| Some(file.strip_prefix(&root).ok()?.to_owned()))
        .collect();
    cases.sort();
    assert!(!cases.is_empty());
    cases
}

#[test]
fn every_rejected_program_has_a_twin() {
    assert_eq!(cases("fail"), cases("pass"));
}

#[test]
fn every_twin_is_accepted_without_a_warning() {
    let mut source = String::from("#![allow(dead_code)]\n");
    for (index, case) in cases("pass").iter().enumerate() {
        let path = root("pass").join(case).display().to_string();
        writeln!(source, "#[path = {path:?}] mod case_{index};").unwrap();
    }
    Crate::new(&source).assert_clean();
}

#[test]
fn one_mistake_gives_one_error_on_its_own_line() {
    let mut faults = String::new();
    for case in cases("fail") {
        let source = fs::read_to_string(root("fail").join(&case)).unwrap();
        let mut marks = source
            .lines()
            .zip(1..)
            .filter_map(|(text, line)| text.split_once(MARK).map(|(_, headline)| (line, headline)));
        let (line, headline) = marks.next().expect("a marked line");
        assert_eq!(marks.next(), None, "{} has two marks", case.display());

        let found = Crate::new(&source).errors();
        if !matches!(&found[..], [only] if only.line == line && only.headline.contains(headline)) {
            writeln!(faults, "{}:{line} should say only: {headline}", case.display()).unwrap();
            faults.extend(found.into_iter().map(|found| found.rendered));
        }
    }
    assert!(faults.is_empty(), "{faults}");
}

#[test]
fn whole_errors_match_their_snapshots() {
    if rustc_is(SNAPSHOT_VERSION) {
        let snapshots = trybuild::TestCases::new();
        for case in cases("fail").iter().map(|case| Path::new("fail").join(case)) {
            if !fs::read_to_string(&case).unwrap().contains(NO_SNAPSHOT) {
                let expected =
                    fs::read_to_string(case.with_extension("stderr")).unwrap_or_default();
                assert!(!expected.contains("$RUST"), "mark {} with {NO_SNAPSHOT}", case.display());
                snapshots.compile_fail(case);
            }
        }
    } else {
        eprintln!("the snapshots are those of rustc {SNAPSHOT_VERSION}x, and were not compared");
    }
}

#[test]
fn an_inversion_is_short_and_names_none_of_the_librarys_own_traits() {
    for case in ["order/history_under_ref.rs", "custom/inverted.rs", "tasks/inverted.rs"] {
        let errors = Crate::new(&fs::read_to_string(root("fail").join(case)).unwrap()).errors();
        let text = errors[0].rendered.trim_end();
        assert!(text.lines().count() <= 12 && !text.contains("required"), "{text}");
    }
}
