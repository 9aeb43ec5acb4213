//! Each signal reaches the job of `run` once.

use std::os::unix::process::ExitStatusExt;
use std::process::Command;

use rustix::process::Signal;

use crate::invoke::{PROGRAM, Running, await_waiters, command};
use crate::support::{Kind, Locker, NOW, Scratch, eventually, leftovers, queue_of, succeed};

/// Names each signal that it gets. `wait` lets a trap run at once, and `cat` ends with the test.
const REPORTER: &str = "exec 3<&0; trap '' HUP TERM; cat <&3 & \
    for name in HUP INT TERM USR2; do trap \"echo $name\" $name; done; \
    echo ready; until wait; do :; done";

/// `run` passes signals on in turn, so any copy of an earlier one comes before this one.
fn assert_nothing_more(run: &mut Running) {
    run.signal(Signal::USR2);
    assert_eq!(run.next_line(), "USR2");
}

#[test]
fn a_signal_reaches_the_job_once_whether_sent_to_the_group_or_to_run_alone() {
    let scratch = Scratch::new();
    let mut run = Running::script(&scratch.root, REPORTER);
    for (signal, name) in [(Signal::TERM, "TERM"), (Signal::INT, "INT"), (Signal::HUP, "HUP")] {
        for send in [Running::signal_group, Running::signal, Running::signal, Running::signal_group]
        {
            send(&run, signal);
            assert_eq!(run.next_line(), name);
            assert_nothing_more(&mut run);
        }
    }
}

#[test]
#[cfg(target_os = "linux")]
fn a_job_that_left_the_group_still_gets_the_groups_signal() {
    let scratch = Scratch::new();
    let mut run =
        Running::start(command(&scratch.root, "run --worktree setsid sh -c").arg(REPORTER));
    assert_eq!(run.next_line(), "ready");
    run.signal_group(Signal::TERM);
    assert_eq!(run.next_line(), "TERM");
    assert_nothing_more(&mut run);
}

#[test]
fn signals_are_still_passed_on_after_the_job_was_stopped() {
    let scratch = Scratch::new();
    let mut run = Running::script(&scratch.root, &format!("echo ready; kill -STOP $$; {REPORTER}"));
    let resumed = std::thread::scope(|scope| {
        let group = rustix::process::Pid::from_raw(run.pid().cast_signed()).unwrap();
        let line = scope.spawn(|| run.next_line());
        let resume = || rustix::process::kill_process_group(group, Signal::CONT).unwrap();
        eventually("the job went on", || (resume(), line.is_finished()).1);
        line.join().unwrap()
    });
    assert_eq!(resumed, "ready");
    assert_nothing_more(&mut run);
}

#[test]
fn run_holds_its_locks_while_the_job_handles_a_signal() {
    let scratch = Scratch::new();
    let script =
        "trap 'echo stopping; read line; exit 3' TERM; echo ready; while :; do sleep 0.01; done";
    let mut run = Running::script(&scratch.root, script);
    run.signal(Signal::TERM);
    assert_eq!(run.next_line(), "stopping");
    assert!(Kind::Worktree.take(&scratch.repo(), NOW).is_err());
    run.nudge();
    assert_eq!(run.wait().code(), Some(3));
}

#[test]
fn a_signal_that_run_inherits_as_ignored_stays_ignored() {
    let scratch = Scratch::new();
    let script = r#"trap '' HUP; "$0" run --worktree sh -c 'kill -HUP $$; echo survived'"#;
    let output =
        succeed(Command::new("sh").args(["-c", script, PROGRAM]).current_dir(&scratch.root));
    assert_eq!(output, "survived\n");
}

#[test]
fn a_signal_during_the_wait_leaves_nothing_behind() {
    let scratch = Scratch::new();
    let root = &scratch.root;
    let _holder = Locker::holding(root, Kind::Worktree);
    let mut run = Running::start(&mut command(root, "run --gc --timeout never touch ran"));
    await_waiters(root, 1);
    run.signal(Signal::TERM);
    assert_eq!(run.wait().signal(), Some(Signal::TERM.as_raw()));
    assert_eq!(leftovers(root), [Kind::Worktree.claim(root)]);
    assert!(!root.join("ran").exists() && !queue_of(&Kind::Worktree.sentinel(root)).exists());
}

#[test]
#[cfg(target_os = "linux")]
fn run_ends_whether_sigchld_is_blocked_or_ignored() {
    let scratch = Scratch::new();
    for inherited in ["--block-signal=CHLD", "--ignore-signal=CHLD"] {
        let mut env = Command::new("env");
        env.args([inherited, PROGRAM, "run", "--worktree", "sh", "-c", "sleep 0.05; exit 9"]);
        let mut run = env.current_dir(&scratch.root).spawn().unwrap();
        eventually("run ended", || run.try_wait().unwrap().is_some());
        assert_eq!(run.wait().unwrap().code(), Some(9));
    }
}
