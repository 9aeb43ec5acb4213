//! Each task is a holder, on any executor.

use std::pin::{Pin, pin};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::task::{Context, Poll, Waker};
use std::thread;
use std::time::Duration;

use futures::executor::{LocalPool, block_on};
use futures::task::SpawnExt;
use mkit_locks::level::{Ref, Worktree};
use mkit_locks::{Breach, Error, Repo, Scope, TaskGuard, Token, Unlocked, lock_level};
use mkit_locks_ui_tests::scratch_repo;
use tokio::runtime::Builder;

use crate::{MAIN, assert_not_held, assert_refused, at_line, held_elsewhere, is_free, take};

pub(crate) fn poll<F: Future + ?Sized>(future: Pin<&mut F>) -> Poll<F::Output> {
    future.poll(&mut Context::from_waker(Waker::noop()))
}

/// Lets other tasks run, on any executor.
pub(crate) async fn pause() {
    let mut has_paused = false;
    std::future::poll_fn(|context| {
        context.waker().wake_by_ref();
        if std::mem::replace(&mut has_paused, true) { Poll::Ready(()) } else { Poll::Pending }
    })
    .await;
}

#[lock_level(acquires(Ref))]
async fn advance(locks: Token<'_>, repo: &Repo) -> Result<(), Error> {
    let branch = locks.lock_async(repo.reference(MAIN).no_timeout()).await?;
    pause().await;
    branch.proof::<Ref>().require(&repo.reference(MAIN))
}

/// `is_inside` shows whether two commits ever overlap.
#[lock_level(entry(locks), acquires(Worktree))]
async fn commit(repo: Repo, is_inside: Arc<AtomicBool>) -> Result<(), Error> {
    let mut tree = locks.lock_async(repo.worktree().no_timeout()).await?;
    assert!(!is_inside.swap(true, Ordering::SeqCst));
    advance(tree.token(), &repo).await?;
    assert!(is_inside.swap(false, Ordering::SeqCst));
    Ok(())
}

fn commits(
    repo: &Repo,
) -> impl Iterator<Item = impl Future<Output = Result<(), Error>> + Send + use<>> {
    let is_inside = Arc::default();
    (0..32).map(move |_| commit(repo.clone(), Arc::clone(&is_inside)))
}

#[test]
fn tasks_take_turns_on_both_of_tokios_runtimes() {
    let (_root, repo) = scratch_repo();
    for mut builder in [Builder::new_current_thread(), Builder::new_multi_thread()] {
        let runtime = builder.build().unwrap();
        let tasks: Vec<_> = commits(&repo).map(|commit| runtime.spawn(commit)).collect();
        for task in tasks {
            runtime.block_on(task).unwrap().unwrap();
        }
    }
}

#[test]
fn tasks_take_turns_on_an_executor_without_a_reactor() {
    let ((_root, repo), mut pool) = (scratch_repo(), LocalPool::new());
    let spawn = |commit| pool.spawner().spawn_with_handle(commit).unwrap();
    let tasks: Vec<_> = commits(&repo).map(spawn).collect();
    pool.run_until(futures::future::try_join_all(tasks)).unwrap();
}

#[test]
fn siblings_inside_one_task_take_turns() {
    let (_root, repo) = scratch_repo();
    block_on(Scope::new().run(futures::future::try_join_all(commits(&repo)))).unwrap();
}

#[test]
fn one_tasks_lock_is_not_anothers_or_its_threads() {
    let (_root, repo) = scratch_repo();
    let mut locks = Unlocked::new();
    let mut first = pin!(advance(locks.token(), &repo));
    assert!(poll(first.as_mut()).is_pending() && !is_free(repo.reference(MAIN)));
    let require = || Unlocked::new().require(&repo.reference(MAIN));
    assert_not_held(require(), MAIN);
    assert_not_held(block_on(Scope::new().run(async { require() })), MAIN);
    block_on(first).unwrap();
}

#[test]
fn a_second_root_in_a_task_is_refused_after_a_change_of_thread() {
    let (_root, repo) = scratch_repo();
    let mut task = Scope::new().run(async {
        let (_held, line) = at_line!(Unlocked::new().into_lock_async(repo.reference(MAIN)).await);
        pause().await;
        assert_refused(take!(repo.worktree()), Breach::Inverted, (MAIN, line), "Worktree");
        let again = at_line!(Unlocked::new().into_lock_async(repo.reference(MAIN)).await);
        assert_refused(again, Breach::AlreadyHeld, (MAIN, line), MAIN);
    });
    assert!(poll(Pin::new(&mut task)).is_pending());
    thread::scope(|scope| scope.spawn(|| block_on(task)).join().unwrap());
}

#[test]
fn a_task_is_checked_against_the_thread_that_blocks_on_it() {
    let (_root, repo) = scratch_repo();
    let mut tree = take!(repo.worktree()).0.unwrap();
    block_on(advance(tree.token(), &repo)).unwrap();
    let again = block_on(commit(repo.clone(), Arc::default()));
    assert!(matches!(again, Err(Error::OrderViolation(it)) if it.breach == Breach::AlreadyHeld));
}

#[test]
fn a_returned_guard_becomes_its_callers() {
    #[lock_level(acquires(Ref))]
    async fn lock_main<'a>(locks: Token<'a>, repo: &Repo) -> Result<TaskGuard<'a, Ref>, Error> {
        locks.into_lock_async(repo.reference(MAIN)).await
    }

    let (_root, repo) = scratch_repo();
    block_on(Scope::new().run(async {
        let branch = lock_main(Unlocked::new().into_token(), &repo).await.unwrap();
        Unlocked::new().require(&repo.reference(MAIN)).unwrap();
        assert!(matches!(take!(repo.worktree()).0, Err(Error::OrderViolation(_))));
        drop(branch);
        drop(take!(repo.worktree()).0.unwrap());
    }));
}

#[test]
fn a_guard_outside_any_scope_is_a_holder_by_itself() {
    let (_root, repo) = scratch_repo();
    let (remote, line) =
        at_line!(block_on(Unlocked::new().into_lock_async(repo.git_remote("import-key"))));
    let mut remote = remote.unwrap();
    assert_not_held(Unlocked::new().require(&repo.git_remote("import-key")), "import-key");
    remote.share().with(|locks| locks.require(&repo.git_remote("import-key"))).unwrap();
    drop(take!(repo.registry()).0.unwrap());
    let key = at_line!(block_on(remote.lock_async(repo.git_import_key().no_timeout())));
    assert_refused(key, Breach::SameFile, ("GitRemote", line), "GitImportKey");
}

#[test]
fn a_blocking_lock_in_a_task_is_the_tasks() {
    #[lock_level(entry(locks), acquires(Ref))]
    async fn hold(repo: Repo) -> Result<(), Error> {
        let branch = locks.lock(repo.reference(MAIN))?;
        pause().await;
        branch.proof::<Ref>().require(&repo.reference(MAIN))
    }

    let (_root, repo) = scratch_repo();
    let mut task = Box::pin(hold(repo.clone()));
    assert!(poll(task.as_mut()).is_pending());
    assert_not_held(Unlocked::new().require(&repo.reference(MAIN)), MAIN);
    thread::spawn(|| block_on(task)).join().unwrap().unwrap();
}

#[test]
fn every_kind_of_request_can_be_awaited() {
    let (_root, repo) = scratch_repo();
    std::fs::create_dir_all(repo.common_dir().join("worktrees/side")).unwrap();
    let first = (repo.registry(), repo.all_worktrees(), false.then(|| repo.history("main")));
    let held = block_on(Unlocked::new().into_lock_async(first)).unwrap();
    let held = block_on(held.into_lock_async(repo.references(["refs/b", "refs/a"]))).unwrap();
    let names: Vec<_> = held.locks().map(|lock| lock.name.as_str()).collect();
    assert_eq!(
        names,
        ["worktrees.lock", "worktree.lock", "worktrees/side/worktree.lock", "refs/a", "refs/b"]
    );
}

#[test]
fn dropping_a_request_gives_up_what_it_had_taken_and_its_place() {
    let (_root, repo) = scratch_repo();
    let busy = held_elsewhere(repo.reference("refs/b"));
    let mut request =
        Unlocked::new().into_lock_async((repo.worktree(), repo.references(["refs/a", "refs/b"])));
    assert!(poll(Pin::new(&mut request)).is_pending());
    assert!(!is_free(repo.worktree()) && !is_free(repo.reference("refs/a")));
    drop((request, busy));
    drop(
        Unlocked::new()
            .into_lock((repo.worktree(), repo.references(["refs/a", "refs/b"])))
            .unwrap(),
    );
    assert!(repo.status().unwrap().is_empty());
}

#[test]
fn a_task_that_is_dropped_after_any_poll_leaves_nothing_held() {
    let (_root, repo) = scratch_repo();
    for (polls, is_contended) in [(0, false), (1, false), (1, true), (3, true)] {
        let busy = is_contended.then(|| held_elsewhere(repo.reference(MAIN)));
        let mut task = Box::pin(commit(repo.clone(), Arc::default()));
        assert!((0..polls).all(|_| poll(task.as_mut()).is_pending()));
        drop((task, busy));
        drop(Unlocked::new().into_lock((repo.worktree(), repo.reference(MAIN))).unwrap());
    }
}

#[tokio::test]
async fn a_wait_leaves_the_executor_free_and_ends_in_each_way() {
    let (_root, repo) = scratch_repo();
    let _busy = held_elsewhere(repo.worktree());
    let (brief, mut locks) = (Duration::from_millis(20), Unlocked::new());
    let endless = locks.lock_async(repo.worktree().no_timeout());
    assert!(tokio::time::timeout(brief, endless).await.is_err());
    assert!(matches!(locks.lock_async(repo.worktree().timeout(brief)).await, Err(Error::Busy(_))));
    let cancelled = locks.lock_async(repo.worktree().no_timeout().cancel_when(|| true)).await;
    assert!(matches!(cancelled, Err(Error::Cancelled(_))));
}

#[test]
fn a_wait_ends_once_its_task_has_taken_a_later_lock() {
    let (_root, repo) = scratch_repo();
    let _busy = held_elsewhere(repo.worktree());
    Scope::new().enter(|| {
        let mut waiting = Unlocked::new().into_lock_async(repo.worktree().no_timeout());
        assert!(poll(Pin::new(&mut waiting)).is_pending());
        let _later = take!(repo.reference(MAIN)).0.unwrap();
        assert!(matches!(poll(Pin::new(&mut waiting)), Poll::Ready(Err(Error::OrderViolation(_)))));
    });
}

#[test]
fn the_deadlock_detector_tells_two_tasks_on_one_thread_apart() {
    #[derive(mkit_locks::LockOrder)]
    enum Other {
        #[level(file = "other.lock")]
        Side,
    }

    let (_root, repo) = scratch_repo();
    let side = Side::at(&mkit_locks::Folder::open(repo.common_dir()).unwrap()).no_timeout();
    let tree = repo.worktree().no_timeout();
    let (quiet_side, quiet_tree) = (side.observer(|_| {}), tree.observer(|_| {}));
    let first = Scope::new().run(async {
        let _held = Unlocked::new().into_lock_async(quiet_tree.clone()).await?;
        pause().await;
        Unlocked::new().into_lock_async(quiet_side.clone()).await.map(drop)
    });
    let second = Scope::new().run(async {
        let _held = Unlocked::new().into_lock_async(quiet_side.clone()).await?;
        pause().await;
        Unlocked::new().into_lock_async(quiet_tree.clone()).await.map(drop)
    });
    let outcomes = block_on(futures::future::join(first, second));
    assert!(
        matches!(outcomes, (Ok(()), Err(Error::Deadlock(_))) | (Err(Error::Deadlock(_)), Ok(()))),
        "{outcomes:?}"
    );
}

#[test]
fn a_function_that_makes_its_own_future_is_one_holder_from_its_first_line() {
    type BoxFuture<'a> = Pin<Box<dyn Future<Output = Result<(), Error>> + Send + 'a>>;

    #[lock_level(acquires(Ref))]
    fn lock_first<'a>(locks: Token<'a>, repo: &'a Repo) -> impl Future<Output = Result<(), Error>> {
        let held = locks.into_lock(repo.reference(MAIN));
        async move { held?.proof::<Ref>().require(&repo.reference(MAIN)) }
    }

    #[lock_level(entry(locks), acquires(Ref))]
    fn return_early(repo: &Repo, is_wanted: bool) -> BoxFuture<'_> {
        if is_wanted {
            return Box::pin(async move {
                let held = locks.lock_async(repo.reference(MAIN)).await?;
                held.proof::<Ref>().require(&repo.reference(MAIN))
            });
        }
        Box::pin(async { Ok(()) })
    }

    let (_root, repo) = scratch_repo();
    block_on(lock_first(Unlocked::new().token(), &repo)).unwrap();
    block_on(return_early(&repo, true)).unwrap();
}

#[test]
fn the_part_that_a_waiting_batch_has_taken_counts_for_the_order() {
    let (_root, repo) = scratch_repo();
    let _busy = held_elsewhere(repo.reference("refs/b"));
    Scope::new().enter(|| {
        let batch = repo.references(["refs/a", "refs/b"]);
        let (mut waiting, line) = at_line!(Unlocked::new().into_lock_async(batch));
        assert!(poll(Pin::new(&mut waiting)).is_pending());
        assert_refused(take!(repo.worktree()), Breach::Inverted, ("refs/a", line), "Worktree");
        assert_refused(
            take!(repo.reference("refs/a")),
            Breach::NotCanonical,
            ("refs/a", line),
            "refs/a",
        );
        drop(waiting);
        drop(take!(repo.worktree()).0.unwrap());
    });
}

#[test]
fn a_guard_that_changes_tasks_lends_its_own_locks_and_not_its_senders_later_ones() {
    let (_root, repo) = scratch_repo();
    let (tree, _senders) = Scope::new().enter(|| {
        let tree = block_on(Unlocked::new().into_lock_async(repo.worktree())).unwrap();
        (tree, take!(repo.history("main")))
    });
    assert_not_held(tree.share().with(|locks| locks.require(&repo.history("main"))), MAIN);
    let both = block_on(Scope::new().run(tree.into_lock_async(repo.reference(MAIN)))).unwrap();
    both.share().with(|locks| {
        locks.require(&repo.worktree()).unwrap();
        locks.require(&repo.reference(MAIN)).unwrap();
    });
}
