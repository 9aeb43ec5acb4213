//! The locks of `run` last as long as its job and the job's children.

use std::os::unix::process::ExitStatusExt;
use std::path::Path;

use mkit_locks::{Error, Repo};
use rustix::process::Signal;

use crate::invoke::{Running, command};
use crate::support::{Kind, LONG, NOW, Scratch, assert_mentions, leftovers, succeed};

const JOB: &str = "echo ready; read line";
/// A background command's own input is `/dev/null`.
const CHILD: &str = "{ (echo ready; read line) <&9 & } 9<&0;";

/// `run` has ended, and what it started has not.
fn assert_held_until_nudged(mut run: Running, seen_from: &Path) {
    let repo = Repo::open(seen_from).unwrap();
    assert!(matches!(Kind::Worktree.take(&repo, NOW), Err(Error::Busy(_))));
    assert_eq!(
        command(seen_from, "clear --force worktree.lock").output().unwrap().status.code(),
        Some(75)
    );
    let table = succeed(&mut command(seen_from, "status"));
    assert_mentions(table, &["\nlive ", &format!("a child of mkit-locks (pid {} ", run.pid())]);
    run.nudge();
    drop(Kind::Worktree.take(&repo, LONG).unwrap());
    assert!(leftovers(seen_from).is_empty());
}

fn killed(mut run: Running) -> Running {
    run.signal(Signal::KILL);
    run.wait();
    run
}

#[test]
fn the_job_keeps_the_locks_when_run_is_killed() {
    let scratch = Scratch::new();
    let run = killed(Running::script(&scratch.root, JOB));
    assert!(Kind::Worktree.take_as_mkit(&scratch.root, NOW).is_err());
    assert_held_until_nudged(run, &scratch.root);
}

#[test]
fn a_child_keeps_the_locks_when_the_job_has_ended() {
    let scratch = Scratch::new();
    let mut run = Running::script(&scratch.root, CHILD);
    assert!(run.wait().success());
    assert_held_until_nudged(run, &scratch.root);
}

#[test]
fn a_child_keeps_the_locks_when_a_signal_ends_the_job() {
    let scratch = Scratch::new();
    let mut run = Running::script(&scratch.root, &format!("{CHILD} wait"));
    run.signal(Signal::TERM);
    assert_eq!(run.wait().signal(), Some(Signal::TERM.as_raw()));
    assert_held_until_nudged(run, &scratch.root);
}

#[test]
#[cfg(target_os = "linux")]
#[ignore = "needs root"]
fn a_job_that_changed_user_keeps_the_locks() {
    let scratch = Scratch::new();
    let words = "run --worktree setpriv --reuid=65534 sh -c";
    let mut run = Running::start(command(&scratch.root, words).arg(JOB));
    assert_eq!(run.next_line(), "ready");
    assert_held_until_nudged(killed(run), &scratch.root);
}

#[test]
#[cfg(target_os = "linux")]
#[ignore = "needs root and bindfs"]
fn the_job_and_its_children_keep_out_a_mount_that_flock_does_not_reach() {
    let mounts = crate::support::TwoMounts::new();
    assert_held_until_nudged(killed(Running::script(&mounts.left.path, JOB)), &mounts.right.path);
    let mut run = Running::script(&mounts.left.path, CHILD);
    assert!(run.wait().success());
    assert_held_until_nudged(run, &mounts.right.path);
}
