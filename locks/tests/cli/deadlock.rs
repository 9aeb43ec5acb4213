//! `run` against a program that takes mkit's locks in another order.

use std::path::Path;

use mkit_locks::{Folder, LockOrder, Unlocked};
use rustix::process::Signal;

use crate::invoke::{Running, await_waiters, command, outcome, status_json};
use crate::support::{
    Kind, LONG, Launch, Locker, Process, Scratch, assert_mentions, eventually, hear, say,
};

#[derive(LockOrder)]
enum Backwards {
    #[level(file = "refs-<digest>.lock")]
    Branch,
    #[level(file = "worktrees.lock", after(Branch))]
    Trees,
}

fn take_backwards(root: &Path) {
    mkit_locks::set_observer(|_| {});
    let folder = Folder::open(root.join(".mkit")).unwrap();
    let mut branch = Unlocked::new().into_lock(Branch::at(&folder, "refs/heads/main")).unwrap();
    say("has the ref");
    hear();
    drop(branch.lock(Trees::at(&folder).timeout(LONG)).unwrap());
    say("has both");
}

/// When the locker releases the tree, `run` closes the cycle as its youngest member.
fn about_to_deadlock(root: &Path) -> (Locker, Process, Running) {
    let (gate, rival) =
        (Locker::holding(root, Kind::Worktree), Launch::at(root).start(take_backwards));
    assert_eq!(rival.next_line(), "has the ref");
    let words = "run --registry --worktree --ref refs/heads/main --timeout never touch ran";
    let mut run = command(root, words);
    let run = Running::start(run.stderr(std::fs::File::create(root.join("log")).unwrap()));
    await_waiters(root, 1);
    rival.tell("go on");
    await_waiters(root, 2);
    (gate, rival, run)
}

#[test]
fn run_has_a_status_of_its_own_for_a_deadlock() {
    let scratch = Scratch::new();
    let (gate, rival, mut run) = about_to_deadlock(&scratch.root);
    gate.release();
    assert_eq!(run.wait().code(), Some(76));
    let log = std::fs::read_to_string(scratch.root.join("log")).unwrap();
    assert_mentions(log, &["deadlock", &format!("pid {} ", rival.pid())]);
    assert_eq!(rival.next_line(), "has both");
    assert!(!scratch.root.join("ran").exists());
}

#[test]
fn status_marks_a_cycle_and_fails_the_check() {
    let scratch = Scratch::new();
    let root = &scratch.root;
    let (gate, rival, _run) = about_to_deadlock(root);
    // A cycle lasts only while one of its members cannot take part in ending it.
    rival.signal(Signal::STOP);
    gate.release();
    let marks =
        || status_json(root).iter().map(|lock| lock["in_cycle"] == true).collect::<Vec<_>>();
    eventually("the registry and the ref were marked", || marks() == [true, false, true]);
    let (status, text) = outcome(&mut command(root, "status --check"));
    assert_mentions(
        text,
        &[
            "waits for the Ref lock `refs/heads/main`, in a cycle (deadlock)",
            "the Registry lock `worktrees.lock` is in a cycle",
        ],
    );
    assert_eq!(status, 1);
}
