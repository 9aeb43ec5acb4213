//! Sleeping until a file is unlocked.
//!
//! `flock` has no deadline, so a helper thread blocks in it and wakes the waiter. That works on
//! every system, hears a crash as soon as a release, and lines up with programs that only `flock`.

use std::collections::VecDeque;
use std::io::ErrorKind;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, Condvar, Mutex, PoisonError, Weak};
use std::task::Waker;
use std::time::Duration;

use super::per_process::{PerProcess, lock};
use crate::sys::{self, Blocker, FileId, Flock, Mode};

pub(super) const IDLE_THREAD_LIFE: Duration = Duration::from_millis(200);

static POOL: PerProcess<Pool> = PerProcess::new();

/// Why a file is watched.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Purpose {
    /// To hear that its author has released it or died.
    Listen,
    /// To get its lock in this mode.
    Win(Mode),
}

#[derive(Debug)]
pub(super) enum Outcome {
    Unlocked,
    Won(sys::File),
    /// The system cannot wait for this file.
    Failed,
}

/// Dropping it calls the helper back.
#[derive(Debug)]
pub(super) struct Watch {
    shared: Arc<Mutex<Shared>>,
    pub(super) file: FileId,
    purpose: Purpose,
}

#[derive(Debug)]
struct Shared {
    /// `None` once nobody is interested.
    waker: Option<Waker>,
    blocked: Option<Blocker>,
    outcome: Option<Outcome>,
}

struct Job {
    file: sys::File,
    purpose: Purpose,
    shared: Arc<Mutex<Shared>>,
}

#[derive(Default)]
struct Pool {
    state: Mutex<PoolState>,
    has_job: Condvar,
}

#[derive(Default)]
struct PoolState {
    jobs: VecDeque<Job>,
    threads: usize,
    idle: usize,
    /// Helpers that were called back, and may not have heard. The next to watch that file takes one over.
    recalled: Vec<(FileId, Purpose, Weak<Mutex<Shared>>)>,
}

impl PoolState {
    fn take_over(&mut self, file: FileId, purpose: Purpose, waker: &Waker) -> Option<Watch> {
        let mut suitable = self.recalled.extract_if(.., |it| (it.0, it.1) == (file, purpose));
        suitable.find_map(|(.., shared)| {
            let shared = shared.upgrade()?;
            let mut state = lock(&shared);
            state.blocked?;
            state.waker = Some(waker.clone());
            drop(state);
            Some(Watch { shared, file, purpose })
        })
    }
}

/// For the library's own threads, which other waiters depend on. A waker can panic once its executor is gone.
pub(super) fn wake(waker: Waker) {
    let _ = catch_unwind(AssertUnwindSafe(|| waker.wake()));
}

impl Watch {
    /// `None` if that would need more than `most_threads` helpers in this process.
    pub(super) fn start(
        file: sys::File,
        purpose: Purpose,
        waker: &Waker,
        most_threads: usize,
    ) -> Option<Self> {
        let pool = POOL.get();
        let (mut state, id) = (lock(&pool.state), file.metadata().id);
        if let Some(watch) = state.take_over(id, purpose, waker) {
            return Some(watch);
        }
        if state.idle <= state.jobs.len() {
            if state.threads >= most_threads {
                return None;
            }
            let helper =
                std::thread::Builder::new().name("lock-helper".into()).stack_size(256 << 10);
            helper.spawn(|| pool.run()).ok()?;
            (state.threads, state.idle) = (state.threads + 1, state.idle + 1);
        }
        let shared = Shared { waker: Some(waker.clone()), blocked: None, outcome: None };
        let watch = Self { shared: Arc::new(shared.into()), file: id, purpose };
        state.jobs.push_back(Job { file, purpose, shared: Arc::clone(&watch.shared) });
        drop(state);
        pool.has_job.notify_one();
        Some(watch)
    }

    /// `None` until the watch has ended. `waker` is woken then.
    pub(super) fn poll(&self, waker: &Waker) -> Option<Outcome> {
        let mut shared = lock(&self.shared);
        shared.waker.iter_mut().for_each(|known| known.clone_from(waker));
        shared.outcome.take()
    }
}

impl Drop for Watch {
    fn drop(&mut self) {
        let mut shared = lock(&self.shared);
        let _waker = shared.waker.take();
        if let Some(Outcome::Won(file)) = shared.outcome.take() {
            file.unlock();
        }
        // The helper takes this mutex before it can go on, and so before it can end.
        let Some(helper) = shared.blocked else { return };
        helper.interrupt();
        drop(shared);
        let recalled = &mut lock(&POOL.get().state).recalled;
        recalled.retain(|(.., shared)| shared.strong_count() > 0);
        recalled.push((self.file, self.purpose, Arc::downgrade(&self.shared)));
    }
}

impl Pool {
    fn run(&self) {
        let us = Blocker::this_thread();
        let mut state = lock(&self.state);
        loop {
            let woken =
                self.has_job.wait_timeout_while(state, IDLE_THREAD_LIFE, |it| it.jobs.is_empty());
            state = woken.unwrap_or_else(PoisonError::into_inner).0;
            state.idle -= 1;
            let Some(job) = state.jobs.pop_front() else {
                state.threads -= 1;
                return;
            };
            drop(state);
            job.run(us);
            state = lock(&self.state);
            state.idle += 1;
        }
    }
}

impl Job {
    fn run(self, us: Blocker) {
        let mode = if let Purpose::Win(mode) = self.purpose { mode } else { Mode::Shared };
        let mut shared = lock(&self.shared);
        let is_taken = loop {
            if shared.waker.is_none() {
                return;
            }
            shared.blocked = Some(us);
            drop(shared);
            let answer = self.file.lock(mode);
            shared = lock(&self.shared);
            shared.blocked = None;
            if !answer.as_ref().is_err_and(|cause| cause.kind() == ErrorKind::Interrupted) {
                break matches!(answer, Ok(Flock::Taken));
            }
        };
        let waker = shared.waker.take();
        if is_taken && waker.is_some() && self.purpose != Purpose::Listen {
            shared.outcome = Some(Outcome::Won(self.file));
        } else {
            // It is closed only after the wake-up, since the last close of a removed file is slow.
            self.file.unlock();
            shared.outcome = Some(if is_taken { Outcome::Unlocked } else { Outcome::Failed });
        }
        drop(shared);
        waker.into_iter().for_each(wake);
    }
}
