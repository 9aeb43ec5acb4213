//! Which locks `run` takes, and how it ends.

use std::os::unix::process::ExitStatusExt;

use rustix::process::Signal;

use crate::invoke::{PROGRAM, command, outcome, rows};
use crate::support::{Kind, Locker, Scratch, assert_mentions, leftovers, succeed};

#[test]
fn run_holds_the_locks_that_it_is_given_and_then_none() {
    let scratch = Scratch::new();
    let linked = scratch.link("linked");
    let held = |locks: &str| -> Vec<String> {
        let json = succeed(
            command(&linked, &format!("run {locks} --")).args([PROGRAM, "status", "--json"]),
        );
        rows(&json).iter().map(|row| row["lock"].as_str().unwrap().to_owned()).collect()
    };
    let tree = "worktrees/linked/worktree.lock";
    assert_eq!(held("--gc"), ["worktrees.lock", "worktree.lock", tree]);
    assert_eq!(
        held("--ref refs/z --history b --worktree --ref refs/a"),
        [tree, "refs/heads/b", "refs/a", "refs/z"]
    );
    assert_eq!(held("--linked-worktree linked --worktree --registry"), ["worktrees.lock", tree]);
    assert_eq!(
        held("--ref refs/a --git-import-key --git-remote up"),
        ["up", "git-import-key.lock", "refs/a"]
    );
    assert_eq!(held("--transport-refs"), [".lock"]);
    assert!(leftovers(&scratch.root).is_empty());
}

#[test]
fn run_has_a_status_and_a_message_for_each_failure() {
    let scratch = Scratch::new();
    let holder = Locker::holding(&scratch.root, Kind::Registry);
    for (words, status, message) in [
        ("run --gc --timeout 0 touch ran", 75, "busy"),
        ("run --gc --timeout 20ms touch ran", 75, &format!("pid {}", holder.pid())),
        ("run --gc --timeout soon touch ran", 64, "--timeout"),
        ("run touch ran", 64, "--gc"),
        ("run --worktree --git-remote up touch ran", 64, "cannot be used with"),
        ("run --transport-refs --ref refs/a touch ran", 64, "cannot be used with"),
        ("run --transport-refs --worktree touch ran", 64, "cannot be used with"),
        ("run --ref refs//a touch ran", 64, "empty segment"),
        ("run --ref main touch ran", 64, "full path"),
        ("run --history refs/heads/main touch ran", 64, "leave out"),
        ("run --linked-worktree nope touch ran", 74, "folder does not exist"),
        ("run --worktree ./no-such-program", 127, "no-such-program"),
        ("run --worktree /", 126, "cannot run"),
        ("-C .. run --worktree touch ran", 66, "not an mkit repository"),
    ] {
        let (found, text) = outcome(&mut command(&scratch.root, words));
        assert_mentions(&text, &[message]);
        assert_eq!(found, status, "{words}: {text}");
    }
    assert!(!scratch.root.join("ran").exists());
    assert_eq!(leftovers(&scratch.root), [Kind::Registry.claim(&scratch.root)]);
}

#[test]
fn run_ends_as_its_command_does() {
    let scratch = Scratch::new();
    let end = |script| command(&scratch.root, "run --worktree sh -c").arg(script).status().unwrap();
    assert_eq!(end("exit 42").code(), Some(42));
    assert_eq!(end("kill -TERM $$").signal(), Some(Signal::TERM.as_raw()));
    assert_eq!(end("kill -KILL $$").signal(), Some(Signal::KILL.as_raw()));
    assert!(leftovers(&scratch.root).is_empty());
}

#[test]
fn a_timeout_that_is_too_long_is_a_usage_error() {
    let scratch = Scratch::new();
    let run = |timeout: &str| {
        outcome(command(&scratch.root, "run --worktree --timeout").args([timeout, "true"]))
    };
    for timeout in
        ["18446744073709551615s 1000ms", "584542046090y 19754415s 1000ms", &"1s ".repeat(40)]
    {
        let (status, text) = run(timeout);
        assert_mentions(text, &["--timeout", "`never`"]);
        assert_eq!(status, 64);
    }
    assert_eq!(run(&"9999999999y".repeat(9)), (0, String::new()));
}

#[test]
fn a_job_that_wants_a_lock_of_its_run_is_told_that_its_parent_has_it() {
    let scratch = Scratch::new();
    let mut run = command(&scratch.root, "run --worktree --label backup");
    let (status, text) =
        outcome(run.args([PROGRAM, "run", "--worktree", "--timeout", "0", "true"]));
    assert_mentions(text, &["[backup]", "parent process"]);
    assert_eq!(status, 75);
}
