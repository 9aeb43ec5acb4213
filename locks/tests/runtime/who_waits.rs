//! Status and messages say who holds a lock, in what state, and who waits for whom.

use std::path::Path;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use mkit_locks::Mode::{Exclusive, Shared};
use mkit_locks::{Error, Event, Folder, Holder, LockOrder, Repo, Unlocked};
use rustix::process::Signal;

use crate::support::*;

fn pids(holders: &[Holder]) -> Vec<u32> {
    holders.iter().map(|holder| holder.pid.unwrap()).collect()
}

fn assert_waiters_are_listed_in_order(sides: &[&Path]) {
    let items: Vec<_> = sides.iter().map(|side| Item::new(side, "a")).collect();
    let _holder = Client::holding(&items[0], Exclusive);
    let modes = [Exclusive, Shared, Shared, Exclusive, Shared];
    let line_up = |(place, mode)| {
        let client = Client::asking(&items[place % items.len()], mode, LONG);
        items[0].await_waiters(place + 1);
        client
    };
    let mut waiters: Vec<_> = modes.into_iter().enumerate().map(line_up).collect();
    waiters.remove(2).process.kill();
    waiters[0].process.stop();
    for seen_from in &items {
        let [status] = seen_from.folder().status().unwrap().try_into().unwrap();
        let expected: Vec<_> = waiters.iter().map(|it| it.process.pid()).collect();
        assert_eq!(pids(&status.waiters), expected);
        let shown: Vec<_> = status.waiters.iter().map(|it| (it.mode, it.is_stopped)).collect();
        assert_eq!(
            shown,
            [(Exclusive, true), (Shared, false), (Exclusive, false), (Shared, false)]
        );
        for waiter in status.waiters {
            assert!(waiter.age().is_some() && waiter.program.is_some() && waiter.host.is_some());
            assert_mentions(waiter.site.unwrap(), &["store.rs:"]);
        }
    }
}

#[test]
fn live_waiters_are_listed_in_order_with_a_holders_fields() {
    assert_waiters_are_listed_in_order(&[&Scratch::new().root]);
}

#[test]
#[cfg(target_os = "linux")]
#[ignore = "needs root and bindfs"]
fn waiters_on_every_mount_are_listed_in_one_order() {
    assert_waiters_are_listed_in_order(&TwoMounts::new().sides());
}

#[test]
fn status_shows_that_gc_waits_for_a_rebase_and_a_third_for_gc() {
    let scratch = Scratch::new();
    let [rebase, gc] =
        [Kind::Worktree, Kind::Registry].map(|it| Locker::holding(&scratch.root, it));
    let third = Locker::start(&scratch.root);
    for (waiter, kind) in [(&gc, Kind::Worktree), (&third, Kind::Registry)] {
        waiter.ask(kind, LONG);
        await_waiters(&kind.sentinel(&scratch.root), 1);
    }
    let [registry, tree] = scratch.repo().status().unwrap().try_into().unwrap();
    assert_eq!([pids(&registry.holders), pids(&registry.waiters)], [[gc.pid()], [third.pid()]]);
    assert_eq!([pids(&tree.holders), pids(&tree.waiters)], [[rebase.pid()], [gc.pid()]]);
    assert_eq!(registry.holders[0].waiting_for, Some(tree.lock));
    assert!(tree.holders[0].waiting_for.is_none() && !registry.is_in_cycle && !tree.is_in_cycle);
}

#[test]
fn status_marks_a_cycle_and_not_the_locks_beside_it() {
    let scratch = Scratch::new();
    let [a, b, c] = ["a", "b", "c"].map(|name| Item::new(&scratch.root, name));
    let clients = [&a, &b, &c].map(|item| Client::holding(item, Exclusive));
    // A stopped member passes no news on, so the cycle stays.
    clients[0].ask(&b, Exclusive, LONG);
    b.await_waiters(1);
    clients[0].process.stop();
    clients[1..].iter().for_each(|client| client.ask(&a, Exclusive, LONG));
    a.await_waiters(2);
    let marks: Vec<_> = a.folder().status().unwrap().iter().map(|it| it.is_in_cycle).collect();
    assert_eq!(marks, [true, true, false]);
}

#[test]
fn a_stopped_holder_is_called_so_until_it_is_resumed() {
    for holder in [
        Locker::holding,
        #[cfg(target_os = "linux")]
        Locker::holding_as_mkit,
    ] {
        let scratch = Scratch::new();
        let holder = holder(&scratch.root, Kind::Ref);
        let is_stopped = || only_lock(&scratch.root).holder.unwrap().is_stopped;
        holder.stop();
        assert!(is_stopped());
        let (_, message) = busy(Kind::Ref.take(&scratch.repo(), BRIEF));
        assert_mentions(message, &["which is stopped", "Resume that process"]);
        holder.signal(Signal::CONT);
        eventually("it is shown as running", || !is_stopped());
    }
}

#[test]
fn a_label_is_the_requests_or_else_the_repos_or_else_the_processs() {
    isolated(|root| {
        let repo = Repo::open(root).unwrap();
        let shown = |lock| {
            let _held =
                Unlocked::new().into_lock::<mkit_locks::Lock<mkit_locks::level::Worktree>>(lock);
            let label = only_lock(root).holder.unwrap().label?;
            let message = Locker::start(root).take(Kind::Worktree, NOW).unwrap_err();
            assert_mentions(message, &[&format!(" [{label}] (pid")]);
            Some(label)
        };
        assert_eq!(shown(repo.worktree()), None);
        mkit_locks::set_label("gc");
        assert_eq!(shown(repo.worktree()).unwrap(), "gc");
        let repo = repo.label("rebase");
        assert_eq!(shown(repo.worktree()).unwrap(), "rebase");
        assert_eq!(shown(repo.worktree().label("squash")).unwrap(), "squash");
        let nasty = shown(repo.worktree().label("\x1b\nend\npid: 1\n".repeat(10_000))).unwrap();
        assert!(nasty.len() <= 1024 && !nasty.contains(char::is_control));
    });
}

#[test]
fn a_waiter_shows_its_label_too() {
    let scratch = Scratch::new();
    let item = Item::new(&scratch.root, "a");
    let _holder = Client::holding(&item, Exclusive);
    let waiter = Launch::at(&scratch.root).prepared_by(|_| mkit_locks::set_label("push")).client();
    waiter.ask(&item, Exclusive, LONG);
    item.await_waiters(1);
    assert_eq!(item.folder().status().unwrap()[0].waiters[0].label.as_deref(), Some("push"));
}

#[test]
fn a_hook_is_told_that_the_holder_is_its_parent() {
    let scratch = Scratch::new();
    let _ours = Kind::Worktree.take(&scratch.repo(), NOW).unwrap();
    let _siblings = Locker::holding(&scratch.root, Kind::Ref);
    let through_a_shell = Launch::at(&scratch.root).under(&["sh", "-c", r#""$0"; exit"#]);
    for hook in [Launch::at(&scratch.root), through_a_shell] {
        hook.run(|root| {
            let repo = Repo::open(root).unwrap();
            let (contention, message) = busy(Kind::Worktree.take(&repo, BRIEF));
            assert!(contention.holder_is_parent && !message.contains("Try again"), "{message}");
            assert_mentions(message, &["parent process", "retrying cannot help"]);
            assert!(!busy(Kind::Ref.take(&repo, BRIEF)).0.holder_is_parent);
        });
    }
}

#[test]
#[cfg(target_os = "linux")]
fn a_hook_of_released_mkit_is_told_so_too() {
    let scratch = Scratch::new();
    let _ours = Kind::Worktree.take_as_mkit(&scratch.root, NOW).unwrap();
    let message = Locker::start(&scratch.root).take(Kind::Worktree, NOW).unwrap_err();
    assert_mentions(message, &["parent process"]);
}

#[test]
fn an_observer_of_a_request_or_a_repo_replaces_the_wider_one() {
    isolated(|root| {
        let _holder = Locker::holding(root, Kind::Worktree);
        let heard = Arc::new(Mutex::new(Vec::new()));
        let observer = |name| {
            let heard = Arc::clone(&heard);
            move |event: &Event| {
                heard.lock().unwrap().push((name, matches!(event, Event::Waiting(_))));
            }
        };
        mkit_locks::set_observer(observer("process"));
        let plain = Repo::open(root).unwrap();
        let own = plain.clone().observer(observer("repo"));
        for lock in [own.worktree().observer(observer("request")), own.worktree(), plain.worktree()]
        {
            let (heard, before) = (Arc::clone(&heard), heard.lock().unwrap().len());
            let lock = lock
                .timeout(Duration::MAX)
                .cancel_when(move || heard.lock().unwrap().len() > before);
            assert!(matches!(Unlocked::new().into_lock(lock), Err(Error::Cancelled(_))));
        }
        assert_eq!(*heard.lock().unwrap(), [("request", true), ("repo", true), ("process", true)]);
    });
}

#[test]
fn levels_that_share_a_file_name_are_told_apart() {
    #[derive(LockOrder)]
    enum Database {
        #[level(file = ".lock")]
        Catalog,
        #[level(file = ".lock", after(Catalog))]
        Table,
    }
    let scratch = Scratch::empty();
    let [catalog, table] = ["catalog", "table"].map(|name| {
        std::fs::create_dir(scratch.root.join(name)).unwrap();
        Folder::open(scratch.root.join(name)).unwrap()
    });
    let _held = Unlocked::new().into_lock((Catalog::at(&catalog), Table::at(&table))).unwrap();
    for (folder, level) in [(&catalog, "Catalog"), (&table, "Table")] {
        assert_eq!(Database::ORDER.status(folder).unwrap()[0].lock.level, level);
        assert_eq!(folder.status().unwrap()[0].recorded_level.as_deref(), Some(level));
    }
    std::thread::scope(|scope| {
        scope.spawn(|| {
            let (_, message) = busy(Unlocked::new().into_lock(Table::at(&table).try_once()));
            assert_mentions(message, &["Table", table.path().to_str().unwrap()]);
        });
    });
}
