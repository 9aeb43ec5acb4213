//! The `mkit-locks` command.

use std::io::Write;
use std::process::{Child, Command, Output, Stdio};
use std::sync::mpsc::{Receiver, RecvTimeoutError};

use crate::actor::{self, System};
use crate::orders::{LONG, NOW, busy};
use crate::scratch::{Scratch, eventually};

fn command(scratch: &Scratch, words: &str) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_mkit-locks"));
    command.arg("-C").arg(&scratch.root).args(words.split(' '));
    command
}

#[track_caller]
fn output_of(scratch: &Scratch, words: &str) -> String {
    let Output { status, stdout, stderr } = command(scratch, words).output().unwrap();
    assert!(status.success(), "{}", String::from_utf8_lossy(&stderr));
    String::from_utf8(stdout).unwrap()
}

/// Starts `run` with an actor as its job, and waits until that is at work.
fn run_a_job(scratch: &Scratch) -> (Child, Receiver<String>) {
    let job = actor::command(System::This, &scratch.root);
    let mut run = command(scratch, "run --worktree --");
    run.arg(job.get_program()).args(job.get_args());
    run.envs(job.get_envs().filter_map(|(name, value)| Some((name, value?))));
    let mut run = run.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let answers = actor::answers_of(&mut run);
    answers.recv_timeout(LONG).unwrap();
    (run, answers)
}

#[test]
fn status_shows_a_holder_and_clear_removes_its_claim_only_once_it_is_dead() {
    let scratch = Scratch::new();
    let holder = scratch.holder("worktree");
    assert!(!command(&scratch, "clear --force worktree.lock").output().unwrap().status.success());
    let shown = output_of(&scratch, "status");
    assert!(shown.contains("live") && shown.contains(&holder.pid.to_string()), "{shown}");

    holder.kill();
    eventually("the claim is stale", || output_of(&scratch, "status").contains("stale"));
    let sentinel = scratch.root.join(".mkit/worktree.lock");
    let cleared = command(&scratch, "clear").arg(&sentinel).output().unwrap();
    assert!(cleared.status.success(), "{cleared:?}");
    assert!(!sentinel.with_added_extension("holder").exists());
}

#[test]
fn run_holds_its_lock_during_the_job_and_passes_on_its_exit_code() {
    let scratch = Scratch::new();
    let (mut run, _answers) = run_a_job(&scratch);
    busy(scratch.take("worktree", NOW));
    let second = command(&scratch, "run --worktree --timeout 0 -- never-started").output().unwrap();
    assert_eq!(second.status.code(), Some(75), "{second:?}");

    run.stdin.as_ref().unwrap().write_all(b"exit 42\n").unwrap();
    assert_eq!(run.wait().unwrap().code(), Some(42));
    scratch.take("worktree", NOW).unwrap();
}

/// On Unix the job keeps the lock. On Windows it cannot, so it ends too.
#[test]
fn a_job_never_goes_on_without_its_lock_when_run_is_killed() {
    let scratch = Scratch::new();
    let (mut run, answers) = run_a_job(&scratch);
    let input = run.stdin.take();
    run.kill().unwrap();
    run.wait().unwrap();
    if cfg!(unix) {
        busy(scratch.take("worktree", NOW));
        drop(input);
    }
    assert_eq!(answers.recv_timeout(LONG), Err(RecvTimeoutError::Disconnected));
    scratch.take("worktree", LONG).unwrap();
}
