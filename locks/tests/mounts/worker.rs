//! A process, in the guest or on the host, that uses the library as it is told to.

use std::fs;
use std::path::Path;
use std::time::Duration;

use mkit_locks::{Error, Folder, LockOrder, Repo, Unlocked};
use rustix::process::Signal;

use crate::host::HostProcess;
use crate::share::{FUTILE, PATIENT, Share};
use crate::support::{Held, Kind, LONG, Launch, Process, hear, say};

pub(crate) const LOCK: Kind = Kind::Worktree;
const DONE: &str = "done";
/// Keeps a long job in a slow guest from being taken for a hang.
const STILL_WORKING: &str = "still working";
/// The guest has one CPU, so a second holder can run only while the first sleeps.
const OVERLAP: Duration = Duration::from_millis(3);

/// mkit's own levels have no readers, so this one gives them to the file of [`LOCK`].
#[derive(LockOrder)]
enum Reading {
    #[level(file = "worktree.lock", shared)]
    Tree,
}

/// What a test does to a process, on whichever machine it runs.
pub(crate) trait Steer {
    fn pid(&self) -> u32;
    fn tell(&self, line: &str);
    fn next_line(&self) -> String;
    fn line_if_any(&self) -> Option<String>;
    fn signal(&self, signal: Signal);
}

impl Steer for Process {
    fn pid(&self) -> u32 {
        self.pid()
    }

    fn tell(&self, line: &str) {
        self.tell(line);
    }

    fn next_line(&self) -> String {
        self.next_line()
    }

    fn line_if_any(&self) -> Option<String> {
        self.line_if_any()
    }

    fn signal(&self, signal: Signal) {
        self.signal(signal);
    }
}

/// Dropping it kills it.
pub(crate) struct Worker {
    pub(crate) process: Box<dyn Steer>,
}

impl Worker {
    pub(crate) fn start(launch: &Launch) -> Self {
        Self::once_ready(Box::new(launch.start(obey)))
    }

    pub(crate) fn start_on_host(repository: &Path) -> Self {
        Self::once_ready(Box::new(HostProcess::start(repository)))
    }

    fn once_ready(process: Box<dyn Steer>) -> Self {
        let worker = Self { process };
        worker.answer().unwrap();
        worker
    }

    /// Starts [`take`](Self::take). [`answer`](Self::answer) ends it.
    pub(crate) fn ask(&self, timeout: Duration) {
        self.process.tell(&format!("take {}", timeout.as_millis()));
    }

    /// The error is the message that the worker got.
    pub(crate) fn answer(&self) -> Result<(), String> {
        let mut lines = std::iter::repeat_with(|| self.process.next_line());
        let line = lines.find(|line| line != STILL_WORKING).unwrap();
        if line == DONE { Ok(()) } else { Err(line) }
    }

    pub(crate) fn take(&self, timeout: Duration) -> Result<(), String> {
        self.ask(timeout);
        self.answer()
    }

    /// Asks for a lock that is held. [`answer`](Self::answer) ends the wait.
    #[track_caller]
    pub(crate) fn start_waiting(&self) {
        self.ask(PATIENT);
        std::thread::sleep(FUTILE);
        assert_eq!(self.process.line_if_any(), None, "it should still be waiting");
    }

    /// Starts [`read`](Self::read). [`answer`](Self::answer) ends it.
    pub(crate) fn ask_to_read(&self, timeout: Duration) {
        self.process.tell(&format!("read {}", timeout.as_millis()));
    }

    /// Takes the lock as a reader.
    pub(crate) fn read(&self, timeout: Duration) -> Result<(), String> {
        self.ask_to_read(timeout);
        self.answer()
    }

    /// Starts to take turns as a reader. The number must not change during one.
    pub(crate) fn watch_number(&self, share: &Share, turns: usize) {
        self.process.tell(&format!("watch {turns} {}", share.root().display()));
    }

    /// Takes and releases until it is killed.
    pub(crate) fn churn(&self) {
        self.process.tell("churn");
    }

    /// Releases all that it holds, and stops serving.
    #[track_caller]
    pub(crate) fn release(&self) {
        assert_eq!(self.call("release"), DONE);
    }

    /// Starts to serve, and says whether it swept, which only a first server may.
    #[track_caller]
    pub(crate) fn serve(&self) -> bool {
        self.yes_or_no("serve")
    }

    #[track_caller]
    pub(crate) fn sees_a_server(&self) -> bool {
        self.yes_or_no("is-served")
    }

    /// The rows of `status`, on one line.
    pub(crate) fn status(&self) -> String {
        self.call("status")
    }

    /// Sends `SIGKILL`, and returns once the process is gone.
    pub(crate) fn kill(self) {
        drop(self);
    }

    #[track_caller]
    fn yes_or_no(&self, question: &str) -> bool {
        let answer = self.call(question);
        answer.parse().expect(&answer)
    }

    fn call(&self, order: &str) -> String {
        self.process.tell(order);
        self.process.next_line()
    }
}

/// Has all of `workers` add to one number at once, under the lock.
#[track_caller]
pub(crate) fn assert_counter_stays_exact(share: &Share, workers: &[Worker], increments: usize) {
    let number = share.root().join("number");
    let expected = read_number(&number) + increments * workers.len();
    for worker in workers {
        worker.process.tell(&format!("count {increments} {}", share.root().display()));
    }
    let outcomes: Vec<_> = workers.iter().map(Worker::answer).collect();
    assert!(outcomes.iter().all(Result::is_ok), "{outcomes:?}");
    assert_eq!(read_number(&number), expected);
}

/// The worker's own side.
pub(crate) fn obey(root: &Path) {
    mkit_locks::set_observer(|_| {});
    let repo = Repo::open(root).unwrap();
    let mut held: Vec<Held> = Vec::new();
    say(DONE);
    while let Some(order) = hear() {
        let answer = carry_out(&order, root, &repo, &mut held);
        say(answer.unwrap_or_else(|error| error.to_string()).replace('\n', " "));
    }
}

fn carry_out(order: &str, root: &Path, repo: &Repo, held: &mut Vec<Held>) -> Result<String, Error> {
    let duration = |millis: &str| Duration::from_millis(millis.parse().unwrap());
    // By the way that caches nothing, so that a lost update is the lock's fault.
    // The host has no such path, and needs none.
    let number = |uncached: &str| {
        Some(Path::new(uncached)).filter(|path| path.exists()).unwrap_or(root).join("number")
    };
    let read = |timeout: Duration| {
        let lock = Tree::at(&Folder::open(repo.common_dir())?).shared().timeout(timeout);
        Unlocked::new().into_lock(lock)
    };
    match order.split(' ').collect::<Vec<_>>()[..] {
        ["take", millis] => held.push(LOCK.take(repo, duration(millis))?),
        ["read", millis] => held.push(Box::new(read(duration(millis))?)),
        ["release"] => held.clear(),
        ["churn"] => loop {
            drop(LOCK.take(repo, LONG)?);
        },
        ["serve"] => {
            let mut swept = false;
            held.push(Box::new(repo.serve(|| swept = true)?));
            return Ok(swept.to_string());
        }
        ["is-served"] => return Ok(repo.is_served().to_string()),
        ["status"] => {
            let rows: Vec<_> = repo.status()?.iter().map(ToString::to_string).collect();
            return Ok(rows.join("; "));
        }
        ["count", increments, uncached] => {
            for _ in 0..increments.parse().unwrap() {
                let _held = LOCK.take(repo, LONG)?;
                add_one(&number(uncached));
                say(STILL_WORKING);
            }
        }
        ["watch", turns, uncached] => {
            for _ in 0..turns.parse().unwrap() {
                let _held = read(LONG)?;
                let before = read_number(&number(uncached));
                std::thread::sleep(OVERLAP);
                assert_eq!(read_number(&number(uncached)), before, "it changed under a reader");
                say(STILL_WORKING);
            }
        }
        _ => panic!("unknown order `{order}`"),
    }
    Ok(DONE.into())
}

fn read_number(number: &Path) -> usize {
    fs::read_to_string(number).unwrap().parse().unwrap()
}

fn add_one(number: &Path) {
    let before = read_number(number);
    std::thread::sleep(OVERLAP);
    fs::write(number, (before + 1).to_string()).unwrap();
}
