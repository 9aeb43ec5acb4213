//! Servers and local commands detect each other, and neither waits for the other.

use std::cell::Cell;
use std::fs::File;
use std::path::Path;
use std::thread;

use mkit_core::repo_lock;
use mkit_locks::{Error, Event, Repo, Unlocked};

use crate::support::*;

fn start_server(root: &Path) -> Process {
    let server = Launch::at(root).start(|root| {
        let repo = Repo::open(root).unwrap();
        let _guards = (repo.serve(|| {}).unwrap(), repo.sole_server());
        say("serving");
        hear();
    });
    server.next_line();
    server
}

fn sweeps(repo: &Repo) -> bool {
    let has_swept = Cell::new(false);
    drop(repo.serve(|| has_swept.set(true)).unwrap());
    has_swept.get()
}

#[test]
fn servers_share_their_hold_and_only_a_lone_one_sweeps() {
    let scratch = Scratch::new();
    let repo = scratch.repo();
    assert!(!repo.is_served() && files_under(&scratch.root).is_empty());
    let [mut first, mut second] = [(); 2].map(|()| start_server(&scratch.root));
    first.kill();
    assert!(repo.is_served() && !sweeps(&repo));
    second.kill();
    assert!(!repo.is_served() && sweeps(&repo));
}

#[test]
fn no_other_server_starts_during_a_sweep() {
    let scratch = Scratch::new();
    let sweep = || {
        assert!(repo_lock::acquire_shared(&scratch.common_dir(), "serve.lock", NOW).is_err());
        let refused = scratch.repo().cancel_when(|| true).serve(|| panic!("two sweeps at once"));
        assert!(matches!(refused, Err(Error::Cancelled(_))), "{refused:?}");
    };
    let _serving = scratch.repo().serve(sweep).unwrap();
    assert!(!sweeps(&scratch.repo()));
}

#[test]
fn released_mkit_and_this_library_see_each_others_servers() {
    isolated(|root| {
        let (repo, common_dir) = (Repo::open(root).unwrap(), root.join(".mkit"));
        let ours = repo.serve(|| {}).unwrap();
        assert!(!repo_lock::probe_exclusive(&common_dir, "serve.lock").unwrap());
        let _theirs = repo_lock::acquire_shared(&common_dir, "serve.lock", NOW).unwrap();
        drop(ours);
        assert!(repo.is_served() && !sweeps(&repo));
    });
}

#[test]
fn a_second_sole_server_is_refused_and_told_of_the_first() {
    let scratch = Scratch::new();
    let mut first = start_server(&scratch.root);
    let (contention, _) = busy(scratch.repo().sole_server());
    assert_eq!(contention.holder.unwrap().pid, Some(first.pid()));
    assert!(repo_lock::acquire(&scratch.common_dir(), "server.lock", NOW).is_err());
    let levels: Vec<_> =
        scratch.repo().status().unwrap().iter().map(|held| held.lock.level).collect();
    assert_eq!(levels, ["Serve", "Server"]);
    first.kill();
    drop((scratch.repo().serve(|| {}).unwrap(), scratch.repo().sole_server().unwrap()));
    assert!(leftovers(&scratch.root).is_empty());
}

#[test]
fn a_servers_guards_move_between_threads_and_stand_outside_the_order() {
    let scratch = Scratch::new();
    let repo = scratch.repo();
    let _held = Kind::Ref.take(&repo, NOW).unwrap();
    let guards = (repo.serve(|| {}).unwrap(), repo.sole_server().unwrap());
    thread::spawn(move || drop(guards)).join().unwrap();
    assert!(!repo.is_served());
    drop(repo.sole_server().unwrap());
}

#[test]
fn only_registry_and_worktree_locks_warn_of_a_server_and_they_proceed() {
    isolated(|root| {
        let (events, repo) = (record_events(), Repo::open(root).unwrap());
        let mut server = start_server(root);
        for kind in Kind::ALL {
            kind.take(&repo, NOW).unwrap();
            let warnings = events();
            assert_eq!(
                warnings.len(),
                usize::from(matches!(kind, Kind::Registry | Kind::Worktree))
            );
            for warning in warnings {
                assert!(
                    matches!(&warning, Event::Served { common_dir } if common_dir == repo.common_dir())
                );
                assert_mentions(warning, &["is currently being served by `mkit serve`"]);
            }
        }
        server.kill();
        Kind::Worktree.take(&repo, NOW).unwrap();
        assert!(events().is_empty());
    });
}

#[test]
fn a_nest_of_locks_warns_once() {
    let scratch = Scratch::new();
    scratch.link("side");
    let _server = start_server(&scratch.root);
    Launch::at(&scratch.link("other")).run(|root| {
        let (events, repo) = (record_events(), Repo::open(root).unwrap());
        for _ in 0..2 {
            let mut registry = Unlocked::new().into_lock(repo.registry()).unwrap();
            drop(registry.lock(repo.worktree()).unwrap());
            drop(registry.lock(repo.all_worktrees()).unwrap());
            assert_eq!(events().len(), 1);
        }
    });
}

#[test]
fn a_batch_of_two_repositories_warns_whichever_is_served() {
    isolated(|root| {
        let (events, other) = (record_events(), Scratch::new());
        let repos = [Repo::open(root).unwrap(), other.repo()];
        for served in &repos {
            let _server = served.serve(|| {}).unwrap();
            let _trees = Unlocked::new().into_lock(repos.each_ref().map(Repo::worktree)).unwrap();
            assert!(
                matches!(&events()[..], [Event::Served { common_dir }] if common_dir == served.common_dir())
            );
        }
    });
}

#[test]
fn a_server_that_starts_inside_a_nest_is_noticed_at_the_next_lock() {
    isolated(|root| {
        let (events, repo) = (record_events(), Repo::open(root).unwrap());
        let mut registry = Unlocked::new().into_lock(repo.registry()).unwrap();
        let _server = repo.serve(|| {}).unwrap();
        assert!(matches!(events()[..], [Event::CommandsInFlight(_)]));
        let _tree = registry.lock(repo.worktree()).unwrap();
        assert!(matches!(events()[..], [Event::Served { .. }]));
    });
}

#[test]
#[cfg(target_os = "linux")]
fn a_starting_server_is_told_of_commands_in_flight_and_not_of_dead_ones() {
    let scratch = Scratch::new();
    crash(&Launch::at(&scratch.root), Kind::Worktree);
    let _unrelated = Locker::holding(&scratch.root, Kind::Ref);
    let mkit = Locker::holding_as_mkit(&scratch.root, Kind::Registry);
    let ours = Locker::holding(&scratch.link("side"), Kind::Worktree);
    let said = Launch::at(&scratch.root).run(|root| {
        mkit_locks::set_observer(|event| say(event));
        let serving = Repo::open(root).unwrap().serve(|| {}).unwrap();
        for command in serving.commands_in_flight() {
            say(command.holder.as_ref().unwrap().pid.unwrap());
        }
    });
    assert_mentions(&said[0], &["`worktrees.lock`", "`worktrees/side/worktree.lock`"]);
    assert_eq!(said[1..], [mkit.pid().to_string(), ours.pid().to_string()]);
}

/// How many of 50,000 racing probes see a server.
fn race_probes(root: &Path) -> usize {
    let probers = [(); 4].map(|()| {
        Launch::at(root).start(|root| {
            let repo = Repo::open(root).unwrap();
            hear();
            say((0..12_500).filter(|_| repo.is_served()).count());
        })
    });
    for prober in &probers {
        prober.tell("go");
    }
    probers.into_iter().map(|prober| prober.finish()[0].parse::<usize>().unwrap()).sum()
}

#[test]
fn racing_probes_never_mistake_each_other_for_a_server() {
    let scratch = Scratch::new();
    start_server(&scratch.root).finish();
    assert_eq!(race_probes(&scratch.root), 0);
}

#[test]
fn racing_probes_never_hide_a_server_from_each_other() {
    let scratch = Scratch::new();
    let _server = start_server(&scratch.root);
    assert_eq!(race_probes(&scratch.root), 50_000);
}

#[test]
fn a_suspended_probe_does_not_hide_a_server() {
    let scratch = Scratch::new();
    let _server = start_server(&scratch.root);
    // Probes take turns by locking the folder.
    let turn = File::open(scratch.common_dir()).unwrap();
    turn.lock().unwrap();
    assert!(scratch.repo().is_served());
}

#[test]
fn status_shows_every_server() {
    let scratch = Scratch::new();
    let servers = [(); 3].map(|()| start_server(&scratch.root));
    let serve = scratch.repo().status().unwrap().remove(0);
    let mut shown: Vec<_> = serve.holders.iter().map(|holder| holder.pid.unwrap()).collect();
    let mut pids = servers.each_ref().map(Process::pid);
    shown.sort_unstable();
    pids.sort_unstable();
    assert_eq!((serve.lock.level, shown), ("Serve", pids.into()));
}
