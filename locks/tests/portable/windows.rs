//! What other programs on Windows do to our files.

use std::fs::{self, File};
use std::os::windows::fs::OpenOptionsExt;
use std::path::Path;

use crate::orders::{BRIEF, LONG, NOW, busy, take};
use crate::scratch::Scratch;

const SHARE_NOTHING: u32 = 0;
const SHARE_READ_AND_WRITE: u32 = 3;
const SHARE_ALL: u32 = 7;

/// Opens a file as a virus scanner or an indexer would.
fn scan(path: &Path, share_mode: u32) -> File {
    File::options().read(true).share_mode(share_mode).open(path).unwrap()
}

#[test]
fn a_released_claim_that_is_still_open_keeps_nobody_out() {
    let scratch = Scratch::new();
    let mut holder = scratch.holder("index");
    let scanner = scan(&scratch.claim(), SHARE_ALL);
    holder.release();
    scratch.take("index", NOW).unwrap();
    drop(scanner);
    scratch.assert_only_sentinels_remain();
}

#[test]
fn a_scanner_that_forbids_removing_a_claim_only_delays_the_next_holder() {
    let scratch = Scratch::new();
    let mut holder = scratch.holder("index");
    let scanner = scan(&scratch.claim(), SHARE_READ_AND_WRITE);
    holder.release();
    let mut next = scratch.actor();
    next.ask_for("index", LONG);
    assert_eq!(next.answer_within(BRIEF), None);
    drop(scanner);
    assert_eq!(next.answer(), "taken");
}

#[test]
fn a_scanner_that_shares_nothing_only_delays_the_next_holder() {
    let scratch = Scratch::new();
    for path in [scratch.claim(), scratch.root.join("index.lock")] {
        scratch.holder("index").kill();
        let scanner = scan(&path, SHARE_NOTHING);
        busy(scratch.take("index", NOW));
        let mut next = scratch.actor();
        next.ask_for("index", LONG);
        assert_eq!(next.answer_within(BRIEF), None);
        drop(scanner);
        assert_eq!(next.answer(), "taken");
    }
}

#[test]
fn a_dead_claim_is_broken_though_it_was_made_read_only() {
    let scratch = Scratch::new();
    scratch.holder("index").kill();
    let mut permissions = fs::metadata(scratch.claim()).unwrap().permissions();
    permissions.set_readonly(true);
    fs::set_permissions(scratch.claim(), permissions).unwrap();
    scratch.take("index", LONG).unwrap();
}

#[test]
fn paths_are_shown_as_a_person_would_write_them() {
    let scratch = Scratch::new();
    let _holder = scratch.holder("index");
    let shown = busy(scratch.take("index", NOW)).path;
    assert!(shown.is_absolute() && !shown.to_str().unwrap().starts_with(r"\\?"), "{shown:?}");
}

#[test]
fn names_and_paths_that_differ_in_case_or_form_are_one_lock() {
    let scratch = Scratch::new();
    let _holder = scratch.holder("main");
    busy(scratch.take("MAIN", NOW));
    let root = scratch.root.to_str().unwrap();
    for spelling in [root.to_uppercase(), root.replace('\\', "/"), format!(r"\\?\{root}")] {
        busy(take(spelling.as_ref(), "main", NOW));
    }
}
