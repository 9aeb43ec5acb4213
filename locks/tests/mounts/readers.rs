//! Readers share a lock with each other, and never with a writer.

use crate::share::{FUTILE, PATIENT, Share, Way};
use crate::support::{NOW, assert_mentions, eventually};
use crate::worker::{Worker, assert_counter_stays_exact};

#[track_caller]
fn assert_none_can_write(writers: &[Worker]) {
    for writer in writers {
        assert_mentions(writer.take(NOW).unwrap_err(), &["is busy"]);
    }
}

#[test]
fn writers_are_kept_out_until_the_last_reader_leaves() {
    let share = Share::new();
    let (mut readers, writers) = (share.workers(), share.workers());
    for writer in &writers {
        for reader in &readers {
            reader.read(NOW).unwrap();
        }
        for reader in &readers {
            assert_none_can_write(&writers);
            reader.release();
        }
        writer.take(NOW).unwrap();
        for reader in &readers {
            assert_mentions(reader.read(NOW).unwrap_err(), &["is busy"]);
        }
        writer.release();
        readers.rotate_left(1);
    }
    share.assert_tidy();
}

#[test]
fn a_waiting_writer_goes_before_a_later_reader() {
    let share = Share::new();
    let (first, latecomers) = (share.ways[0].worker(), share.workers());
    for (way, writer) in share.ways.iter().zip(share.workers()) {
        first.read(NOW).unwrap();
        // NFS 3 cannot see a second change to a folder within one tick of the server's clock.
        std::thread::sleep(FUTILE);
        writer.start_waiting();
        eventually("the writer has a ticket", || share.has_a_waiter());
        for late in &latecomers {
            late.ask_to_read(PATIENT);
        }
        std::thread::sleep(FUTILE * 3);
        for (late_way, late) in share.ways.iter().zip(&latecomers) {
            assert_eq!(late.process.line_if_any(), None, "{late_way:?} overtook {way:?}");
        }
        first.release();
        writer.answer().unwrap();
        writer.release();
        for late in &latecomers {
            late.answer().unwrap();
            late.release();
        }
    }
    share.assert_tidy();
}

#[test]
fn killed_readers_are_broken_and_a_live_one_is_not() {
    let share = Share::new();
    for (way, writer) in share.ways.iter().zip(share.workers()) {
        let neighbours = share.ways.iter().filter(|other| other.shares_a_machine_with(way));
        let mut readers: Vec<Worker> = neighbours.chain([way]).map(Way::worker).collect();
        for reader in &readers {
            reader.read(NOW).unwrap();
        }
        while !readers.is_empty() {
            assert_mentions(writer.take(NOW).unwrap_err(), &["is busy"]);
            readers.remove(0).kill();
        }
        assert_eq!(writer.take(PATIENT), Ok(()), "on {way:?}");
        writer.release();
        share.assert_tidy();
    }
}

#[test]
fn no_reader_sees_a_write() {
    let share = Share::new();
    let (readers, writers) = (share.workers(), share.workers());
    for reader in &readers {
        reader.watch_number(&share, 10);
    }
    assert_counter_stays_exact(&share, &writers, 10);
    for reader in &readers {
        reader.answer().unwrap();
    }
    share.assert_tidy();
}
