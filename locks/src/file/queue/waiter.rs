//! One thread or task in a lock's queue: its ticket, whom it watches, and how long it sleeps.

use std::io;
use std::sync::Arc;
use std::task::Waker;
use std::time::{Duration, Instant, SystemTime};

use super::deadlock::{Deadlock, Detector};
use super::gate::{Allowance, Pass};
use super::position::{Position, Tickets};
use super::ticket::{self, LONGEST_PROMISE, Queue, SILENCE, Ticket};
use super::watch::{Outcome, Purpose, Watch};
use crate::file::claim::author::{Prepared, Requester};
use crate::file::claim::disk::{Disk, Obstacle};
use crate::file::claim::files::Files;
use crate::file::claim::judge::{Judge, Verdict};
use crate::file::claim::record::{Kind, Nonce};
use crate::file::claim::witness::nanoseconds;
use crate::file::lock_file::LockFile;
use crate::file::part::{Part, Role, TicketName};
use crate::sys::{self, Mode};

/// How often a waiter touches its ticket, checks the one ahead and asks whether it is cancelled.
pub(in crate::file) const TICK: Duration = Duration::from_millis(50);
/// With nothing to watch, a waiter sleeps for an eighth of the time since the queue last moved.
const SHORTEST_POLL: Duration = Duration::from_micros(500);
const LONGEST_POLL: Duration = Duration::from_millis(25);
/// Tasks that look for themselves get this long for each lock, which bounds what they cost together.
const LOOK_PER_LOCK: Duration = Duration::from_micros(200);
/// A waiter sleeps a tick longer for each so many ahead of it, so that a long queue costs little more than a short one.
const WAITERS_PER_TICK: usize = 32;
const MOST_SLACK: Duration = Duration::from_secs(20);
/// A waiting thread has one helper at most, so this limit matters only for those that cannot be called back.
const MOST_HELPERS_FOR_THREADS: usize = 4096;
const MOST_HELPERS_FOR_TASKS: usize = 6;

#[derive(Debug)]
pub(in crate::file) struct Waiter {
    files: Files,
    name: TicketName,
    position: Position,
    ticket: Option<Ticket>,
    /// When to make a ticket, if we have none.
    ticket_due: Instant,
    watch: Option<Watch>,
    can_watch: bool,
    is_behind_stranger: bool,
    /// There was something to watch, and every helper was busy.
    lacks_helper: bool,
    won_sentinel: Option<sys::File>,
    waker: Waker,
    /// Only tasks have one.
    pass: Option<Pass>,
    allowance: Allowance,
    last_progress: Instant,
    last_judged: Instant,
    wake_by: Instant,
    slack: Duration,
    /// How much longer than a tick it sleeps while it watches another waiter.
    absence: Duration,
    detector: Detector,
    pid: u32,
}

impl Waiter {
    /// Draws a number. `task` is the waker of a task, and `None` for a thread.
    pub(in crate::file) fn join(
        files: Files,
        mode: Mode,
        is_holding: bool,
        task: Option<&Waker>,
    ) -> io::Result<Self> {
        let now = u64::try_from(nanoseconds(SystemTime::now())).unwrap_or(0);
        // Clocks differ between machines, and can be set back.
        let ahead = ticket::list(&files);
        // A damaged ticket's number could leave none to draw after it.
        let counts = |it: &&TicketName| it.number < now || Queue::of(&files).is_fresh(**it);
        let after_last = ahead.iter().rfind(counts).map_or(0, |it| it.number.saturating_add(1));
        // One that holds locks has news of deadlocks to pass on.
        let extra_ticks = if is_holding { 0 } else { ahead.len() / WAITERS_PER_TICK };
        let absence = (TICK * extra_ticks.try_into().unwrap_or(u32::MAX)).min(LONGEST_PROMISE);
        let name =
            TicketName { number: now.max(after_last), nonce: Nonce::fresh()?, mode, is_holding };
        Ok(Self {
            pass: task.map(|waker| Pass::enter(files.path_of(Part::Sentinel), name, waker)),
            files,
            name,
            position: Position::Unknown,
            ticket: None,
            ticket_due: Instant::now(),
            watch: None,
            can_watch: true,
            is_behind_stranger: false,
            lacks_helper: false,
            won_sentinel: None,
            waker: Waker::noop().clone(),
            allowance: Allowance::Everything,
            last_progress: Instant::now(),
            last_judged: Instant::now(),
            wake_by: Instant::now(),
            slack: Duration::ZERO,
            absence,
            detector: Detector::new(),
            pid: std::process::id(),
        })
    }

    pub(in crate::file) fn is_in(&self, files: &Files) -> bool {
        Arc::ptr_eq(&self.files.open, &files.open)
    }

    /// Our ticket, if it can become the claim in `files`.
    pub(in crate::file) fn prepared(&self, files: &Files) -> Option<(Nonce, Prepared<'_>)> {
        let ticket = self.ticket.as_ref().filter(|_| self.is_in(files))?;
        let (file, age) = (ticket.file.as_ref()?, ticket.created.elapsed());
        Some((self.name.nonce, Prepared::Ticket(Part::Ticket(self.name), file, age)))
    }

    /// Called at each wake-up. If it is not our turn, it has seen to the next one.
    pub(in crate::file) fn is_turn(&mut self, requester: &Requester, waker: &Waker) -> bool {
        self.waker.clone_from(waker);
        // On an overloaded machine every ticket is late. If each waiter then looked past all the
        // others, that work alone would keep the machine overloaded.
        self.slack = (self.wake_by.elapsed() * 4).max(self.slack.mul_f32(0.8)).min(MOST_SLACK);
        let before = self.allowance;
        self.allowance = self.pass.as_mut().map_or(before, |pass| pass.allowance(waker));
        if self.allowance == Allowance::Nothing {
            return false;
        }
        // Only a listing gives the file to watch.
        let must_list = std::mem::take(&mut self.lacks_helper) || self.allowance != before;
        let outcome = self.watch.as_ref().and_then(|watch| watch.poll(waker));
        let has_left = matches!(outcome, Some(Outcome::Unlocked | Outcome::Won(_)));
        if let Some(outcome) = outcome {
            (self.watch, self.can_watch, self.last_progress) = (None, has_left, Instant::now());
            if let Outcome::Won(sentinel) = outcome {
                self.won_sentinel = Some(sentinel);
                return true;
            }
        }
        if !has_left || self.name.mode == Mode::Shared {
            self.keep_ticket(requester);
        }
        self.update_position(has_left, must_list);
        match self.position {
            Position::LikelyFirst => true,
            Position::First => has_left || !self.watch_holder(),
            Position::Behind(_) | Position::Unknown => false,
        }
    }

    /// The sentinel that a helper has locked for us.
    pub(in crate::file) fn take_won_sentinel(&mut self) -> Option<sys::File> {
        self.won_sentinel.take()
    }

    /// Sees to the next wake-up, after a try that failed.
    pub(in crate::file) fn note_failure(&mut self, obstacle: Obstacle, requester: &Requester) {
        // The ticket may have become a claim, which was then withdrawn.
        let is_gone = |ticket: &mut Ticket| !ticket.touch(&self.files, self.name);
        if obstacle != Obstacle::Sentinel && self.ticket.as_mut().is_some_and(is_gone) {
            self.drop_ticket();
            self.ticket_due = Instant::now();
        }
        self.keep_ticket(requester);
        self.update_position(false, false);
        self.is_behind_stranger = self.position == Position::First
            && !self.watch_holder()
            && obstacle == Obstacle::Sentinel;
        if self.is_behind_stranger {
            self.watch_sentinel();
        }
    }

    fn keep_ticket(&mut self, requester: &Requester) {
        let is_due = |ticket: &&mut Ticket| ticket.since_touched() > TICK / 2;
        if self.ticket.as_mut().filter(is_due).is_some_and(|it| !it.touch(&self.files, self.name)) {
            self.drop_ticket();
            self.ticket_due = Instant::now() + SILENCE;
        }
        let may_have_one = matches!(self.allowance, Allowance::Everything | Allowance::Ticket);
        if may_have_one && self.ticket.is_none() && self.ticket_due <= Instant::now() {
            // Without a sentinel, someone is removing the folder, and a new file would stop them.
            if self.files.open.dir.metadata(&self.files.relative(Part::Sentinel)).is_ok() {
                self.ticket = Ticket::create(&self.files, self.name, requester);
                self.detector.forget_report();
            }
            self.ticket_due = Instant::now() + SILENCE;
        }
    }

    fn drop_ticket(&mut self) {
        if let Some(ticket) = self.ticket.take() {
            ticket.give_up(&self.files, self.name);
        }
    }

    fn update_position(&mut self, has_left: bool, must_list: bool) {
        let queue = Queue { files: &self.files, slack: self.slack };
        let before = self.position;
        if must_list && before != Position::First {
            self.position = Position::Unknown;
        }
        if let Some(witness) = self.position.update(self.name, has_left, &queue) {
            self.start_watch(witness, Purpose::Listen);
        } else if self.position != before && self.position != Position::First {
            self.watch = None;
        }
        if self.position != before {
            self.last_progress = Instant::now();
        }
    }

    /// Whether a claim certainly stands in our way. An attempt would then only keep the sentinel
    /// from others, for as long as we might be stopped.
    fn watch_holder(&mut self) -> bool {
        let (judge, is_reader) = (Judge::onlooker(&self.files), self.name.mode == Mode::Shared);
        let extras =
            || if is_reader { Vec::new() } else { self.files.extras().unwrap_or_default() };
        let readers = std::iter::once_with(extras).flatten().filter(|it| it.role == Role::Reader);
        let in_the_way =
            std::iter::once(Part::Claim).chain(readers.map(Part::Extra)).find_map(|part| {
                let found = judge.judge(part).ok()??;
                let is_there = matches!(found.verdict, Verdict::Live | Verdict::Unknown);
                // One that is not yet written may be a reader's.
                let is_writers =
                    found.record.mode == Mode::Exclusive && found.record.kind != Kind::Incomplete;
                (is_there && (is_writers || !is_reader)).then_some(found)
            });
        let Some(found) = in_the_way else { return false };
        match (found.verdict, found.witness) {
            (Verdict::Live, Some(witness)) => self.start_watch(witness, Purpose::Listen),
            (Verdict::Live, None) if found.record.kind == Kind::Remote => self.watch_sentinel(),
            _ => self.watch = None,
        }
        true
    }

    /// For a holder that has no witness here, such as released mkit.
    fn watch_sentinel(&mut self) {
        if let Ok(Some(sentinel)) = self.files.open(Part::Sentinel) {
            self.start_watch(sentinel, Purpose::Win(self.name.mode));
        }
    }

    fn start_watch(&mut self, file: sys::File, purpose: Purpose) {
        if self.watch.as_ref().is_some_and(|watch| watch.file == file.metadata().id) {
            return;
        }
        let most =
            if self.pass.is_some() { MOST_HELPERS_FOR_TASKS } else { MOST_HELPERS_FOR_THREADS };
        let may_watch = self.can_watch && self.allowance == Allowance::Everything;
        self.watch = may_watch.then(|| Watch::start(file, purpose, &self.waker, most)).flatten();
        self.lacks_helper = may_watch && self.watch.is_none();
    }

    /// `held` lists the locks that this waiter cannot release meanwhile.
    pub(in crate::file) fn find_deadlock(
        &mut self,
        held: &dyn Fn() -> Vec<(Arc<LockFile>, Mode)>,
    ) -> Option<Deadlock> {
        let ticket = self.ticket.as_ref().filter(|_| self.name.is_holding)?;
        self.detector.look(&self.files, self.name, ticket, held)
    }

    /// The waiters ahead may be on another machine or mount. They could then wait for ever for
    /// a holder that only we can tell is dead, and we for ever behind them.
    pub(in crate::file) fn is_due_to_judge_for_others(&mut self) -> bool {
        let is_due = matches!(self.position, Position::Behind(_))
            && self.allowance == Allowance::Everything
            && self.last_progress.max(self.last_judged).elapsed() > SILENCE;
        if is_due {
            self.last_judged = Instant::now();
        }
        is_due
    }

    /// Whether the last try met, on a local disk, a holder that has no claim.
    pub(in crate::file) fn is_behind_stranger(&self) -> bool {
        self.is_behind_stranger && self.files.is_local()
    }

    pub(in crate::file) fn must_spare_descriptors(&self) -> bool {
        self.allowance != Allowance::Everything
    }

    /// How long to sleep, unless woken.
    pub(in crate::file) fn nap(&mut self) -> Duration {
        let nap = match self.allowance {
            Allowance::Nothing => Duration::from_mins(1),
            Allowance::Looks(locks) => {
                TICK.max(LOOK_PER_LOCK * locks.try_into().unwrap_or(u32::MAX))
            }
            Allowance::Ticket => TICK,
            Allowance::Everything if self.watch.is_some() => {
                let ticket = self.ticket.as_ref().filter(|_| self.position != Position::First);
                TICK + ticket.map_or(Duration::ZERO, |ticket| ticket.promise(self.absence))
            }
            Allowance::Everything => {
                (self.last_progress.elapsed() / 8).clamp(SHORTEST_POLL, LONGEST_POLL)
            }
        };
        self.wake_by = Instant::now() + nap;
        nap
    }
}

impl Drop for Waiter {
    fn drop(&mut self) {
        // The ticket of a forked child's copy is still its parent's.
        if std::process::id() == self.pid {
            self.drop_ticket();
        } else {
            std::mem::forget(self.watch.take());
        }
    }
}
