//! A holder's children neither release its lock nor prolong it.

use std::process::{Command, Stdio};

use mkit_locks::Repo;

use crate::support::*;

#[test]
fn a_program_that_the_holder_started_does_not_outlive_it_as_holder() {
    let scratch = Scratch::new();
    let holder = Launch::at(&scratch.root).start(|root| {
        let _held = Kind::Ref.take(&Repo::open(root).unwrap(), NOW).unwrap();
        Command::new("cat").stderr(Stdio::null()).spawn().unwrap();
        std::process::exit(0);
    });
    holder.tell("cat runs");
    assert_eq!(holder.next_line(), "cat runs");
    Kind::Ref.take(&scratch.repo(), LONG).unwrap();
    holder.tell("cat still runs");
    assert_eq!(holder.next_line(), "cat still runs");
}

#[test]
fn a_forked_child_that_drops_its_guards_releases_nothing() {
    isolated(|root| {
        let repo = Repo::open(root).unwrap();
        let mut guards = Some((Kind::Ref.take(&repo, NOW).unwrap(), repo.serve(|| {}).unwrap()));
        assert_eq!(wait_for(fork(|| drop(guards.take()))).exit_status(), Some(0));
        assert!(Kind::Ref.claim(root).exists() && repo.is_served());
        assert!(Kind::Ref.take_as_mkit(root, NOW).is_err());
    });
}

#[test]
fn release_frees_the_lock_while_a_forked_child_lives() {
    let scratch = Scratch::new();
    let parent = Launch::at(&scratch.root).start(|root| {
        let repo = Repo::open(root).unwrap();
        let guards = (Kind::Ref.take(&repo, NOW).unwrap(), repo.serve(|| {}).unwrap());
        let child = fork(|| drop(hear()));
        drop(guards);
        say("released");
        wait_for(child);
    });
    parent.next_line();
    Kind::Ref.take(&scratch.repo(), NOW).unwrap();
    assert!(!scratch.repo().is_served());
    parent.finish();
}

/// The one thing that `fork` without `exec` can do.
#[test]
fn a_forked_child_keeps_a_killed_parents_lock_until_it_ends() {
    let scratch = Scratch::new();
    let mut parent = Launch::at(&scratch.root).start(|root| {
        let _held = Kind::Ref.take(&Repo::open(root).unwrap(), NOW).unwrap();
        let parent = rustix::process::getpid();
        wait_for(fork(|| {
            rustix::process::kill_process(parent, rustix::process::Signal::KILL).unwrap();
            eventually("we are an orphan", || rustix::process::getppid() != Some(parent));
            say("orphaned");
            hear();
        }));
    });
    parent.next_line();
    busy(Kind::Ref.take(&scratch.repo(), BRIEF));
    parent.reap();
    assert_mentions(busy(Kind::Ref.take(&scratch.repo(), NOW)).1, &["held by a child of"]);
    parent.tell("end");
    Kind::Ref.take(&scratch.repo(), LONG).unwrap();
}
