//! Locks of any name that can have readers, and a child that takes them when it is told to.

use std::path::{Path, PathBuf};
use std::time::Duration;

use mkit_locks::{Error, Folder, Lock, LockOrder, Mode, Unlocked};

use super::{Held, Launch, Process, eventually, hear, say, tickets_of};

// Two orders over the same files. Nothing ranks them, so a holder may wait for any of the files.
#[derive(LockOrder)]
pub(crate) enum Outer {
    #[level(file = "<name>.lock", shared)]
    First,
}

#[derive(LockOrder)]
pub(crate) enum Inner {
    #[level(file = "<name>.lock", shared)]
    Second,
}

/// The lock `NAME.lock` in a repository's `.mkit`.
#[derive(Debug, Clone)]
pub(crate) struct Item {
    pub(crate) sentinel: PathBuf,
}

impl Item {
    pub(crate) fn new(root: &Path, name: impl std::fmt::Display) -> Self {
        Self { sentinel: root.join(format!(".mkit/{name}.lock")) }
    }

    pub(crate) fn folder(&self) -> Folder {
        Folder::open(self.sentinel.parent().unwrap()).unwrap()
    }

    fn name(&self) -> &str {
        self.sentinel.file_stem().unwrap().to_str().unwrap()
    }

    /// For a holder that has nothing yet.
    pub(crate) fn first(&self) -> Lock<First> {
        First::at(&self.folder(), self.name())
    }

    /// For a holder that has a [`first`](Self::first) one.
    pub(crate) fn second(&self) -> Lock<Second> {
        Second::at(&self.folder(), self.name())
    }

    pub(crate) fn take(&self, mode: Mode, timeout: Duration) -> Result<Held, Error> {
        let lock = self.first().timeout(timeout);
        Ok(match mode {
            Mode::Exclusive => Box::new(Unlocked::new().into_lock(lock)?),
            Mode::Shared => Box::new(Unlocked::new().into_lock(lock.shared())?),
        })
    }

    fn take_second(&self, mode: Mode, timeout: Duration) -> Result<Held, Error> {
        let lock = self.second().timeout(timeout);
        Ok(match mode {
            Mode::Exclusive => Box::new(Unlocked::new().into_lock(lock)?),
            Mode::Shared => Box::new(Unlocked::new().into_lock(lock.shared())?),
        })
    }

    #[track_caller]
    pub(crate) fn await_waiters(&self, count: usize) {
        await_waiters(&self.sentinel, count);
    }
}

/// Waits until the lock has that many tickets, each written.
#[track_caller]
pub(crate) fn await_waiters(sentinel: &Path, count: usize) {
    let is_written = |ticket: &PathBuf| ticket.metadata().is_ok_and(|found| found.len() > 0);
    eventually(&format!("{count} wait for {}", sentinel.display()), || {
        tickets_of(sentinel).into_iter().filter(is_written).count() == count
    });
}

/// As a [`Locker`](super::Locker), for [`Item`]s. It releases everything once it is dismissed.
#[derive(Debug)]
pub(crate) struct Client {
    pub(crate) process: Process,
}

impl Launch {
    pub(crate) fn client(&self) -> Client {
        Client { process: self.start(obey) }
    }
}

impl Client {
    /// A new process that holds `item`.
    #[track_caller]
    pub(crate) fn holding(item: &Item, mode: Mode) -> Self {
        let client = Self::asking(item, mode, super::LONG);
        client.answer().unwrap();
        client
    }

    /// A new process that has been asked for `item`.
    pub(crate) fn asking(item: &Item, mode: Mode, timeout: Duration) -> Self {
        let client = Launch::at(&item.sentinel).client();
        client.ask(item, mode, timeout);
        client
    }

    pub(crate) fn ask(&self, item: &Item, mode: Mode, timeout: Duration) {
        self.process.tell(&format!("{mode:?} {} {}", timeout.as_millis(), item.sentinel.display()));
    }

    /// The error is the message that the child got.
    #[track_caller]
    pub(crate) fn answer(&self) -> Result<(), String> {
        let line = self.process.next_line();
        if line == "held" { Ok(()) } else { Err(line) }
    }

    #[track_caller]
    pub(crate) fn take(&self, item: &Item, mode: Mode, timeout: Duration) -> Result<(), String> {
        self.ask(item, mode, timeout);
        self.answer()
    }

    #[track_caller]
    pub(crate) fn release(&self) {
        self.process.tell("release");
        assert_eq!(self.process.next_line(), "released");
    }
}

fn obey(_root: &Path) {
    mkit_locks::set_observer(|_| {});
    let mut held: Vec<Held> = Vec::new();
    while let Some(line) = hear() {
        let [mode, millis, sentinel] = line.splitn(3, ' ').collect::<Vec<_>>()[..] else {
            held.clear();
            say("released");
            continue;
        };
        let mode = if mode == "Shared" { Mode::Shared } else { Mode::Exclusive };
        let timeout = millis.parse().map_or(Duration::MAX, Duration::from_millis);
        let take = if held.is_empty() { Item::take } else { Item::take_second };
        match take(&Item { sentinel: sentinel.into() }, mode, timeout) {
            Ok(guard) => {
                held.push(guard);
                say("held");
            }
            Err(error) => say(error),
        }
    }
}
