//! Shared holds.

use std::fs::TryLockError;

use crate::orders::{BRIEF, LONG, NOW, busy};
use crate::scratch::Scratch;

#[test]
fn readers_share_a_lock_and_keep_a_writer_out() {
    let scratch = Scratch::new();
    for mut reader in [(); 2].map(|()| scratch.holder("index-shared")) {
        busy(scratch.take("index", NOW));
        reader.release();
    }
    let _writer = scratch.holder("index");
    busy(scratch.take("index-shared", NOW));
}

#[test]
fn a_reader_shares_with_stds_readers_only() {
    let scratch = Scratch::new();
    let sentinel = scratch.sentinel();
    sentinel.lock().unwrap();
    busy(scratch.take("index-shared", NOW));
    drop(sentinel);

    let _reader = scratch.holder("index-shared");
    let sentinel = scratch.sentinel();
    assert!(matches!(sentinel.try_lock(), Err(TryLockError::WouldBlock)));
    sentinel.try_lock_shared().unwrap();
    scratch.take("index-shared", NOW).unwrap();
}

#[test]
fn a_late_reader_waits_behind_a_writer() {
    let scratch = Scratch::new();
    let mut early = scratch.holder("index-shared");
    let (mut writer, late) = (scratch.waiter("index"), scratch.waiter("index-shared"));
    early.release();
    assert_eq!(writer.answer(), "taken");
    assert_eq!(late.answer_within(BRIEF), None);
    writer.release();
    assert_eq!(late.answer(), "taken");
}

#[test]
fn a_killed_reader_keeps_no_writer_out() {
    let scratch = Scratch::new();
    scratch.holder("index-shared").kill();
    scratch.take("index", LONG).unwrap();
    scratch.assert_only_sentinels_remain();
}
