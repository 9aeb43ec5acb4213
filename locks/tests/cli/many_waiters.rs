//! What `status` costs with a long queue, counted in system calls.

use std::fs;
use std::path::Path;
use std::process::Command;
use std::time::Duration;

use rustix::process::{Resource, Rlimit, Signal, getrlimit, setrlimit};

use crate::invoke::{PROGRAM, await_waiters, rows};
use crate::support::{Kind, Launch, Locker, Scratch, argument, hear, succeed};

fn wait_on_many_threads(root: &Path) {
    let maximum = getrlimit(Resource::Nofile).maximum;
    setrlimit(Resource::Nofile, Rlimit { current: maximum, maximum }).unwrap();
    mkit_locks::set_observer(|_| {});
    let repo = mkit_locks::Repo::open(root).unwrap();
    for _ in 0..argument::<usize>() {
        let repo = repo.clone();
        std::thread::spawn(move || drop(Kind::Worktree.take(&repo, Duration::MAX).unwrap()));
    }
    hear();
}

fn calls_to_list(waiters: usize) -> usize {
    let scratch = Scratch::new();
    let root = &scratch.root;
    let _holder = Locker::holding(root, Kind::Worktree);
    let crowd = Launch::at(root).with(waiters).start(wait_on_many_threads);
    await_waiters(root, waiters);
    crowd.signal(Signal::STOP);
    let mut strace = Command::new("strace");
    strace.current_dir(root).args(["-o", "calls", PROGRAM, "status", "--json"]);
    assert_eq!(rows(&succeed(&mut strace))[0]["waiters"].as_array().unwrap().len(), waiters);
    fs::read_to_string(root.join("calls")).unwrap().lines().count()
}

#[test]
#[ignore = "needs strace"]
fn ten_times_the_waiters_take_no_more_than_about_ten_times_the_calls() {
    let (few, many) = (calls_to_list(100), calls_to_list(1000));
    assert!(many <= 11 * few, "{few} calls for 100 waiters, and {many} for 1000");
}
