//! Waiting tasks cost no thread or descriptor each. Alone in its process, so that both can be counted.

#![cfg(target_os = "linux")]

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use mkit_locks::level::Worktree;
use mkit_locks::{Error, Repo, Unlocked, lock_level};
use mkit_locks_ui_tests::scratch_repo;

const TASKS: usize = 10_000;
const HANDFUL: usize = 32;

fn count(folder: &str) -> usize {
    std::fs::read_dir(folder).expect("/proc").count()
}

#[lock_level(entry(locks), acquires(Worktree))]
async fn wait(repo: Repo, started: Arc<AtomicUsize>) -> Result<(), Error> {
    started.fetch_add(1, Ordering::Relaxed);
    locks.lock_async(repo.worktree().no_timeout()).await.map(drop)
}

#[tokio::test]
async fn ten_thousand_tasks_wait_with_a_handful_of_threads_and_descriptors() {
    let (_root, repo) = scratch_repo();
    let repo = repo.observer(|_| {});
    let held = Unlocked::new().into_lock(repo.worktree()).unwrap().detach();
    let in_use = || [count("/proc/self/task"), count("/proc/self/fd")];
    let (before, started) = (in_use(), Arc::<AtomicUsize>::default());
    let tasks: Vec<_> =
        (0..TASKS).map(|_| tokio::spawn(wait(repo.clone(), started.clone()))).collect();
    while started.load(Ordering::Relaxed) < TASKS {
        tokio::task::yield_now().await;
    }
    for (now, before) in in_use().into_iter().zip(before) {
        assert!(now <= before + HANDFUL, "{now} after {before}");
    }
    drop(held);
    for task in tasks {
        task.await.unwrap().unwrap();
    }
    assert!(repo.status().unwrap().is_empty());
}
