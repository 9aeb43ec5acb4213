//! From one holder's release to the next one's take, for threads and tasks, and in long queues.

use std::path::Path;
use std::sync::Mutex;
use std::thread;
use std::time::{Duration, Instant};

use mkit_locks::level::Ref;
use mkit_locks::{Repo, Unlocked, lock_level};

use crate::measure::{header, median, raise_descriptor_limit, scratch, show, time};
use crate::peers::{Peer, REF, Target};
use crate::uncontended::command;

const ROUNDS: usize = 9;
const TAKES: usize = 150;
const HOLD: Duration = Duration::from_millis(1);

/// Two threads take turns. Each lets the other in before it asks again.
fn typical_handover(target: &Target, peer: Peer) -> Duration {
    let (released, gaps) = (Mutex::new(None), Mutex::new(Vec::new()));
    let take_turns = || {
        for _ in 0..TAKES {
            target.with_lock(peer, || {
                let before = released.lock().unwrap().take();
                gaps.lock().unwrap().extend(before.as_ref().map(Instant::elapsed));
                thread::sleep(HOLD);
                *released.lock().unwrap() = Some(Instant::now());
            });
            thread::sleep(HOLD / 3);
        }
    };
    thread::scope(|scope| drop([scope.spawn(take_turns), scope.spawn(take_turns)]));
    median(gaps.into_inner().unwrap())
}

pub(crate) fn run(dir: &Path) {
    const PEERS: [Peer; 3] = [Peer::Ours, Peer::OursAsync, Peer::Mkit];
    let root = scratch(dir);
    let target = Target::new(root.path());
    let rounds: Vec<_> =
        (0..ROUNDS).map(|_| PEERS.map(|peer| typical_handover(&target, peer))).collect();
    let typical = |index: usize| median(rounds.iter().map(|round| round[index]));
    header(&["Waiter", "Handover", "Against a thread's"]);
    for (index, peer) in PEERS.iter().enumerate() {
        let ratio = typical(index).div_duration_f64(typical(0));
        println!("| {} | {} | {ratio:.2} |", peer.label(), show(typical(index)));
    }
    println!();
    raise_descriptor_limit();
    header(&["Waiters", "Each handover", "`mkit-locks status`", "Threads", "Descriptors"]);
    for waiters in [10, 100, 1000] {
        long_queue(dir, waiters, "threads", |repo| {
            let take = || Unlocked::new().lock(repo.reference(REF).no_timeout()).map(drop).unwrap();
            thread::scope(|scope| (0..waiters).for_each(|_| drop(scope.spawn(take))));
        });
    }
    for waiters in [100, 10_000] {
        long_queue(dir, waiters, "tasks", |repo| {
            let runtime = tokio::runtime::Builder::new_current_thread().build().unwrap();
            let tasks = (0..waiters).map(|_| runtime.spawn(take_once(repo.clone())));
            for task in tasks.collect::<Vec<_>>() {
                runtime.block_on(task).unwrap();
            }
        });
    }
}

#[lock_level(entry(locks), acquires(Ref))]
async fn take_once(repo: Repo) {
    drop(locks.lock_async(repo.reference(REF).no_timeout()).await.unwrap());
}

/// `wait` starts the waiters, and returns once each has been served.
fn long_queue(dir: &Path, waiters: usize, kind: &str, wait: impl FnOnce(&Repo) + Send) {
    mkit_locks::set_observer(|_| {});
    let root = scratch(dir);
    let repo = Repo::open(&root).unwrap();
    let count = |folder| std::fs::read_dir(folder).map_or(0, Iterator::count);
    let held = Unlocked::new().into_lock(repo.reference(REF)).unwrap();
    thread::scope(|scope| {
        let queue = scope.spawn(|| wait(&repo));
        thread::sleep(Duration::from_millis(2500));
        let (threads, descriptors) = (count("/proc/self/task"), count("/dev/fd"));
        let status = median((0..5).map(|_| command(root.path(), "status")));
        let all = time(|| {
            drop(held);
            queue.join().unwrap();
        });
        let each = show(all.div_f64(waiters as f64));
        println!("| {waiters} {kind} | {each} | {} | {threads} | {descriptors} |", show(status));
    });
}
