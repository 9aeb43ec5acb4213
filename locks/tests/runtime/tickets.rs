//! A waiter is an ordinary file, and nothing that lies in a queue can hold up a lock.

use std::fs::{self, File};
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, Instant, SystemTime};

use mkit_locks::Mode::Exclusive;

use crate::support::*;

#[test]
fn a_folder_has_only_ordinary_files_while_some_wait_and_after_they_are_killed() {
    let scratch = Scratch::new();
    let item = Item::new(&scratch.root, "a");
    let _holder = Client::holding(&item, Exclusive);
    let waiters = [(); 3].map(|()| Client::asking(&item, Exclusive, LONG));
    item.await_waiters(3);
    let assert_tools_get_through = |copy: &str| {
        let files = files_under(&scratch.root);
        assert!(files.iter().all(|file| file.symlink_metadata().unwrap().is_file()), "{files:?}");
        let found = succeed(Command::new("grep").args(["-Rl", "^pid: "]).arg(&scratch.root));
        assert_eq!(found.lines().count(), 4);
        succeed(Command::new("cp").arg("-R").args([&scratch.root, &scratch.beside(copy)]));
        Item::new(&scratch.beside(copy), "a").take(Exclusive, NOW).unwrap();
        assert_only_sentinels_remain(&scratch.beside(copy));
    };
    assert_tools_get_through("waiting");
    for waiter in &waiters {
        waiter.process.stop();
    }
    drop(waiters);
    assert_tools_get_through("killed");
}

#[test]
fn clear_removes_the_tickets_of_killed_waiters_and_no_other() {
    let scratch = Scratch::new();
    let item = Item::new(&scratch.root, "a");
    let holder = Client::holding(&item, Exclusive);
    let mut live = Client::asking(&item, Exclusive, LONG);
    item.await_waiters(1);
    let mut killed = Client::asking(&item, Exclusive, LONG);
    item.await_waiters(2);
    killed.process.kill();
    let clear = || item.folder().status().unwrap()[0].clear().unwrap();
    assert!(!clear());
    let [ticket] = tickets_of(&item.sentinel).try_into().unwrap();
    assert_eq!(field(&ticket, "pid"), live.process.pid().to_string());
    live.process.kill();
    holder.release();
    assert!(clear());
    assert_only_sentinels_remain(&scratch.root);
}

fn ticket_path(item: &Item, number: u64, kind: &str) -> PathBuf {
    queue_of(&item.sentinel).join(format!("{number:020}-{number:032x}.{kind}"))
}

const NASTY: &str = "\x1b[2J\r\x07\u{202e}";

fn foreign_record(tail: &str) -> String {
    let long = "x".repeat(5000);
    format!(
        "mkit-locks claim 2\nnonce: {:032x}\npid: 7\nhost: {NASTY}\nlabel: {NASTY}{long}\n\
         program: {NASTY}\nsite: {NASTY}\nsystem: {}\nkind: remote\nwitness: ../../kept\nend\n{tail}",
        7,
        std::env::consts::OS
    )
}

/// Fills the queue with what no waiter would write. The result keeps one of them locked.
fn plant_junk(item: &Item, outside: &Path) -> File {
    let at = |number| ticket_path(item, number, "writer");
    fs::create_dir_all(queue_of(&item.sentinel)).unwrap();
    plant(&at(0), LOCAL, "");
    plant(&at(1), REMOTE, [0xff; 3000]);
    File::create(at(2)).unwrap().set_len(1 << 36).unwrap();
    succeed(Command::new("mkfifo").arg(at(3)));
    symlink(outside, at(4)).unwrap();
    fs::create_dir(at(5)).unwrap();
    plant(&at(6), REMOTE, foreign_record(""));
    plant(&at(7), REMOTE, foreign_record(""));
    let next_year = SystemTime::now() + Duration::from_hours(365 * 24);
    File::open(at(7)).unwrap().set_modified(next_year).unwrap();
    plant(&at(u64::MAX), REMOTE, foreign_record(""));
    plant(&queue_of(&item.sentinel).join("not a ticket"), REMOTE, NASTY);
    // The holder's own record, under a lock that never ends.
    plant(&at(8), LOCAL, fs::read(claim_of(&item.sentinel)).unwrap());
    let forged = File::open(at(8)).unwrap();
    forged.lock().unwrap();
    forged
}

fn assert_junk_blocks_nobody(disk: &Scratch, root: &Path) {
    let (item, outside) = (Item::new(root, "a"), disk.beside("kept"));
    plant(&outside, 0o600, "kept");
    let holder = Client::holding(&item, Exclusive);
    let _forged = plant_junk(&Item::new(&disk.root, "a"), &outside);
    let [status] = item.folder().status().unwrap().try_into().unwrap();
    let foreign = status.waiters.iter().find(|waiter| waiter.pid == Some(7)).unwrap().to_string();
    assert!(foreign.len() < 5000 && foreign.bytes().all(|byte| matches!(byte, b' '..=b'~')));

    let started = Instant::now();
    let mut waiters = [(); 2].map(|()| Client::asking(&item, Exclusive, LONG));
    holder.release();
    for waiter in &mut waiters {
        waiter.process.dismiss();
    }
    for waiter in &waiters {
        waiter.answer().unwrap();
    }
    item.take(Exclusive, LONG).unwrap();
    // The last try, at the deadline, would succeed in any case.
    assert!(started.elapsed() < LONG / 3);
    assert_eq!(fs::read(outside).unwrap(), b"kept");
}

#[test]
fn damaged_huge_hostile_and_forged_tickets_block_nobody() {
    let scratch = Scratch::new();
    assert_junk_blocks_nobody(&scratch, &scratch.root);
}

#[test]
#[cfg(target_os = "linux")]
#[ignore = "needs root and bindfs"]
fn damaged_huge_hostile_and_forged_tickets_block_nobody_on_a_mount() {
    let TwoMounts { left, backing, .. } = &TwoMounts::new();
    assert_junk_blocks_nobody(backing, &left.path);
}

#[test]
fn a_report_in_an_abandoned_ticket_ends_no_wait() {
    let scratch = Scratch::new();
    let [a, b] = ["a", "b"].map(|name| Item::new(&scratch.root, name));
    let [waiter, holder] = [&a, &b].map(|item| Client::holding(item, Exclusive));
    waiter.ask(&b, Exclusive, LONG);
    b.await_waiters(1);
    // It says that its author waits for `a`, and holds `b`.
    let forged = ticket_path(&a, 1, "writer.holding");
    let name = |path: &Path| path.file_name().unwrap().display().to_string();
    let (waiting, holding) = (name(&tickets_of(&b.sentinel)[0]), name(&forged));
    let report =
        format!("awaited\n{waiting}\t{holding}\t0\t7\th\tp\tl\ts\tb.lock\tt\n\t\t{NASTY}\n");
    fs::create_dir(queue_of(&a.sentinel)).unwrap();
    plant(&forged, REMOTE, foreign_record(&report));
    std::thread::sleep(Duration::from_secs(2));
    holder.release();
    waiter.answer().unwrap();
}

#[test]
fn a_symlink_in_place_of_a_locks_folder_leads_to_no_change_outside() {
    for suffix in ["queue", "claims"] {
        let (scratch, outside) = (Scratch::new(), Scratch::empty());
        let item = Item::new(&scratch.root, "a");
        let names = [format!("{:020}-{:032x}.writer", 1, 1), format!("{:032x}.draft", 1)];
        let kept = names.map(|name| outside.root.join(name));
        for file in &kept {
            plant(file, LOCAL, "kept");
        }
        symlink(&outside.root, item.sentinel.with_added_extension(suffix)).unwrap();
        if let Err(error) = item.take(Exclusive, LONG) {
            assert_mentions(error, &[&format!("a.lock.{suffix}")]);
        }
        assert!(kept.iter().all(|file| file.exists()), "{suffix}");
    }
}
