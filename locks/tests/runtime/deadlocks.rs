//! A cycle of waiters ends exactly one of its waits, and a chain that is only slow ends none.

use std::path::Path;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Barrier};
use std::thread;
use std::time::Duration;

use mkit_locks::Mode::{Exclusive, Shared};
use mkit_locks::{DEFAULT_TIMEOUT, Error, Scope, Unlocked};

use crate::support::*;

const NEVER: Duration = Duration::MAX;
/// Every deadlock is reported within this.
const TIME_TO_REPORT: Duration = Duration::from_secs(3);

/// Lets each release once it has its answer, and returns the errors among those.
fn errors_of(clients: &mut [Client]) -> Vec<String> {
    for client in &mut *clients {
        client.process.dismiss();
    }
    clients.iter().filter_map(|client| client.answer().err()).collect()
}

#[track_caller]
fn sole_victim(clients: &mut [Client]) -> String {
    let [message] = errors_of(clients).try_into().expect("exactly one wait should fail");
    assert_mentions(&message, &["deadlock"]);
    message
}

/// Each member holds the first of its items and then asks for the second.
fn close_cycle(members: &[(Launch, Item, Item)], timeout: Duration) -> Vec<Client> {
    let clients: Vec<_> = members.iter().map(|(launch, ..)| launch.client()).collect();
    for (client, (_, own, _)) in clients.iter().zip(members) {
        client.take(own, Exclusive, NOW).unwrap();
    }
    for (client, (.., wanted)) in clients.iter().zip(members) {
        client.ask(wanted, Exclusive, timeout);
    }
    clients
}

fn assert_ring_has_one_victim(items: &[Item], timeout: Duration) {
    let member =
        |(own, next): (&Item, &Item)| (Launch::at(&own.sentinel), own.clone(), next.clone());
    let members: Vec<_> = items.iter().zip(items.iter().cycle().skip(1)).map(member).collect();
    let mut clients = close_cycle(&members, timeout);
    let message = sole_victim(&mut clients);
    for (client, item) in clients.iter().zip(items) {
        let holder = format!("(pid {} on", client.process.pid());
        assert_mentions(&message, &[&holder, item.sentinel.to_str().unwrap()]);
    }
    // Where each waits, and where each took its lock.
    assert_eq!(message.matches("store.rs:").count(), 2 * items.len(), "{message}");
}

#[test]
fn two_programs_in_opposite_orders_are_told_before_the_default_deadline() {
    let scratch = Scratch::new();
    let items = ["a", "b"].map(|name| Item::new(&scratch.root, name));
    assert_ring_has_one_victim(&items, DEFAULT_TIMEOUT);
}

#[test]
fn a_ring_of_many_across_folders_and_with_no_deadline_has_one_victim() {
    let scratches: Vec<_> = (0..12).map(|_| Scratch::new()).collect();
    let items: Vec<_> = scratches.iter().map(|scratch| Item::new(&scratch.root, "a")).collect();
    assert_ring_has_one_victim(&items, NEVER);
}

#[test]
fn mkits_order_and_another_can_be_in_one_cycle() {
    let scratch = Scratch::new();
    let [registry, tree] = ["worktrees", "worktree"].map(|name| Item::new(&scratch.root, name));
    let gc = Locker::holding(&scratch.root, Kind::Registry);
    let other = Client::holding(&tree, Exclusive);
    gc.ask(Kind::Worktree, LONG);
    tree.await_waiters(1);
    let message = other.take(&registry, Exclusive, LONG).unwrap_err();
    assert_mentions(message, &["deadlock", "worktrees.lock", "worktree.lock", "kind.rs:"]);
    other.release();
    gc.answer().unwrap();
}

#[test]
fn those_who_only_wait_for_a_member_are_spared() {
    let scratch = Scratch::new();
    let [a, b, c] = ["a", "b", "c"].map(|name| Item::new(&scratch.root, name));
    let members = [(&a, &b), (&b, &a), (&c, &a)]
        .map(|(own, wanted)| (Launch::at(&scratch.root), own.clone(), wanted.clone()));
    let mut clients = close_cycle(&members, LONG);
    clients.push(Client::asking(&b, Exclusive, LONG));
    let message = sole_victim(&mut clients);
    assert!(!message.contains(&format!("pid {} ", clients[2].process.pid())), "{message}");
}

#[test]
fn readers_that_each_want_to_write_the_others_lock_are_a_cycle() {
    let scratch = Scratch::new();
    let [a, b] = ["a", "b"].map(|name| Item::new(&scratch.root, name));
    let mut clients = [&a, &b].map(|item| Client::holding(item, Shared));
    clients[0].ask(&b, Exclusive, LONG);
    clients[1].ask(&a, Exclusive, LONG);
    sole_victim(&mut clients);
}

#[test]
fn a_reader_that_waits_only_behind_a_writer_can_close_a_cycle() {
    let scratch = Scratch::new();
    let [a, b] = ["a", "b"].map(|name| Item::new(&scratch.root, name));
    let (reader, late) = (Client::holding(&a, Shared), Client::holding(&b, Exclusive));
    let writer = Client::asking(&a, Exclusive, LONG);
    a.await_waiters(1);
    late.ask(&a, Shared, LONG);
    reader.ask(&b, Exclusive, LONG);
    sole_victim(&mut [reader, writer, late]);
}

/// `outcomes` are those of two holders in this process, which took `a` and `b` in opposite orders.
fn assert_one_is_told(root: &Path, outcomes: [Result<(), Error>; 2]) {
    let errors: Vec<_> = outcomes.into_iter().filter_map(Result::err).collect();
    let [Error::Deadlock(deadlock)] = &errors[..] else { panic!("{errors:?}") };
    let mut paths: Vec<_> = deadlock.cycle.iter().map(|member| member.path.clone()).collect();
    paths.sort();
    assert_eq!(paths, ["a", "b"].map(|name| Item::new(root, name).sentinel));
    for member in &deadlock.cycle {
        for site in [&member.waiter.site, &member.taken_at] {
            assert_mentions(site.as_ref().unwrap(), &[file!()]);
        }
    }
}

#[test]
fn two_threads_can_be_a_cycle() {
    let scratch = Scratch::new();
    let both_hold = Barrier::new(2);
    let work = |names: [&str; 2]| {
        let [own, other] = names.map(|name| Item::new(&scratch.root, name));
        let _own = Unlocked::new().into_lock(own.first())?;
        both_hold.wait();
        Unlocked::new().into_lock(other.second().timeout(LONG).observer(|_| {})).map(drop)
    };
    let outcomes = thread::scope(|scope| {
        let threads = [["a", "b"], ["b", "a"]].map(|names| scope.spawn(move || work(names)));
        threads.map(|thread| thread.join().unwrap())
    });
    assert_one_is_told(&scratch.root, outcomes);
}

/// A task that takes `own`, waits until `holders` of them hold theirs, and takes `other`.
fn task(
    [own, other]: [Item; 2],
    holders: Arc<AtomicUsize>,
) -> impl Future<Output = Result<(), Error>> + Send {
    Scope::new().run(async move {
        let _own = Unlocked::new().into_lock_async(own.first()).await?;
        holders.fetch_sub(1, Ordering::Relaxed);
        while holders.load(Ordering::Relaxed) > 0 {
            tokio::task::yield_now().await;
        }
        let other = other.second().timeout(LONG).observer(|_| {});
        Unlocked::new().into_lock_async(other).await.map(drop)
    })
}

fn one_thread() -> tokio::runtime::Runtime {
    tokio::runtime::Builder::new_current_thread().build().unwrap()
}

#[test]
fn two_tasks_on_one_thread_can_be_a_cycle() {
    let (scratch, runtime, holders) = (Scratch::new(), one_thread(), Arc::new(AtomicUsize::new(2)));
    let tasks = [["a", "b"], ["b", "a"]].map(|names| {
        runtime.spawn(task(names.map(|name| Item::new(&scratch.root, name)), Arc::clone(&holders)))
    });
    assert_one_is_told(&scratch.root, tasks.map(|task| runtime.block_on(task).unwrap()));
}

#[test]
#[cfg(target_os = "linux")]
#[ignore = "needs root and bindfs"]
fn a_cycle_across_two_mounts_and_their_disk_has_one_victim() {
    let mounts = TwoMounts::new();
    let member = |place: usize| {
        let side = mounts.sides()[place];
        (Launch::at(side), Item::new(side, place), Item::new(side, (place + 1) % 3))
    };
    let message = sole_victim(&mut close_cycle(&[0, 1, 2].map(member), LONG));
    assert_mentions(message, &["0.lock", "1.lock", "2.lock"]);
}

#[test]
#[cfg(target_os = "linux")]
#[ignore = "needs root and bindfs"]
fn a_cycle_of_fresh_containers_has_one_victim() {
    let TwoMounts { left, .. } = &TwoMounts::new();
    let launch = Launch::at(&left.path).in_container().prepared_by(with_own_temp_folders);
    let members = [("a", "b"), ("b", "a")].map(|(own, wanted)| {
        (launch.clone(), Item::new(&left.path, own), Item::new(&left.path, wanted))
    });
    assert_mentions(sole_victim(&mut close_cycle(&members, LONG)), &["a.lock", "b.lock"]);
}

#[test]
fn a_slow_chain_of_two_hundred_is_no_deadlock() {
    let scratch = Scratch::new();
    let item = |number: usize| Item::new(&scratch.root, number);
    let head = Client::holding(&item(0), Exclusive);
    // Half of them form one long chain, and the rest crowd round its first links.
    let wanted = |number: usize| if number <= 100 { number - 1 } else { number % 3 };
    let member = |number| (Launch::at(&scratch.root), item(number), item(wanted(number)));
    let mut clients = close_cycle(&(1..=200).map(member).collect::<Vec<_>>(), NEVER);
    thread::sleep(TIME_TO_REPORT);
    head.release();
    assert_eq!(errors_of(&mut clients), [""; 0]);
}

#[test]
fn a_holder_that_only_shares_a_process_or_a_thread_with_a_waiter_is_not_waiting() {
    let (scratch, runtime) = (Scratch::new(), one_thread());
    let [a, b, c, d] = ["a", "b", "c", "d"].map(|name| Item::new(&scratch.root, name));
    let mut other = Client::holding(&b, Exclusive);
    // This task rests with `a`, which the other process wants. A thread and a task want its `b`.
    let resting = runtime.block_on(runtime.spawn(Unlocked::new().into_lock_async(a.first())));
    other.ask(&a, Exclusive, LONG);
    other.process.dismiss();
    let waiting_task = runtime.spawn(task([c, b.clone()], Arc::new(AtomicUsize::new(1))));
    thread::scope(|scope| {
        scope.spawn(|| {
            let _own = d.take(Exclusive, NOW).unwrap();
            drop(Unlocked::new().into_lock(b.second().timeout(LONG).observer(|_| {})).unwrap());
        });
        scope.spawn(move || {
            thread::sleep(TIME_TO_REPORT);
            drop(resting.unwrap().unwrap());
        });
        runtime.block_on(waiting_task).unwrap().unwrap();
    });
    other.answer().unwrap();
}

#[test]
fn a_cycle_that_a_deadline_or_a_kill_has_opened_ends_no_other_wait() {
    let scratch = Scratch::new();
    let [a, b, c, d] = ["a", "b", "c", "d"].map(|name| Item::new(&scratch.root, name));
    let [quitter, patient, mut killed, survivor] =
        [&a, &b, &c, &d].map(|item| Client::holding(item, Exclusive));
    killed.ask(&d, Exclusive, LONG);
    d.await_waiters(1);
    survivor.ask(&c, Exclusive, LONG);
    killed.process.kill();
    survivor.answer().unwrap();

    patient.ask(&a, Exclusive, LONG);
    assert_mentions(quitter.take(&b, Exclusive, 3 * BRIEF).unwrap_err(), &["busy"]);
    thread::sleep(TIME_TO_REPORT / 2);
    quitter.release();
    patient.answer().unwrap();
}
