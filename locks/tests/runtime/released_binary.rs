//! The released `mkit` binary and this library exclude each other, on every kind of lock.

#![cfg(target_os = "linux")]

use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::process::{Child, Command, Stdio};

use mkit_locks::{Repo, Unlocked};
use rustix::process::{Pid, Signal, kill_process};

use crate::support::*;

fn spawn(command: &mut Command) -> Child {
    command.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::piped()).spawn().unwrap()
}

/// Whether the kernel lists `child` as blocked on this very file.
fn is_blocked_on(sentinel: &Path, child: &Child) -> bool {
    let (pid, inode) =
        (format!(" {} ", child.id()), format!(":{} ", fs::metadata(sentinel).unwrap().ino()));
    let table = fs::read_to_string("/proc/locks").unwrap();
    table.lines().any(|line| line.contains("->") && line.contains(&pid) && line.contains(&inode))
}

/// A repository, the root whose lock is `kind`, and a command that takes that lock.
fn scene(kind: Kind) -> (Scratch, std::path::PathBuf, Command) {
    let scratch = Scratch::made_by_mkit();
    let mut root = scratch.root.clone();
    let arguments = match kind {
        Kind::Registry => "gc",
        Kind::Worktree | Kind::History | Kind::Ref => {
            fs::write(root.join("a"), "changed\n").unwrap();
            "commit -a -m two"
        }
        Kind::GitRemote | Kind::GitImportKey => {
            let git = |arguments: &str| {
                succeed(
                    Command::new("git").args(arguments.split(' ')).current_dir(scratch.beside("")),
                )
            };
            git("init -b main upstream");
            git(
                "-C upstream -c user.name=a -c user.email=a@example.com commit --allow-empty -m one",
            );
            &format!("git import --remote-name origin {}", scratch.beside("upstream").display())
        }
        Kind::TransportRefs => {
            root = scratch.beside("remote");
            fs::create_dir_all(root.join(".mkit")).unwrap();
            succeed(&mut mkit(
                &scratch.root,
                &format!("remote add origin mkit+file://{}", root.display()),
            ));
            "push origin"
        }
    };
    let command = mkit(&scratch.root, arguments);
    (scratch, root, command)
}

#[track_caller]
fn assert_succeeds(child: Child) -> String {
    let output = child.wait_with_output().unwrap();
    let stderr = String::from_utf8_lossy(&output.stderr).into_owned();
    assert!(output.status.success(), "{stderr}");
    stderr
}

#[test]
#[ignore = "needs MKIT_BIN and git"]
fn mkit_waits_for_each_of_our_locks_and_then_succeeds() {
    for kind in Kind::ALL {
        let (_scratch, root, mut command) = scene(kind);
        let holder = Locker::holding(&root, kind);
        let child = spawn(&mut command);
        eventually(&format!("mkit waits for {kind:?}"), || {
            is_blocked_on(&kind.sentinel(&root), &child)
        });
        holder.release();
        assert_succeeds(child);
        kind.take(&Repo::open(&root).unwrap(), NOW).unwrap();
    }
}

/// mkit's holds are too brief to meet by chance, so strace stops it as it gets this one.
#[test]
#[ignore = "needs MKIT_BIN, git and strace"]
fn we_wait_for_each_of_mkits_locks_and_name_it() {
    for kind in Kind::ALL {
        let (scratch, root, command) = scene(kind);
        let (repo, sentinel) = (Repo::open(&root).unwrap(), kind.sentinel(&root));
        drop(kind.take_as_mkit(&root, NOW).unwrap());
        let log = scratch.beside("strace.log");
        let mut traced = Command::new("strace");
        traced.args(["-f", "-e", "trace=flock", "-e", "inject=flock:signal=STOP:when=1", "-P"]);
        traced
            .arg(&sentinel)
            .arg("-o")
            .arg(&log)
            .arg(command.get_program())
            .args(command.get_args());
        let child = spawn(traced.current_dir(&scratch.root).env("HOME", scratch.beside("")));
        eventually(&format!("mkit holds {kind:?}"), || {
            fs::read_to_string(&log).is_ok_and(|log| log.contains("stopped by SIGSTOP"))
        });
        let holder = busy(kind.take(&repo, BRIEF)).0.holder.unwrap();
        assert_eq!(holder.program.as_deref(), Some("mkit"), "{kind:?}");
        assert!(repo.status().unwrap().iter().any(|held| held.path == sentinel));
        let pid = Pid::from_raw(holder.pid.unwrap().cast_signed()).unwrap();
        // Each of its threads is stopped at its own first `flock`.
        eventually("mkit ends", || kill_process(pid, Signal::CONT).is_err());
        assert_succeeds(child);
        kind.take(&repo, NOW).unwrap();
    }
}

#[test]
#[ignore = "needs MKIT_BIN"]
fn mkits_gc_waits_for_a_linked_tree_that_mkit_made() {
    let scratch = Scratch::made_by_mkit();
    succeed(&mut mkit(&scratch.root, "worktree add ../linked"));
    let linked = Repo::open(scratch.beside("linked")).unwrap();
    let held = Unlocked::new().into_lock(linked.worktree()).unwrap();
    let gc = spawn(&mut mkit(&scratch.root, "gc"));
    eventually("gc waits", || is_blocked_on(&linked.state_dir().join("worktree.lock"), &gc));
    drop(held);
    assert_succeeds(gc);
}

#[test]
#[ignore = "needs MKIT_BIN"]
fn mkit_gives_up_as_busy_and_is_not_troubled_by_stale_claims() {
    let scratch = Scratch::made_by_mkit();
    let holder = Locker::holding(&scratch.root, Kind::Worktree);
    let refused = mkit(&scratch.root, "add a").output().unwrap();
    assert_eq!(refused.status.code(), Some(75));
    assert_mentions(String::from_utf8_lossy(&refused.stderr), &["busy"]);
    drop(holder);
    for kind in Kind::ALL {
        crash(&Launch::at(&scratch.root), kind);
    }
    fs::write(scratch.root.join("a"), "changed\n").unwrap();
    for arguments in ["commit -a -m two", "gc", "show-ref", "status"] {
        succeed(&mut mkit(&scratch.root, arguments));
    }
}

#[test]
#[ignore = "needs MKIT_BIN"]
fn mkit_and_this_library_see_each_others_servers() {
    let scratch = Scratch::made_by_mkit();
    let repo = scratch.repo();
    let mut server = spawn(&mut mkit(&scratch.root, "serve ."));
    eventually("mkit serves", || repo.is_served());
    drop(repo.serve(|| panic!("swept under mkit's server")).unwrap());
    server.kill().unwrap();
    server.wait().unwrap();
    assert!(!repo.is_served());

    let _serving = repo.serve(|| {}).unwrap();
    let warning = assert_succeeds(spawn(&mut mkit(&scratch.root, "add a")));
    assert_mentions(warning, &["is currently being served"]);
}

#[test]
#[ignore = "needs MKIT_BIN"]
fn mkit_is_not_troubled_by_the_tickets_of_killed_waiters() {
    let (scratch, remote, mut push) = scene(Kind::TransportRefs);
    succeed(&mut push);
    let run = |arguments: &str| succeed(&mut mkit(&scratch.root, arguments));
    let listings = || ["show-ref", "for-each-ref", "branch", "tag", "status", "log"].map(run);
    let before = listings();
    let locks = Kind::ALL.map(|kind| (&scratch.root, kind));
    for (root, kind) in locks.into_iter().chain([(&remote, Kind::TransportRefs)]) {
        let (_holder, waiter) = (Locker::holding(root, kind), Locker::start(root));
        waiter.ask(kind, LONG);
        await_waiters(&kind.sentinel(root), 1);
        drop(waiter);
    }
    assert_eq!(listings(), before);
    fs::write(scratch.root.join("a"), "changed\n").unwrap();
    let changes = ["commit -a -m two", "push origin", "fetch origin", "gc", "worktree add ../side"];
    for arguments in changes {
        run(arguments);
    }
    run(&format!("clone mkit+file://{} ../clone", remote.display()));
    assert_eq!(fs::read(scratch.beside("clone/a")).unwrap(), b"changed\n");
    assert_eq!(tickets_of(&Kind::TransportRefs.sentinel(&remote)).len(), 1);
}
