//! The later draft of mkit's spec.

use std::cell::RefCell;
use std::fs::{self, File};
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::thread;

use mkit_locks::{Error, Unlocked};
use mkit_locks_examples::later_draft::store::Store;
use mkit_locks_examples::later_draft::{objects, transport};
use tempfile::TempDir;

use crate::rule::{Rule, assert_enforced};

const RULES: &[Rule] = &[
    Rule {
        broken: "locks.lock(Format::at(dir))?",
        error: "cannot wait for the exclusive side",
        mended: "locks.lock(Format::at(dir).try_once())?",
    },
    Rule {
        broken: "locks.lock(Format::at(dir).try_once().no_timeout())?",
        error: "it can only be tried",
        mended: "locks.lock(Format::at(dir).shared().no_timeout())?",
    },
    Rule {
        broken: r#"locks.lock(Format::at(dir).try_once())?.lock(Ref::at(dir, "a"))?"#,
        error: "cannot take `Ref` while `Format` is held exclusively",
        mended: r#"locks.lock(Format::at(dir).shared())?.lock(Ref::at(dir, "a"))?"#,
    },
    Rule {
        broken: r#"locks.lock(Transport::at(dir))?.lock(Stripe::at(dir, "a"))?"#,
        error: "cannot take `Stripe` while `Transport` is held exclusively",
        mended: r#"locks.lock(Transport::at(dir).shared())?.lock(Stripe::at(dir, "a"))?"#,
    },
    Rule {
        broken: r#"locks.lock(Stripe::at(dir, "a"))?.lock(Stripe::at(dir, "b"))?"#,
        error: "cannot take a second `Stripe`",
        mended: r#"locks.lock([Stripe::at(dir, "a"), Stripe::at(dir, "b")])?"#,
    },
    Rule {
        broken: r#"locks.lock(Stripe::at(dir, "a"))?.lock(Transport::at(dir).shared())?"#,
        error: "cannot take `Transport` while `Stripe` is held",
        mended: r#"locks.lock(Stripe::at(dir, "a"))?.lock(Format::at(dir).shared())?"#,
    },
    Rule {
        broken: "locks.lock(Transport::at(dir).shared())?.lock(Transport::at(dir))?",
        error: "cannot take `Transport` exclusively while `Shared<Transport>` is held",
        mended: "locks.lock(Transport::at(dir).shared())?; locks.lock(Transport::at(dir))?",
    },
    Rule {
        broken: r#"locks.lock((Ref::at(dir, "a"), Format::at(dir).shared()))?.lock(Worktree::at(dir))?"#,
        error: "cannot take `Worktree` while `Ref` is held",
        mended: r#"locks.lock((Format::at(dir).shared(), Worktree::at(dir)))?.lock(Ref::at(dir, "a"))?"#,
    },
    Rule {
        broken: r#"locks.lock(GitRemote::at(dir, "up"))?.lock(History::at(dir, "a"))?"#,
        error: "cannot take `History` while `GitRemote` is held",
        mended: r#"locks.lock(GitRemote::at(dir, "up"))?.lock(Format::at(dir).try_once())?"#,
    },
];

const FORMAT: &str = "1\n";

fn repository() -> (TempDir, Store) {
    let common = tempfile::tempdir().unwrap();
    fs::write(common.path().join("format"), FORMAT).unwrap();
    let store = Store::open(&common).unwrap();
    (common, store)
}

/// How a program that knows only `File::lock` finds the file.
fn hold_on(file: &Path) -> &'static str {
    let can = |lock: fn(&File) -> Result<(), fs::TryLockError>| {
        let file = File::open(file).unwrap();
        lock(&file).is_ok_and(|()| file.unlock().is_ok())
    };
    match (can(File::try_lock), can(File::try_lock_shared)) {
        (true, _) => "free",
        (false, true) => "shared",
        (false, false) => "exclusive",
    }
}

#[test]
fn what_the_draft_forbids_does_not_compile() {
    assert_enforced(include_str!("../../src/later_draft/order.rs"), RULES);
}

#[test]
fn a_ref_is_moved_under_the_stripe_of_its_digests_first_byte() {
    let (common, store) = repository();
    let refs = common.path().join("refs");
    let holds = || {
        assert_eq!(
            [".lock", "refs-ec.lock"].map(|it| hold_on(&refs.join(it))),
            ["shared", "exclusive"]
        );
    };
    let mut locks = Unlocked::new();
    transport::move_refs(locks.token(), &store, &["refs/heads/main"], &holds).unwrap();

    // About one name in 256 shares that stripe.
    let names: Vec<_> = (0..2000).map(|number| format!("refs/heads/b{number}")).collect();
    let is_in_ec = |name: &&String| {
        let held = locks.lock(store.stripe(name)).unwrap();
        held.covers(&store.stripe("refs/heads/main"))
    };
    let neighbour = names.iter().find(is_in_ec).unwrap();
    transport::move_refs(locks.token(), &store, &[neighbour, "refs/heads/main"], &holds).unwrap();
    assert_eq!(fs::read_to_string(refs.join("refs-ec.lock")).unwrap(), "3");

    let alone = || assert_eq!(hold_on(&refs.join(".lock")), "exclusive");
    transport::rearrange(locks.token(), &store, &alone).unwrap();
}

#[test]
fn gc_keeps_an_object_while_a_write_is_under_way_and_never_changes_format() {
    let (common, store) = repository();
    fs::create_dir_all(common.path().join("worktrees/linked")).unwrap();
    let format = common.path().join("format");
    let gc = || {
        let deleted = RefCell::new(Vec::new());
        let delete = |object: &str| {
            assert_eq!(hold_on(&format), "exclusive");
            assert_eq!(hold_on(&common.path().join("worktrees/linked/worktree.lock")), "exclusive");
            deleted.borrow_mut().push(object.to_owned());
        };
        let kept = objects::gc(Unlocked::new().token(), &store, &["a", "b"], &delete).unwrap();
        (deleted.take().len(), kept)
    };
    let meanwhile =
        || assert_eq!(thread::scope(|it| it.spawn(gc).join().unwrap()), (0, vec!["a", "b"]));
    objects::write(Unlocked::new().token(), &store, &meanwhile).unwrap();
    assert_eq!(gc(), (2, vec![]));
    assert_eq!(fs::read_to_string(&format).unwrap(), FORMAT);

    fs::remove_file(&format).unwrap();
    assert!(matches!(
        objects::write(Unlocked::new().token(), &store, &|| {}),
        Err(Error::Io { .. })
    ));
    assert!(!format.exists());
}

#[test]
fn a_fetch_reads_format_throughout_and_stops_waiting_on_an_interrupt() {
    let (common, store) = repository();
    let holds = RefCell::new(Vec::new());
    let note = || {
        let found = ["format", "worktree.lock"].map(|it| hold_on(&common.path().join(it)));
        holds.borrow_mut().push(found);
    };
    let branches = ["refs/remotes/up/z", "refs/remotes/up/a"];
    let fetch = |is_interrupted: bool| {
        let interrupted = Arc::new(AtomicBool::new(is_interrupted));
        objects::fetch(Unlocked::new().token(), &store, &branches, interrupted, &note)
    };
    fetch(false).unwrap();
    assert_eq!(holds.take(), [["shared", "exclusive"]; 2]);

    let _rebase = Unlocked::new().into_lock(store.main_tree()).unwrap().detach();
    assert!(matches!(fetch(true), Err(Error::Cancelled(_))));
    assert_eq!(hold_on(&common.path().join("format")), "free");
}
