//! Runs the random programs that compile. Its text is compiled together with theirs.
//!
//! A list of levels is their names, in the model's order, with spaces between.

use std::pin::Pin;
use std::sync::Mutex;
use std::task::{Context, Poll, Waker};
use std::thread;
use std::time::Duration;

use mkit_locks::{Detached, Error, Level, Lock, Repo, Token, Unlocked};

pub(crate) type Task<'a> = Pin<Box<dyn Future<Output = Result<(), Error>> + Send + 'a>>;

/// A program's seed, its start, and how many times it stops at an `.await`.
pub(crate) type Runnable = (u64, fn(&Probe) -> Task<'_>, usize);

/// What a program reports to.
pub(crate) struct Probe {
    pub(crate) repo: Repo,
    stop: Mutex<Option<Stop>>,
}

/// An `.await` that is pending until this is dropped.
struct Stop {
    locked: &'static str,
    _obstacle: Option<Detached>,
}

/// The levels of whose lock `$test` is true.
macro_rules! levels {
    ($repo:expr, |$lock:ident| $test:expr) => {
        levels!($lock, $test; Registry $repo.registry(), Worktree $repo.worktree(),
            History $repo.history("main"), Ref $repo.reference("refs/heads/main"),
            GitRemote $repo.git_remote("origin"), GitImportKey $repo.git_import_key(),
            TransportRefs $repo.transport_refs())
    };
    ($lock:ident, $test:expr; $($level:ident $named:expr),+) => {
        [$({ let $lock = $named; $test.then_some(stringify!($level)) }),+]
            .into_iter().flatten().collect::<Vec<_>>().join(" ")
    };
}

impl Probe {
    /// Checks that `require` passes for exactly these levels.
    pub(crate) fn sees<A, H>(&self, token: &Token<'_, A, H>, held: &str) {
        assert_eq!(levels!(self.repo, |lock| token.require(&lock).is_ok()), held);
    }

    /// Takes `lock` as someone else would, so that the program's next request stops there.
    pub(crate) fn obstruct<L: Level>(&self, lock: Lock<L>, locked: &'static str) {
        let held = elsewhere(|| Unlocked::new().into_lock(lock).expect("a free lock").detach());
        *self.stop() = Some(Stop { locked, _obstacle: Some(held) });
    }

    /// Stops at an `.await` that is not a request.
    pub(crate) async fn pause(&self, locked: &'static str) {
        *self.stop() = Some(Stop { locked, _obstacle: None });
        std::future::poll_fn(|_| self.stop().as_ref().map_or(Poll::Ready(()), |_| Poll::Pending))
            .await;
    }

    fn stop(&self) -> std::sync::MutexGuard<'_, Option<Stop>> {
        self.stop.lock().expect("no panic")
    }

    /// The levels whose files are really locked.
    fn locked(&self) -> String {
        levels!(self.repo, |lock| match Unlocked::new().into_lock(lock.try_once()) {
            Ok(_) => false,
            Err(Error::Busy(_)) => true,
            Err(other) => panic!("{other}"),
        })
    }

    /// Polls `task`, each time on a new thread, and drops it at stop number `last`. Counts its stops.
    fn drive(&self, mut task: Task<'_>, last: usize) -> usize {
        let mut stops = 0;
        loop {
            let outcome = elsewhere(|| {
                let outcome = task.as_mut().poll(&mut Context::from_waker(Waker::noop()));
                self.sees(&Unlocked::new(), "");
                outcome
            });
            if let Poll::Ready(outcome) = outcome {
                outcome.expect("no false alarm");
                return stops;
            }
            let Some(stop) = self.stop().take() else {
                thread::sleep(Duration::from_millis(1));
                continue;
            };
            stops += 1;
            if stops == last {
                assert_eq!(self.locked(), stop.locked, "at stop {stops}");
                drop(task);
                return stops;
            }
        }
    }
}

pub(crate) fn elsewhere<T: Send>(work: impl FnOnce() -> T + Send) -> T {
    thread::scope(|scope| scope.spawn(work).join().expect("no panic"))
}

/// Cancels each program at each of its stops, and then runs it to its end.
pub(crate) fn run(programs: &[Runnable]) {
    std::fs::create_dir(".mkit").expect("a new .mkit");
    let probe = Probe { repo: Repo::open(".").expect("a repository"), stop: Mutex::new(None) };
    for &(seed, start, stops) in programs {
        println!("{seed}");
        for last in 1..=stops + 1 {
            assert_eq!(probe.drive(start(&probe), last), last.min(stops));
            let left = probe.repo.status().expect("a status");
            assert!(left.is_empty(), "after stop {last}: {left:?}");
            assert_eq!(probe.locked(), "", "after stop {last}");
        }
    }
}
