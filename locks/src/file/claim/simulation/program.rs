//! What each job does, and the graph of its calls, grown as the search needs it.

use std::cell::OnceCell;
use std::collections::HashMap;
use std::io;
use std::sync::Arc;

use super::call::{Answer, Call, Id, Name, Text, Who};
use super::replay::{File, Folder, Memory, Replay, Signer};
use super::rule::Rule;
use super::scenario::{Actor, Entry, Job, Scenario, Temp};
use crate::file::claim::attempt::{attempt, release};
use crate::file::claim::disk::{Author, Disk, Obstacle, Stop};
use crate::file::claim::judge::{Judge, read};
use crate::file::claim::record::Kind;
use crate::file::claim::removal::clear;
use crate::file::part::Part;
use crate::sys::{Flock, Mode};

const BARE_HOLD: Call = Call::Hold { claim: None, file: None, has_extras: false };

fn run(disk: &Folder<'_>) -> Option<()> {
    match disk.replay.actor().job {
        Job::Take(mode) => take(disk, mode),
        Job::Clear => {
            let sentinel = open_sentinel(disk)?;
            rest(disk, clear_once(disk, &sentinel).err().as_ref())
        }
        Job::Look => {
            let found = Judge::onlooker(disk).judge(Part::Claim).ok()??;
            let nonce = found.record.nonce.filter(|_| found.record.kind != Kind::Incomplete);
            let (author, has_witness) = (nonce.map(|it| Id::from(it).who), found.witness.is_some());
            disk.replay
                .ask(Call::Report { verdict: found.verdict, author, has_witness })
                .ok()
                .map(drop)
        }
        Job::Mkit => {
            let sentinel = open_sentinel(disk)?;
            let flock = disk.try_lock(&sentinel, Mode::Exclusive).ok()?;
            (flock == Flock::Taken).then(|| drop(disk.replay.ask(BARE_HOLD)))
        }
        Job::Version1 => take_as_version_1(disk).ok(),
    }
}

fn open_sentinel<'a>(disk: &Folder<'a>) -> Option<File<'a>> {
    let sentinel = disk.open(Part::Sentinel).ok()??;
    disk.replay.remember(|memory| memory.sentinel = sentinel.opened());
    Some(sentinel)
}

/// As in the real caller, a prepared record gives its nonce to every attempt.
fn next_signer<'a>(
    replay: &'a Replay<'a>,
    mode: Mode,
    prepared: Option<Arc<File<'a>>>,
) -> Signer<'a> {
    replay.remember(|memory| memory.attempts += 1);
    let attempt = if prepared.is_some() { 0 } else { replay.memory().attempts - 1 };
    Signer { replay, id: Id { who: replay.who, attempt }, mode, prepared, witness: OnceCell::new() }
}

fn rest(disk: &Folder<'_>, stop: Option<&Stop>) -> Option<()> {
    disk.replay.remember(|memory| (memory.flock, memory.is_further_reader) = (None, false));
    let is_unfinished = matches!(stop, Some(Stop::Blocked(Obstacle::Passing)));
    disk.replay.ask(Call::Rest { is_unfinished }).ok().map(drop)
}

fn clear_once<'a>(disk: &Folder<'a>, sentinel: &File<'a>) -> Result<(), Stop> {
    let signer = next_signer(disk.replay, Mode::Exclusive, None);
    let cleared = clear(disk, sentinel, &signer);
    signer.finish(true);
    cleared
}

/// Follows `Request::try_once` and `Hold::drop`.
fn take(disk: &Folder<'_>, mode: Mode) -> Option<()> {
    let replay = disk.replay;
    let mut sentinel = open_sentinel(disk)?;
    let text =
        Text { id: Id { who: replay.who, attempt: 0 }, kind: Kind::Local, mode, sentinel: None };
    let prepare =
        |_| replay.file(Call::CreateLocked(Name::Prepared(replay.who), Some(text))).ok()?;
    let prepared = replay.actor().prepared.and_then(prepare).map(Arc::new);
    while replay.memory().attempts < replay.actor().tries {
        let signer = next_signer(replay, mode, prepared.clone());
        let stop = match attempt(disk, &sentinel, &signer) {
            Ok(claim) => {
                let hold = claim.as_ref().map_or(BARE_HOLD, |claim| Call::Hold {
                    claim: Some(claim.part.into()),
                    file: claim.file.as_ref().and_then(|file| file.fd()),
                    has_extras: claim.has_extras,
                });
                replay.remember(|memory| memory.is_releasing = true);
                replay.ask(hold).ok()?;
                let is_gone = release(disk, &sentinel, claim.as_ref());
                drop(claim);
                signer.finish(is_gone);
                return rest(disk, None);
            }
            Err(stop) => stop,
        };
        signer.finish(true);
        match stop {
            Stop::Failed(..) => replay.remember(|memory| memory.attempts = u8::MAX),
            Stop::Blocked(Obstacle::Replaced) => sentinel = open_sentinel(disk)?,
            Stop::Blocked(Obstacle::Unknown(Part::Extra(_))) if mode == Mode::Shared => {
                let _ = clear_once(disk, &sentinel);
            }
            Stop::Blocked(_) => {}
        }
        rest(disk, Some(&stop))?;
    }
    Some(())
}

/// One round of the released protocol: create the claim in place, or break a dead one of its own kind.
fn take_as_version_1(disk: &Folder<'_>) -> io::Result<()> {
    let Some(sentinel) = open_sentinel(disk) else { return Ok(()) };
    if disk.try_lock(&sentinel, Mode::Exclusive)? == Flock::Busy {
        return Ok(());
    }
    if let Some(record) = read(disk, Part::Claim)?
        && let (Kind::OldRemote, Some(nonce)) = (record.kind, record.nonce)
        && disk.is_old_author_alive(&record) == Some(false)
        && disk.create(Part::OldBreakFile(nonce), Kind::Remote)?.is_some()
    {
        if read(disk, Part::Claim)?.is_some_and(|again| again.nonce == record.nonce) {
            disk.remove(Part::Claim)?;
        }
        disk.remove(Part::OldBreakFile(nonce))?;
    }
    let Some(claim) = disk.create(Part::Claim, Kind::Remote)? else { return Ok(()) };
    next_signer(disk.replay, Mode::Exclusive, None).write(disk, &claim, Kind::OldRemote, None)?;
    disk.replay.ask(Call::Hold {
        claim: Some(Name::Claim),
        file: claim.fd(),
        has_extras: false,
    })?;
    disk.remove(Part::Claim)
}

/// A point in one process's run.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Point(u32);

struct Node {
    history: Vec<Answer>,
    call: Call,
    next: Vec<(Answer, Option<Point>)>,
}

/// Every process's graph.
pub(super) struct Programs {
    /// The cast, and then the newcomers who test recovery once it has gone.
    pub(super) actors: Vec<Actor>,
    without: Option<Rule>,
    nodes: Vec<Node>,
    /// Histories that leave a process with the same knowledge are one point.
    joins: HashMap<(Who, Call, Memory), Point>,
}

impl Programs {
    pub(super) fn new(scenario: &Scenario) -> Self {
        let mut newcomers = Vec::new();
        for actor in &scenario.cast {
            for temp in [actor.temp, Temp::Container(u8::MAX)] {
                for job in [Mode::Exclusive, Mode::Shared].map(Job::Take) {
                    let (entry, prepared, may_write) = (Entry::Together, None, true);
                    let newcomer =
                        Actor { job, entry, temp, prepared, may_write, tries: 4, ..*actor };
                    if !newcomers.contains(&newcomer) {
                        newcomers.push(newcomer);
                    }
                }
            }
        }
        let (actors, without) = ([&scenario.cast[..], &newcomers].concat(), scenario.without);
        let mut programs = Self { actors, without, nodes: Vec::new(), joins: HashMap::new() };
        for who in (0..).take(programs.actors.len()) {
            assert_eq!(programs.learn(who, Vec::new()), Some(Self::start(who)));
        }
        programs
    }

    pub(super) fn start(who: Who) -> Point {
        Point(who.into())
    }

    pub(super) fn actor(&self, who: Who) -> Actor {
        self.actors[usize::from(who)]
    }

    pub(super) fn call(&self, point: Point) -> Call {
        self.nodes[point.0 as usize].call
    }

    /// `None` if the process then exits.
    pub(super) fn after(&mut self, who: Who, point: Point, answer: Answer) -> Option<Point> {
        let node = &self.nodes[point.0 as usize];
        if let Some((_, next)) = node.next.iter().find(|(known, _)| *known == answer) {
            return *next;
        }
        let next = self.learn(who, [&node.history, std::slice::from_ref(&answer)].concat());
        self.nodes[point.0 as usize].next.push((answer, next));
        next
    }

    fn learn(&mut self, who: Who, history: Vec<Answer>) -> Option<Point> {
        let replay = Replay::new(&self.actors, who, self.without, &history);
        run(&Folder { replay: &replay, is_beneath: false });
        let (call, memory) = replay.next.get()?;
        let fresh = Point(self.nodes.len().try_into().expect("the graph fits in memory"));
        let is_join = matches!(call, Call::Round | Call::Hold { .. } | Call::Rest { .. });
        let point =
            if is_join { *self.joins.entry((who, call, memory)).or_insert(fresh) } else { fresh };
        if point == fresh {
            self.nodes.push(Node { history, call, next: Vec::new() });
        }
        Some(point)
    }
}
