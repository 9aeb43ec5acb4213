//! Thread pools, borrowed proofs, and guards that leave their thread.

use std::fmt::Debug;
use std::panic::{RefUnwindSafe, UnwindSafe};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;

use mkit_locks::level::{Ref, Worktree};
use mkit_locks::{
    Breach, Detached, Error, LazyRepo, Repo, Scope, Serving, Token, Unlocked, lock_level,
};
use mkit_locks_ui_tests::scratch_repo;
use rayon::prelude::*;

use crate::{MAIN, assert_not_held, assert_refused, at_line, held_elsewhere, is_free, take};

#[lock_level(holds(Worktree))]
fn stage(locks: Token, repo: &Repo) -> Result<(), Error> {
    locks.require(&repo.worktree())
}

pub(crate) fn elsewhere<T: Send>(work: impl FnOnce() -> T + Send) -> T {
    thread::scope(|scope| scope.spawn(work).join().expect("no panic"))
}

/// Runs `jobs` jobs on one pool thread, each inside the one before, as work stealing can.
fn nest_jobs(jobs: usize, job: impl Fn(usize, &dyn Fn()) + Sync) {
    let (depth, deepest) = (AtomicUsize::new(0), AtomicUsize::new(0));
    let under_lock = || {
        deepest.fetch_max(depth.fetch_add(1, Ordering::Relaxed) + 1, Ordering::Relaxed);
        rayon::yield_now();
        depth.fetch_sub(1, Ordering::Relaxed);
    };
    let pool = rayon::ThreadPoolBuilder::new().num_threads(1).build().expect("a pool");
    let (job, under_lock) = (&job, &under_lock);
    pool.scope(|scope| (0..jobs).for_each(|index| scope.spawn(move |_| job(index, under_lock))));
    assert_eq!(deepest.into_inner(), jobs);
}

#[test]
fn stolen_jobs_each_lock_their_own_ref() {
    let (_root, repo) = scratch_repo();
    nest_jobs(16, |index, work| {
        let _held = take!(repo.reference(format!("refs/heads/{}", index * 7 % 16))).0.unwrap();
        work();
    });
}

#[test]
fn stolen_jobs_each_lock_their_own_repository() {
    let repos: Vec<_> = (0..8).map(|_| scratch_repo()).collect();
    nest_jobs(repos.len(), |index, work| {
        let repo = &repos[index].1;
        let _held = Unlocked::new().into_lock((repo.worktree(), repo.reference(MAIN))).unwrap();
        work();
    });
}

#[test]
fn parallel_jobs_run_parallel_work_under_their_locks() {
    let (_root, repo) = scratch_repo();
    let pool = rayon::ThreadPoolBuilder::new().num_threads(4).build().unwrap();
    let job = |index: usize| {
        let name = format!("refs/heads/{}", index * 37 % 200);
        let held = Unlocked::new().into_lock(repo.reference(&name))?;
        let (proof, lock) = (held.share(), repo.reference(&name));
        (0..32).into_par_iter().try_for_each(|_| proof.with(|locks| locks.require(&lock)))
    };
    pool.install(|| (0..200).into_par_iter().try_for_each(job)).unwrap();
}

#[test]
fn a_stolen_job_that_would_wait_is_told_about_the_pool() {
    let (_root, repo) = scratch_repo();
    let _busy = held_elsewhere(repo.reference("refs/a"));
    let _outer = take!(repo.reference("refs/b")).0.unwrap();
    let error = take!(repo.reference("refs/a")).0.unwrap_err();
    assert!(matches!(&error, Error::OrderViolation(violation) if violation.was_busy));
    assert!(error.to_string().contains("thread pool"), "{error}");
}

#[test]
fn a_worker_has_the_lenders_locks_only_inside_with() {
    let (_root, repo) = scratch_repo();
    let tree = take!(repo.worktree()).0.unwrap();
    let proof = tree.share();
    elsewhere(|| {
        proof.with(|mut locks| stage(locks.token(), &repo)).unwrap();
        assert_not_held(Unlocked::new().require(&repo.worktree()), "worktree.lock");
    });
}

#[test]
fn a_workers_own_root_is_checked_against_the_lender() {
    let (_root, repo) = scratch_repo();
    let (tree, line) = take!(repo.worktree());
    let proof = tree.as_ref().unwrap().share();
    let work = |_: Token<'_, (), _>| {
        assert_refused(
            take!(repo.registry()),
            Breach::Inverted,
            ("worktree.lock", line),
            "Registry",
        );
        drop(take!(repo.reference(MAIN)).0.unwrap());
    };
    elsewhere(|| proof.with(work));
}

#[test]
fn a_worker_does_not_see_what_the_lender_takes_later() {
    let (_root, repo) = scratch_repo();
    let tree = take!(repo.worktree()).0.unwrap();
    let proof = tree.share();
    let _later = take!(repo.reference(MAIN)).0.unwrap();
    assert_not_held(elsewhere(|| proof.with(|locks| locks.require(&repo.reference(MAIN)))), MAIN);
}

#[test]
fn a_worker_lends_in_turn() {
    let (_root, repo) = scratch_repo();
    let tree = take!(repo.worktree()).0.unwrap();
    let proof = tree.share();
    let outcome = elsewhere(|| {
        proof.with(|locks| {
            let proof = locks.share();
            elsewhere(|| proof.with(|mut locks| stage(locks.token(), &repo)))
        })
    });
    outcome.unwrap();
}

#[test]
fn a_panic_in_a_worker_ends_its_loan() {
    let (_root, repo) = scratch_repo();
    let tree = take!(repo.worktree()).0.unwrap();
    let proof = tree.share();
    elsewhere(|| {
        let fail = || proof.with(|_| std::panic::resume_unwind(Box::new(())));
        assert!(std::panic::catch_unwind::<_, ()>(fail).is_err());
        assert_not_held(Unlocked::new().require(&repo.worktree()), "worktree.lock");
    });
}

#[test]
fn a_job_keeps_its_locks_from_thread_to_thread_in_its_scope() {
    let ((_root, repo), job) = (scratch_repo(), Scope::new());
    let (_held, line) = job.enter(|| take!(repo.reference(MAIN)));
    assert_not_held(Unlocked::new().require(&repo.reference(MAIN)), MAIN);
    let go_back =
        || assert_refused(take!(repo.worktree()), Breach::Inverted, (MAIN, line), "Worktree");
    elsewhere(|| job.enter(go_back));
}

#[test]
fn a_detached_guard_leaves_its_ledger_and_its_thread() {
    let (_root, repo) = scratch_repo();
    let mut locks = Unlocked::new();
    let branch = locks.lock(repo.reference(MAIN)).unwrap().detach();
    assert_not_held(locks.require(&repo.reference(MAIN)), MAIN);
    drop(locks.lock(repo.worktree()).unwrap());
    assert!(branch.covers(&repo.reference(MAIN)) && !is_free(repo.reference(MAIN)));
    elsewhere(move || drop(branch));
    assert!(is_free(repo.reference(MAIN)));
}

#[tokio::test]
async fn a_guard_leaves_spawn_blocking_and_still_gives_proofs() {
    let (_root, repo) = scratch_repo();
    let lock = repo.reference(MAIN);
    let take = move || at_line!(Unlocked::new().into_lock(lock).unwrap().detach());
    let (branch, line) = tokio::task::spawn_blocking(take).await.unwrap();
    assert_not_held(branch.share(&repo.worktree()), "worktree.lock");
    branch.share(&repo.reference(MAIN)).unwrap().with(|locks: Token<'_, (), Ref>| {
        locks.require(&repo.reference(MAIN)).unwrap();
        assert_refused(take!(repo.worktree()), Breach::Inverted, (MAIN, line), "Worktree");
    });
}

#[test]
fn what_lives_in_a_struct_can_cross_threads_and_panics() {
    fn suits<T: Send + Sync + UnwindSafe + RefUnwindSafe + Debug + 'static>() {}
    suits::<(Detached, Serving, Repo, LazyRepo, mkit_locks::Lock<Ref>)>();
    let (_root, repo) = scratch_repo();
    let lazy = LazyRepo::new(repo.common_dir(), repo.state_dir());
    assert!(std::panic::catch_unwind(|| lazy.get().is_ok()).unwrap());
}

#[test]
fn a_proof_is_not_changed_by_a_later_one_and_outlasts_an_empty_scope() {
    let ((_root, repo), job) = (scratch_repo(), Scope::new());
    let _tree = take!(repo.worktree()).0.unwrap();
    let _branch = job.enter(|| take!(repo.reference(MAIN)));
    let locks = Unlocked::new();
    let proofs = [job.enter(|| locks.share()), Scope::new().enter(|| locks.share())];
    elsewhere(|| {
        let _other = take!(repo.registry()).0.unwrap();
        job.enter(|| _ = Unlocked::new().share());
    });
    for proof in proofs {
        elsewhere(|| proof.with(|locks| locks.require(&repo.worktree()))).unwrap();
    }
}
