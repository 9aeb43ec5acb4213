//! The demonstration shows what the README says that it shows.

#![cfg(test)]

use std::process::Command;

#[test]
fn the_waiter_names_the_holder_and_a_killed_holder_is_recovered() {
    let output = Command::new(env!("CARGO_BIN_EXE_demo")).output().unwrap();
    let text = String::from_utf8(output.stdout).unwrap();
    assert!(output.status.success(), "{text}");
    let commit = text.split("commit (pid ").nth(1).unwrap().split(')').next().unwrap();
    let waiting = format!(
        "waiting for the Worktree lock `worktree.lock`, held by demo [commit] (pid {commit} "
    );
    assert!(text.contains(&waiting), "{text}");
    assert!(text.contains("wanted by demo [gc] (pid "), "{text}");
    assert!(text.contains("its holder waits for the Worktree lock"), "{text}");
    assert!(text.contains("the Ref lock `refs/heads/main` is stale"), "{text}");
    assert!(text.ends_with("no locks are held\n"), "{text}");
}

#[test]
fn a_folder_that_is_no_repository_is_named() {
    let folder = tempfile::tempdir().unwrap();
    let output = Command::new(env!("CARGO_BIN_EXE_demo")).arg(folder.path()).output().unwrap();
    assert!(!output.status.success());
    assert!(String::from_utf8(output.stderr).unwrap().contains("not an mkit repository"));
}
