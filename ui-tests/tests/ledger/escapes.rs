//! Attempts to get round the proofs with tasks, workers, callbacks and readers.
//!
//! Those in `not_caught` succeed. They pin down the limits that the manual states.

use std::mem;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::pin::{Pin, pin};
use std::sync::{Arc, Mutex};
use std::task::Poll;

use futures::executor::block_on;
use futures::future::{BoxFuture, join, poll_immediate};
use mkit_locks::__private::{Allowed, No, Relation};
use mkit_locks::level::{Ref, Worktree};
use mkit_locks::{
    Breach, Error, Folder, Level, Lock, LockOrder, Repo, Scope, TaskGuard, Token, Unlocked,
    lock_level,
};
use mkit_locks_ui_tests::scratch_repo;

use crate::tasks::{pause, poll};
use crate::workers::elsewhere;
use crate::{MAIN, assert_not_held, held_elsewhere, is_free, take};

#[derive(LockOrder)]
enum Store {
    #[level(file = "whole.lock", shared)]
    Whole,
    #[level(file = "table-<name>.lock", after(Whole), all(name = AllTables, under = Whole))]
    Table,
    #[level(file = "format.lock", shared, try_only, after(Table))]
    Format,
}

/// What came of asking for a busy lock.
#[derive(Debug, Clone, Copy, PartialEq)]
enum Answer {
    Waited,
    Refused(Breach),
}

const INVERTED: Answer = Answer::Refused(Breach::Inverted);

/// Asks from a new root for a lock that is busy, and gives up as soon as that waits.
fn ask<L: Level>(lock: Lock<L>) -> Answer {
    match Unlocked::new().into_lock(lock.no_timeout().cancel_when(|| true)) {
        Err(Error::Cancelled(_)) => Answer::Waited,
        Err(Error::OrderViolation(violation)) => Answer::Refused(violation.breach),
        other => panic!("{other:?}"),
    }
}

fn require<L: Level>(lock: &Lock<L>) -> Result<(), Error> {
    Unlocked::new().require(lock)
}

/// Takes a free lock for the scope that calls this, if there is one.
fn task_guard<L: Level>(lock: Lock<L>) -> TaskGuard<'static, L> {
    match poll(pin!(Unlocked::new().into_lock_async(lock))) {
        Poll::Ready(held) => held.expect("a free lock"),
        Poll::Pending => panic!("a busy lock"),
    }
}

#[lock_level(acquires(Ref))]
async fn hold_main(locks: Token<'_>, repo: &Repo) -> Result<(), Error> {
    let _held = locks.lock_async(repo.reference(MAIN)).await?;
    pause().await;
    Ok(())
}

#[test]
fn a_later_share_of_one_guard_does_not_change_an_earlier_proof() {
    let (_root, repo) = scratch_repo();
    let (tree, first, second) = (task_guard(repo.worktree()), Scope::new(), Scope::new());
    let _first = first.enter(|| task_guard(repo.reference("refs/first")));
    let _second = second.enter(|| task_guard(repo.reference("refs/second")));
    let proof = first.enter(|| tree.share());
    let _later = second.enter(|| tree.share());
    assert_not_held(proof.with(|_| require(&repo.reference("refs/second"))), "refs/second");
    proof.with(|_| require(&repo.worktree())).unwrap();
}

#[test]
fn a_guards_proof_outlasts_the_scope_or_worker_that_asked_for_it() {
    let (_root, repo) = scratch_repo();
    let tree = take!(repo.worktree()).0.unwrap();
    let from_scope = Scope::new().enter(|| {
        let _held = task_guard(repo.reference(MAIN));
        tree.share()
    });
    let from_worker = tree.share().with(|_| tree.share());
    for proof in [from_scope, from_worker] {
        elsewhere(|| proof.with(|_| require(&repo.worktree()))).unwrap();
    }
}

#[test]
fn a_worker_is_checked_against_all_the_locks_of_a_task_that_was_sent_the_guard() {
    let (_root, repo) = scratch_repo();
    let _busy = held_elsewhere(repo.history("main"));
    let tree = Scope::new().enter(|| task_guard(repo.worktree()));
    Scope::new().enter(|| {
        let _branch = task_guard(repo.reference(MAIN));
        let proof = tree.share();
        assert_eq!(elsewhere(|| proof.with(|_| ask(repo.history("main")))), INVERTED);
    });
}

#[test]
fn a_guard_that_grows_in_another_task_lends_none_of_its_senders_later_locks() {
    let ((_root, repo), sender) = (scratch_repo(), Scope::new());
    let tree = sender.enter(|| task_guard(repo.worktree()));
    let _kept = sender.enter(|| task_guard(repo.reference("refs/kept")));
    let both = block_on(Scope::new().run(tree.into_lock_async(repo.history("main")))).unwrap();
    assert_not_held(both.share().with(|_| require(&repo.reference("refs/kept"))), "refs/kept");
}

#[test]
fn a_deep_walk_lends_its_proof_again_at_each_step() {
    #[lock_level(holds(Worktree))]
    fn walk(locks: Token, repo: &Repo, depth: u8) -> Result<(), Error> {
        locks.require(&repo.worktree())?;
        let Some(depth) = depth.checked_sub(1) else { return Ok(()) };
        locks.share().with(|mut locks| walk(locks.token(), repo, depth))
    }

    let (_root, repo) = scratch_repo();
    walk(take!(repo.worktree()).0.unwrap().token(), &repo, 16).unwrap();
}

#[test]
fn a_shared_proof_loses_a_lock_of_another_root_once_that_is_released_or_detached() {
    let (_root, repo) = scratch_repo();
    let tree = take!(repo.worktree()).0.unwrap();
    let history = take!(repo.history("main")).0.unwrap();
    let branch = take!(repo.reference(MAIN)).0.unwrap();
    let proof = tree.share();
    proof.with(|locks| {
        locks.require(&repo.reference(MAIN)).unwrap();
        drop(branch);
        assert_not_held(locks.require(&repo.reference(MAIN)), MAIN);
        let _detached = history.detach();
        assert_not_held(locks.require(&repo.history("main")), MAIN);
    });
}

/// A callback that asks for the tree, and a way to read the answer that it got.
fn asking_callback(repo: &Repo) -> (impl Fn() + Send + Sync + use<>, impl Fn() -> Option<Answer>) {
    let (tree, answer) = (repo.worktree(), Arc::new(Mutex::new(None)));
    let written = Arc::clone(&answer);
    let callback = move || *written.lock().expect("no panic") = Some(ask(tree.clone()));
    (callback, move || *answer.lock().expect("no panic"))
}

#[test]
fn a_callback_runs_under_the_part_of_a_batch_that_is_taken() {
    let (_root, repo) = scratch_repo();
    let _busy = (held_elsewhere(repo.worktree()), held_elsewhere(repo.reference("refs/b")));
    let (callback, answer) = asking_callback(&repo);
    let batch = repo.references(["refs/a", "refs/b"]).cancel_when(move || {
        callback();
        true
    });
    assert!(matches!(Unlocked::new().into_lock(batch), Err(Error::Cancelled(_))));
    assert_eq!(answer(), Some(INVERTED));
}

#[test]
fn a_forgotten_request_still_counts_and_keeps_no_one_from_the_lock_that_it_waited_for() {
    let (_root, repo) = scratch_repo();
    let (_busy, branch) = (held_elsewhere(repo.registry()), held_elsewhere(repo.reference(MAIN)));
    Scope::new().enter(|| {
        let mut pending = Unlocked::new().into_lock_async((repo.worktree(), repo.reference(MAIN)));
        assert!(poll(Pin::new(&mut pending)).is_pending());
        mem::forget(pending);
        assert_eq!(ask(repo.registry()), INVERTED);
    });
    drop(branch);
    drop(Unlocked::new().into_lock(repo.reference(MAIN)).unwrap());
}

#[test]
fn a_forgotten_task_guard_still_counts() {
    let (_root, repo) = scratch_repo();
    let _busy = held_elsewhere(repo.worktree());
    block_on(Scope::new().run(async {
        Scope::new().run(async { mem::forget(task_guard(repo.reference(MAIN))) }).await;
        assert_eq!(ask(repo.worktree()), INVERTED);
    }));
}

#[test]
fn the_loser_of_a_select_leaves_nothing_in_its_callers_ledger() {
    let (_root, repo) = scratch_repo();
    let _busy = held_elsewhere(repo.worktree());
    block_on(Scope::new().run(async {
        let mut locks = Unlocked::new();
        assert!(poll_immediate(hold_main(locks.token(), &repo)).await.is_none());
        assert_not_held(locks.require(&repo.reference(MAIN)), MAIN);
        assert_eq!(ask(repo.worktree()), Answer::Waited);
    }));
    assert!(is_free(repo.reference(MAIN)));
}

#[test]
fn a_joined_call_stops_waiting_once_its_sibling_returns_a_later_guard() {
    let (_root, repo) = scratch_repo();
    let _busy = held_elsewhere(repo.worktree());
    let waits = Scope::new().run(Unlocked::new().into_lock_async(repo.worktree()));
    let returns = Scope::new().run(Unlocked::new().into_lock_async(repo.reference(MAIN)));
    let (tree, branch) = block_on(Scope::new().run(join(waits, returns)));
    assert!(matches!(tree, Err(Error::OrderViolation(_))) && branch.is_ok(), "{tree:?}");
}

#[test]
fn a_nested_executor_is_checked_against_the_task_that_runs_it() {
    let (_root, repo) = scratch_repo();
    let runtime = tokio::runtime::Builder::new_current_thread().build().unwrap();
    let outcome = runtime.block_on(Scope::new().run(async {
        let _held = Unlocked::new().into_lock_async(repo.reference(MAIN)).await?;
        block_on(hold_main(Unlocked::new().token(), &repo))
    }));
    assert!(matches!(outcome, Err(Error::OrderViolation(it)) if it.breach == Breach::AlreadyHeld));
}

#[test]
fn a_task_that_panics_leaves_nothing_held_and_no_scope_in_effect() {
    let (_root, repo) = scratch_repo();
    let mut task = Scope::new().run(async {
        let _held = task_guard(repo.reference(MAIN));
        resume_unwind(Box::new(()))
    });
    assert!(catch_unwind(AssertUnwindSafe(|| poll(Pin::new(&mut task)))).is_err());
    assert!(is_free(repo.reference(MAIN)));
    let _outside = task_guard(repo.worktree());
    assert_not_held(require(&repo.worktree()), "worktree.lock");
}

#[test]
fn a_request_whose_callback_panicked_never_gives_a_guard() {
    let (_root, repo) = scratch_repo();
    let busy = held_elsewhere(repo.reference(MAIN));
    let branch = repo.reference(MAIN).cancel_when(|| resume_unwind(Box::new(())));
    let mut request = Unlocked::new().into_lock_async((repo.worktree(), branch));
    let mut panics = || catch_unwind(AssertUnwindSafe(|| block_on(&mut request))).is_err();
    assert!(panics());
    drop(busy);
    assert!(panics() && is_free(repo.worktree()));
}

#[test]
fn a_cancelled_tasks_destructors_are_checked_against_its_locks() {
    struct OnDrop<F: Fn()>(F);

    impl<F: Fn()> Drop for OnDrop<F> {
        fn drop(&mut self) {
            self.0();
        }
    }

    let (_root, repo) = scratch_repo();
    let (_busy, (callback, answer)) = (held_elsewhere(repo.worktree()), asking_callback(&repo));
    let mut task = Scope::new().run(async {
        let _held = task_guard(repo.reference(MAIN));
        let _cleanup = OnDrop(callback);
        pause().await;
    });
    assert!(poll(Pin::new(&mut task)).is_pending());
    elsewhere(|| drop(task));
    assert_eq!(answer(), Some(INVERTED));
}

#[test]
fn a_task_guard_that_is_dropped_on_another_thread_leaves_both_threads_ledgers_right() {
    let (_root, repo) = scratch_repo();
    let mut tree = take!(repo.worktree()).0.unwrap();
    let branch = block_on(tree.lock_async(repo.reference(MAIN))).unwrap();
    elsewhere(|| {
        let _own = take!(repo.transport_refs()).0.unwrap();
        drop(branch);
        require(&repo.transport_refs()).unwrap();
    });
    require(&repo.worktree()).unwrap();
    assert!(is_free(repo.reference(MAIN)));
}

#[test]
fn a_reader_is_no_writer_when_it_is_detached_lent_or_read_again() {
    let root = tempfile::tempdir().unwrap();
    let whole = Whole::at(&Folder::open(&root).unwrap());
    let reader = take!(whole.clone().shared()).0.unwrap().detach();
    assert_not_held(reader.share(&whole), "whole.lock");
    let again = reader.share(&whole.clone().shared()).unwrap().with(|locks| {
        assert_not_held(locks.require(&whole), "whole.lock");
        assert_eq!(ask(whole.clone()), Answer::Refused(Breach::Upgrade));
        take!(whole.clone().shared()).0.unwrap()
    });
    drop(reader);
    assert!(!again.covers(&whole) && !is_free(whole.clone()));
    drop(again);
    assert!(is_free(whole));
}

#[test]
fn a_try_only_lock_named_through_the_hidden_constructor_still_does_not_wait() {
    let root = tempfile::tempdir().unwrap();
    let lock: Lock<Format> = Lock::at(Format(()), &Folder::open(&root).unwrap(), None);
    let _busy = held_elsewhere(lock.clone());
    let endless = lock.no_timeout();
    assert!(matches!(Unlocked::new().into_lock(endless.clone()), Err(Error::Busy(_))));
    assert!(matches!(block_on(Unlocked::new().into_lock_async([endless])), Err(Error::Busy(_))));
}

#[test]
fn an_invalid_lock_of_any_level_gives_no_guard_and_no_proof() {
    let (_root, repo) = scratch_repo();
    let forged = Lock::<Ref>::invalid(MAIN, "it is forged");
    let mut held = take!(repo.reference(MAIN)).0.unwrap();
    for outcome in [
        held.token_for::<_, (), Ref>(&forged).map(drop),
        require(&forged),
        block_on(Unlocked::new().into_lock_async(forged.clone())).map(drop),
        held.detach().share(&forged).map(drop),
    ] {
        assert!(matches!(outcome, Err(Error::InvalidName { .. })), "{outcome:?}");
    }
}

#[test]
fn relations_written_by_hand_get_past_the_compiler_but_not_the_ledger() {
    macro_rules! allow {
        ($outer:ty, $inner:ty) => {
            #[expect(non_local_definitions, reason = "no other test should rely on it")]
            impl Relation<$inner> for $outer {
                type Precedes = Allowed;
                type PrecedesReader = Allowed;
                type Reaches = Allowed;
                type ReachesReader = Allowed;
                type Same = No;
            }
        };
    }
    allow!(Ref, Whole);
    allow!(Whole, Worktree);

    let (root, repo) = scratch_repo();
    let bridge = Whole::at(&Folder::open(&root).unwrap());
    let back = Unlocked::new().into_lock((repo.reference(MAIN), bridge, repo.worktree()));
    assert!(matches!(back, Err(Error::OrderViolation(it)) if it.breach == Breach::Inverted));
}

mod not_caught {
    use super::*;

    #[test]
    fn a_wait_for_a_lock_of_another_order() {
        let (root, repo) = scratch_repo();
        let whole = Whole::at(&Folder::open(&root).unwrap());
        let _busy = held_elsewhere(whole.clone());
        let _held = take!(repo.reference(MAIN)).0.unwrap();
        assert_eq!(ask(whole), Answer::Waited);
    }

    #[test]
    fn all_of_an_empty_list_proves_the_level_until_require_is_asked() {
        let root = tempfile::tempdir().unwrap();
        let folder = Folder::open(&root).unwrap();
        let none: Lock<AllTables> = Table::all(Whole::at(&folder), || Ok(Lock::from_iter([])));
        let held = Unlocked::new().into_lock((Whole::at(&folder), none)).unwrap();
        assert_not_held(held.proof::<Table>().require(&Table::at(&folder, "a")), "a");
    }

    #[test]
    fn a_wait_against_the_order_under_a_detached_guard() {
        let (_root, repo) = scratch_repo();
        let _busy = held_elsewhere(repo.worktree());
        let _branch = take!(repo.reference(MAIN)).0.unwrap().detach();
        assert_eq!(ask(repo.worktree()), Answer::Waited);
    }

    #[test]
    fn a_wait_against_the_order_under_a_task_guard_outside_any_scope() {
        let (_root, repo) = scratch_repo();
        let _busy = held_elsewhere(repo.worktree());
        let _branch = task_guard(repo.reference(MAIN));
        assert_eq!(ask(repo.worktree()), Answer::Waited);
    }

    #[test]
    fn a_guard_that_is_sent_to_another_task_still_counts_as_the_senders() {
        let ((_root, repo), sender, receiver) = (scratch_repo(), Scope::new(), Scope::new());
        let _busy = held_elsewhere(repo.worktree());
        let branch = sender.enter(|| task_guard(repo.reference(MAIN)));
        sender.enter(|| {
            require(&repo.reference(MAIN)).unwrap();
            assert_eq!(ask(repo.reference(MAIN)), Answer::Refused(Breach::AlreadyHeld));
        });
        receiver.enter(|| {
            assert_not_held(branch.proof::<Ref>().require(&repo.reference(MAIN)), MAIN);
            assert_eq!(ask(repo.worktree()), Answer::Waited);
            assert_eq!(branch.share().with(|_| ask(repo.worktree())), INVERTED);
        });
    }

    #[test]
    fn a_wait_against_the_order_beside_a_call_that_is_suspended_or_forgotten() {
        let (_root, repo) = scratch_repo();
        let _busy = held_elsewhere(repo.worktree());
        Scope::new().enter(|| {
            let mut locks = Unlocked::new();
            let mut call = Box::pin(hold_main(locks.token(), &repo));
            assert!(poll(call.as_mut()).is_pending());
            assert_eq!(ask(repo.worktree()), Answer::Waited);
            mem::forget(call);
            assert_eq!(ask(repo.reference(MAIN)), Answer::Waited);
        });
    }

    #[test]
    fn a_wait_by_a_thread_that_the_holder_joins_without_lending_its_proof() {
        let (_root, repo) = scratch_repo();
        let _held = take!(repo.reference(MAIN)).0.unwrap();
        assert_eq!(elsewhere(|| ask(repo.reference(MAIN))), Answer::Waited);
    }

    #[test]
    fn a_tokens_proof_that_is_carried_out_of_a_worker_fails_require() {
        let (_root, repo) = scratch_repo();
        let tree = take!(repo.worktree()).0.unwrap();
        let token = tree.proof::<Worktree>();
        let proof = token.share().with(|_| token.share());
        assert_not_held(elsewhere(|| proof.with(|_| require(&repo.worktree()))), "worktree.lock");
    }

    #[test]
    fn a_task_passes_require_on_a_lock_of_the_thread_that_polls_it() {
        let (_root, repo) = scratch_repo();
        let _held = take!(repo.reference(MAIN)).0.unwrap();
        block_on(Scope::new().run(async { require(&repo.reference(MAIN)) })).unwrap();
    }

    #[test]
    fn work_that_a_function_returns_without_its_token_runs_after_the_guard() {
        #[lock_level(holds(Ref))]
        fn write_later(_locks: Token, branch: Lock<Ref>) -> BoxFuture<'static, Result<(), Error>> {
            Box::pin(async move { require(&branch) })
        }

        let (_root, repo) = scratch_repo();
        let mut held = take!(repo.reference(MAIN)).0.unwrap();
        let write = write_later(held.token(), repo.reference(MAIN));
        drop(held);
        assert_not_held(block_on(write), MAIN);
    }

    #[test]
    fn unlocking_a_guards_file_lets_in_a_program_that_uses_only_flock() {
        let (_root, repo) = scratch_repo();
        let held = take!(repo.worktree()).0.unwrap();
        held.file(&repo.worktree()).unwrap().unlock().unwrap();
        require(&repo.worktree()).unwrap();
        assert!(!is_free(repo.worktree()));
        std::fs::File::open(repo.state_dir().join("worktree.lock")).unwrap().try_lock().unwrap();
    }
}
