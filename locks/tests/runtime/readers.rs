//! Readers share a lock, and keep every guarantee that writers have.

use std::fs::{self, File};
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::Path;
use std::thread;
use std::time::Instant;

use mkit_locks::Mode::{Exclusive, Shared};
use mkit_locks::{Folder, Liveness, LockOrder, LockStatus, Mode, Unlocked};

use crate::support::*;

fn status_of(item: &Item) -> LockStatus {
    let [status] = item.folder().status().unwrap().try_into().unwrap();
    status
}

#[track_caller]
fn assert_read_by(item: &Item, readers: &[Client]) {
    let status = status_of(item);
    let mut found: Vec<_> = status.holders.iter().map(|it| (it.pid.unwrap(), it.mode)).collect();
    let mut expected: Vec<_> = readers.iter().map(|it| (it.process.pid(), Shared)).collect();
    found.sort_unstable();
    expected.sort_unstable();
    assert_eq!((status.liveness, found), (Liveness::Live, expected));
    assert!(item.first().has_readers());
    assert_mentions(busy(item.take(Exclusive, NOW)).1, &["as a reader"]);
}

/// Three readers leave in turn, the first or the last first, and the lock is looked at from every side.
fn assert_readers_share_and_exclude(disk: &Path, sides: &[&Path]) {
    let items: Vec<_> = sides.iter().map(|side| Item::new(side, "a")).collect();
    let ends: [fn(&mut Client); 2] =
        [|reader| reader.release(), |reader| _ = reader.process.kill()];
    for (start, end) in (0..items.len()).flat_map(|start| ends.map(|end| (start, end))) {
        for is_reversed in [false, true] {
            let read = |item| {
                let reader = Client::asking(item, Shared, NOW);
                reader.answer().unwrap();
                reader
            };
            let mut readers: Vec<_> = items.iter().cycle().skip(start).take(3).map(read).collect();
            if is_reversed {
                readers.reverse();
            }
            while !readers.is_empty() {
                for item in &items {
                    assert_read_by(item, &readers);
                }
                end(&mut readers.remove(0));
            }
            assert!(items.iter().all(|item| !item.first().has_readers()));
            let writer = Client::asking(&items[start], Exclusive, NOW);
            writer.answer().unwrap();
            for item in &items {
                busy(item.take(Shared, NOW));
            }
            writer.release();
            assert_no_other_file_remains(disk);
        }
    }
}

#[test]
fn readers_share_show_in_status_and_exclude_writers_until_the_last_has_left_or_died() {
    let scratch = Scratch::new();
    assert_readers_share_and_exclude(&scratch.root, &[&scratch.root]);
}

#[test]
#[cfg(target_os = "linux")]
#[ignore = "needs root and bindfs"]
fn readers_do_the_same_across_mounts() {
    let mounts = TwoMounts::new();
    assert_readers_share_and_exclude(&mounts.backing.root, &mounts.sides());
}

#[test]
#[cfg(target_os = "linux")]
#[ignore = "needs root and bindfs"]
fn a_killed_holder_in_a_fresh_container_keeps_out_neither_readers_nor_writers() {
    let TwoMounts { left, backing, .. } = &TwoMounts::new();
    let item = Item::new(&left.path, "a");
    let launch = Launch::at(&left.path).in_container().prepared_by(with_own_temp_folders);
    for mode in [Shared, Shared, Exclusive, Shared, Exclusive] {
        launch.client().take(&item, mode, NOW).unwrap();
    }
    item.take(Exclusive, NOW).unwrap();
    assert_no_other_file_remains(&backing.root);
}

#[test]
fn every_waiting_reader_gets_in_once_the_writer_is_killed() {
    let scratch = Scratch::new();
    let item = Item::new(&scratch.root, "a");
    let mut writer = Client::holding(&item, Exclusive);
    let readers = [(); 4].map(|()| Client::asking(&item, Shared, LONG));
    item.await_waiters(4);
    writer.process.kill();
    for reader in &readers {
        reader.answer().unwrap();
    }
    assert_read_by(&item, &readers);
}

#[test]
fn readers_that_come_at_once_never_refuse_each_other() {
    let scratch = Scratch::new();
    let readers = [(); 4].map(|()| {
        Launch::at(&scratch.root).start(|root| {
            let item = Item::new(root, "a");
            (0..500).for_each(|_| drop(item.take(Shared, NOW).unwrap()));
        })
    });
    for reader in readers {
        reader.finish();
    }
    assert_only_sentinels_remain(&scratch.root);
}

/// Four retake the lock as `crowd` and leave it no gap. One who asks for the other mode gets its turns.
fn assert_no_starving(crowd_at: &Path, crowd: Mode, lone_at: &Path) {
    let launch = Launch::at(crowd_at).with(crowd == Shared);
    let crowd_members = [(); 4].map(|()| {
        launch.start(|root| {
            mkit_locks::set_observer(|_| {});
            let mode = if argument() { Shared } else { Exclusive };
            say("ready");
            while !is_dismissed() {
                let _held = Item::new(root, "a").take(mode, LONG).unwrap();
                thread::sleep(BRIEF / 2 + BRIEF * fastrand::u32(..100) / 100);
            }
        })
    });
    for member in &crowd_members {
        member.next_line();
    }
    let (item, started) = (Item::new(lone_at, "a"), Instant::now());
    for _ in 0..8 {
        thread::sleep(BRIEF);
        item.take(if crowd == Shared { Exclusive } else { Shared }, LONG).unwrap();
    }
    assert!(started.elapsed() < LONG);
    for member in crowd_members {
        member.finish();
    }
}

#[test]
fn neither_side_starves_the_other() {
    let scratch = Scratch::new();
    for crowd in [Shared, Exclusive] {
        assert_no_starving(&scratch.root, crowd, &scratch.root);
    }
}

#[test]
#[cfg(target_os = "linux")]
#[ignore = "needs root and bindfs"]
fn neither_side_starves_the_other_across_mounts() {
    let TwoMounts { left, right, .. } = &TwoMounts::new();
    for crowd in [Shared, Exclusive] {
        assert_no_starving(&left.path, crowd, &right.path);
    }
}

const MODE_PAIRS: [(Mode, Mode); 4] =
    [(Shared, Shared), (Shared, Exclusive), (Exclusive, Shared), (Exclusive, Exclusive)];

#[test]
fn readers_and_writers_agree_with_stds_file_locks() {
    isolated(|root| {
        let item = Item::new(root, "a");
        let as_std = |mode| {
            let file = File::options().create(true).append(true).open(&item.sentinel).unwrap();
            if mode == Shared { file.try_lock_shared() } else { file.try_lock() }.map(|()| file)
        };
        for (held, wanted) in MODE_PAIRS {
            let may_share = (held, wanted) == (Shared, Shared);
            let theirs = as_std(held).unwrap();
            assert_eq!(item.take(wanted, NOW).is_ok(), may_share);
            assert_eq!(item.first().has_readers(), held == Shared);
            drop(theirs);
            let _ours = item.take(held, NOW).unwrap();
            assert_eq!(as_std(wanted).is_ok(), may_share);
        }
    });
}

#[test]
#[cfg(target_os = "linux")]
fn readers_and_writers_agree_with_the_flock_command() {
    let scratch = Scratch::new();
    let item = Item::new(&scratch.root, "a");
    let (path, flag) =
        (item.sentinel.to_str().unwrap(), |it| if it == Shared { "-s" } else { "-x" });
    for (held, wanted) in MODE_PAIRS {
        let may_share = (held, wanted) == (Shared, Shared);
        let under_flock = Launch::at(&scratch.root).under(&["flock", flag(held), path]).client();
        assert_eq!(under_flock.take(&item, wanted, BRIEF).is_ok(), may_share);
        assert_eq!(status_of(&item).holders.last().unwrap().mode, held);
        under_flock.process.finish();
        let ours = Client::holding(&item, held);
        let mut flock = std::process::Command::new("flock");
        let status = flock.args(["-n", flag(wanted), path, "true"]).status().unwrap();
        assert_eq!(status.success(), may_share);
        ours.release();
    }
}

/// `reader` may not write the folder, in which it finds the lock as `its_item`.
#[cfg(target_os = "linux")]
fn assert_reads_without_writing(reader: &Client, its_item: &Item, item: &Item) {
    let mut writer = Client::holding(item, Exclusive);
    assert_mentions(reader.take(its_item, Shared, BRIEF).unwrap_err(), &["busy"]);
    reader.ask(its_item, Shared, LONG);
    writer.process.kill();
    reader.answer().unwrap();
    assert_read_by(item, std::slice::from_ref(reader));
    reader.release();
    assert_mentions(reader.take(its_item, Exclusive, LONG).unwrap_err(), &["read-only"]);
    item.take(Exclusive, NOW).unwrap();
    reader.take(its_item, Shared, NOW).unwrap();
    busy(item.take(Exclusive, NOW));
}

#[test]
#[cfg(target_os = "linux")]
#[ignore = "needs root"]
fn a_user_who_may_not_write_the_folder_can_read_under_the_lock() {
    let scratch = Scratch::new();
    let item = Item::new(&scratch.root, "a");
    let stranger = Launch::at(&scratch.root).prepared_by(|_| linux::become_user(61_002, &[], 0o22));
    assert_reads_without_writing(&stranger.client(), &item, &item);
}

#[test]
#[cfg(target_os = "linux")]
#[ignore = "needs root"]
fn a_read_only_mount_can_be_read_under_the_lock() {
    let scratch = Scratch::new();
    let mount = Mount::read_only(&scratch.root, scratch.beside("ro"));
    let [its_item, item] = [&mount.path, &scratch.root].map(|root| Item::new(root, "a"));
    assert_reads_without_writing(&Launch::at(&mount.path).client(), &its_item, &item);
}

#[test]
fn an_existing_file_is_locked_but_never_created_or_written() {
    #[derive(LockOrder)]
    enum Data {
        #[level(file = "format", existing, shared)]
        Format,
    }
    let scratch = Scratch::empty();
    let (path, lock) =
        (scratch.root.join("format"), Format::at(&Folder::open(&scratch.root).unwrap()));
    let missing = [
        Unlocked::new().into_lock(lock.clone()).unwrap_err(),
        Unlocked::new().into_lock(lock.clone().shared()).unwrap_err(),
    ];
    for error in missing {
        assert_mentions(error, &[path.to_str().unwrap(), "does not exist"]);
    }
    assert_eq!(fs::read_dir(&scratch.root).unwrap().count(), 0);

    plant(&path, 0o400, "1\n");
    let state = || {
        let found = fs::metadata(&path).unwrap();
        let times = (found.modified().unwrap(), found.ctime(), found.ctime_nsec());
        (fs::read(&path).unwrap(), found.ino(), found.permissions().mode(), times)
    };
    let before = state();
    let reading = Unlocked::new().into_lock(lock.clone().shared()).unwrap();
    assert!(File::open(&path).unwrap().try_lock().is_err());
    drop(reading);
    let writing = Unlocked::new().into_lock(lock).unwrap();
    assert!(File::open(&path).unwrap().try_lock_shared().is_err());
    drop(writing);
    assert_eq!((state(), fs::read_dir(&scratch.root).unwrap().count()), (before, 1));
}
