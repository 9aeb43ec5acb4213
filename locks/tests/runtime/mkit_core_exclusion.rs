//! This library and released mkit's own locking code exclude each other.

use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::thread;
use std::time::Instant;

use mkit_core::layout::RepoLayout;
use mkit_core::refs;
use mkit_core::repo_lock::LockError;
use mkit_locks::{Error, Repo, Unlocked};

use crate::support::*;

#[test]
fn mkit_is_kept_out_of_every_kind_of_lock() {
    let scratch = Scratch::new();
    // The second round meets the files that the first left.
    for kind in [Kind::ALL, Kind::ALL].concat() {
        let holder = Locker::holding(&scratch.root, kind);
        let refused = kind.take_as_mkit(&scratch.root, NOW);
        assert!(matches!(refused, Err(LockError::Busy(_))), "{kind:?}: {refused:?}");
        holder.release();
        drop(kind.take_as_mkit(&scratch.root, NOW).unwrap());
    }
}

#[test]
fn mkit_keeps_us_out_of_every_kind_of_lock() {
    let scratch = Scratch::new();
    for kind in [Kind::ALL, Kind::ALL].concat() {
        let holder = Locker::holding_as_mkit(&scratch.root, kind);
        let refused = kind.take(&scratch.repo(), BRIEF);
        assert!(matches!(refused, Err(Error::Busy(_))), "{kind:?}: {refused:?}");
        assert!(!kind.claim(&scratch.root).exists());
        holder.release();
        kind.take(&scratch.repo(), NOW).unwrap();
    }
}

#[test]
fn a_sentinel_that_mkit_left_is_never_replaced_or_written() {
    let scratch = Scratch::new();
    for kind in Kind::ALL {
        drop(kind.take_as_mkit(&scratch.root, NOW).unwrap());
        let sentinel = kind.sentinel(&scratch.root);
        fs::write(&sentinel, "kept").unwrap();
        let inode = fs::metadata(&sentinel).unwrap().ino();
        kind.take(&scratch.repo(), NOW).unwrap();
        assert_eq!(fs::metadata(&sentinel).unwrap().ino(), inode);
        assert_eq!(fs::read(&sentinel).unwrap(), b"kept");
    }
}

#[test]
#[cfg(target_os = "linux")]
fn a_waiter_gets_the_lock_when_mkit_releases_it() {
    let scratch = Scratch::new();
    let holder = Locker::holding_as_mkit(&scratch.root, Kind::Ref);
    let waiter = Locker::start(&scratch.root);
    waiter.ask(Kind::Ref, LONG);
    eventually("it waits", || queue_of(&Kind::Ref.sentinel(&scratch.root)).exists());
    holder.release();
    waiter.answer().unwrap();
}

#[test]
fn mkits_ref_writes_wait_for_our_ref_lock() {
    type Write = fn(&RepoLayout) -> refs::RefResult<()>;
    let cases: [(&str, Write); 3] = [
        ("refs/heads/main", |layout| refs::write_ref(layout, "main", &[1; 32])),
        ("refs/tags/v1", |layout| refs::write_tag(layout, "v1", &[1; 32])),
        ("refs/remotes/origin/main", |layout| {
            refs::write_remote_ref(layout, "origin", "main", &[1; 32])
        }),
    ];
    let scratch = Scratch::new();
    let layout = RepoLayout::single(&scratch.root);
    refs::init(&layout).unwrap();
    for (name, write) in cases {
        let held = Unlocked::new().into_lock(scratch.repo().reference(name)).unwrap();
        thread::scope(|scope| {
            let writer = scope.spawn(|| write(&layout));
            thread::sleep(10 * BRIEF);
            assert!(!writer.is_finished() && !scratch.common_dir().join(name).exists(), "{name}");
            drop(held);
            writer.join().unwrap().unwrap();
        });
        assert!(scratch.common_dir().join(name).exists());
    }
}

#[test]
fn a_ref_that_we_hold_never_changes_under_mkits_writes() {
    let scratch = Scratch::new();
    let layout = RepoLayout::single(&scratch.root);
    refs::init(&layout).unwrap();
    thread::scope(|scope| {
        let writer = scope.spawn(|| {
            (0..50).for_each(|value| refs::write_ref(&layout, "main", &[value; 32]).unwrap());
        });
        while !writer.is_finished() {
            let held = Kind::Ref.take(&scratch.repo(), LONG).unwrap();
            let before = refs::read_ref(&layout, "main").unwrap();
            thread::sleep(BRIEF / 10);
            assert_eq!(refs::read_ref(&layout, "main").unwrap(), before);
            drop(held);
            thread::sleep(BRIEF / 10);
        }
    });
}

#[test]
fn neither_starves_behind_the_other() {
    fn as_us(root: &Path) -> Held {
        Kind::Ref.take(&Repo::open(root).unwrap().observer(|_| {}), LONG).unwrap()
    }
    fn as_mkit(root: &Path) -> Held {
        Box::new(Kind::Ref.take_as_mkit(root, LONG).unwrap())
    }
    let scratch = Scratch::new();
    for (is_crowd_ours, take) in [(false, as_us as fn(&Path) -> Held), (true, as_mkit)] {
        let crowd = [(); 3].map(|()| {
            Launch::at(&scratch.root).with(is_crowd_ours).start(|root| {
                say("ready");
                while !is_dismissed() {
                    let _held = if argument() { as_us(root) } else { as_mkit(root) };
                    thread::sleep(BRIEF / 6);
                }
            })
        });
        for member in &crowd {
            member.next_line();
        }
        let started = Instant::now();
        for _ in 0..20 {
            thread::sleep(BRIEF / 3);
            take(&scratch.root);
        }
        assert!(started.elapsed() < LONG / 2, "{is_crowd_ours}");
    }
}
