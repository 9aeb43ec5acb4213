//! What `status` costs with a long queue, counted in system calls.

use std::fs::{self, File};
use std::process::Command;

use rustix::process::{Resource, Rlimit, Signal, getrlimit, setrlimit};

use crate::invoke::{PROGRAM, await_waiters, rows};
use crate::support::{Kind, LONG, Locker, Scratch, field, files_under, queue_of, succeed};

/// One waiter is real. The rest are locked copies of its ticket, which need no processor time.
fn calls_to_list(waiters: usize) -> usize {
    let scratch = Scratch::new();
    let root = &scratch.root;
    let (_holder, waiter) = (Locker::holding(root, Kind::Worktree), Locker::start(root));
    waiter.ask(Kind::Worktree, LONG);
    await_waiters(root, 1);
    waiter.signal(Signal::STOP);
    let queue = queue_of(&Kind::Worktree.sentinel(root));
    let ticket = &files_under(&queue)[0];
    let (name, nonce) = (ticket.file_name().unwrap().to_str().unwrap(), field(ticket, "nonce"));
    let text = fs::read_to_string(ticket).unwrap();
    let copy = |number: usize| {
        let other = format!("{number:032x}");
        let path = queue.join(name.replace(&nonce, &other));
        fs::write(&path, text.replace(&nonce, &other)).unwrap();
        let file = File::open(path).unwrap();
        file.lock().map(|()| file).unwrap()
    };
    let _copies: Vec<File> = (1..waiters).map(copy).collect();

    let mut strace = Command::new("strace");
    strace.current_dir(root).args(["-o", "calls", PROGRAM, "status", "--json"]);
    assert_eq!(rows(&succeed(&mut strace))[0]["waiters"].as_array().unwrap().len(), waiters);
    fs::read_to_string(root.join("calls")).unwrap().lines().count()
}

#[test]
#[ignore = "needs strace"]
fn ten_times_the_waiters_take_no_more_than_about_ten_times_the_calls() {
    let maximum = getrlimit(Resource::Nofile).maximum;
    setrlimit(Resource::Nofile, Rlimit { current: maximum, maximum }).unwrap();
    let (few, many) = (calls_to_list(100), calls_to_list(1000));
    println!("{few} calls for 100 waiters, and {many} for 1000");
    assert!(many <= 11 * few);
}
