//! Finding a cycle of waiters, across processes, orders and folders.
//!
//! A waiter that holds locks reads their queues, and writes in its own ticket who waits for it,
//! directly or through others. So the news travels from waiter to holder, and nobody needs a path
//! to another's folder. A waiter that finds itself in the news is in a cycle.

use std::collections::BTreeMap;
use std::fmt::{self, Write};
use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant};

use super::position::Tickets;
use super::ticket::{Queue, Ticket};
use super::waiter::TICK;
use crate::file::claim::files::Files;
use crate::file::claim::judge::{self, Judge, Verdict};
use crate::file::claim::record::{MAX_RECORD_BYTES, bounded};
use crate::file::inspect::holder::Holder;
use crate::file::lock_file::LockFile;
use crate::file::part::{Part, TicketName};
use crate::sys::Mode;
use crate::text::printable_path;

const LOOK_AFTER: Duration = Duration::from_millis(500);
/// Looks are this many times further apart than one takes, up to `LONGEST_PAUSE`.
const PAUSE_PER_COST: u32 = 300;
const LONGEST_PAUSE: Duration = Duration::from_millis(700);
const MOST_STEPS: u8 = 200;
const MAX_FIELD_BYTES: usize = 400;
/// The first line of a report. Only a waiter that others wait for can be in a cycle.
const AWAITED: &str = "awaited";

/// Waiters that each hold a lock that the one before them wants, so that none could ever go on.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Deadlock {
    /// Starts with the request that was ended. Each member waits for the next, and the last for the first.
    pub cycle: Vec<DeadlockMember>,
}

/// One waiter in a [`Deadlock`].
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct DeadlockMember {
    /// Who waits. Its `site` is the call that waits.
    pub waiter: Holder,
    /// The lock file that it waits for, as the next member names it.
    pub path: PathBuf,
    /// The call with which the next member took that lock, if that is known.
    pub taken_at: Option<String>,
}

impl fmt::Display for Deadlock {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("deadlock: ")?;
        for (member, next) in self.cycle.iter().zip(self.cycle.iter().cycle().skip(1)) {
            write!(f, "{} waits", member.waiter.name())?;
            member.waiter.site.iter().try_for_each(|site| write!(f, " at {site}"))?;
            write!(f, " for {}, held by {}", printable_path(&member.path), next.waiter.name())?;
            member.taken_at.iter().try_for_each(|site| write!(f, " and taken at {site}"))?;
            f.write_str("; ")?;
        }
        f.write_str(
            "the first of these waits was ended, so the others go on once its locks are released. \
             Take these locks in one order everywhere",
        )
    }
}

/// That one ticket's owner waits for a lock that another's holds.
#[derive(Debug, Clone)]
struct Edge {
    holder: TicketName,
    /// How many edges lead from here to the ticket that reports it.
    steps: u8,
    member: DeadlockMember,
}

type Edges = BTreeMap<TicketName, Edge>;

#[derive(Debug)]
pub(super) struct Detector {
    next_look: Instant,
    report: String,
    /// The cycle that we saw last, and since when.
    suspect: Option<(Vec<TicketName>, Instant)>,
}

impl Detector {
    pub(super) fn new() -> Self {
        Self { next_look: Instant::now() + LOOK_AFTER, report: String::new(), suspect: None }
    }

    pub(super) fn forget_report(&mut self) {
        self.report.clear();
    }

    /// Passes the news on. It returns a cycle to exactly one member: the last to have arrived.
    pub(super) fn look(
        &mut self,
        files: &Files,
        ours: TicketName,
        ticket: &Ticket,
        held: &dyn Fn() -> Vec<(Arc<LockFile>, Mode)>,
    ) -> Option<Deadlock> {
        let started = Instant::now();
        if started < self.next_look {
            return None;
        }
        let (mut edges, mut is_awaited) = (Edges::new(), false);
        for (lock, mode) in held() {
            is_awaited |= gather(&Files::last_known(&lock), mode, ours, &mut edges);
        }
        // With no edge, no waiter of ours is waited for in turn, and there is no hurry.
        let cost = started.elapsed();
        let pause =
            if edges.is_empty() { (cost * PAUSE_PER_COST).min(LONGEST_PAUSE) } else { cost };
        self.next_look = Instant::now() + pause;

        let room = MAX_RECORD_BYTES.saturating_sub(ticket.record.len());
        let report = if is_awaited { report(&edges, ours, room) } else { String::new() };
        if report != self.report && ticket.set_tail(files, ours, &report).is_ok() {
            self.report = report;
        }
        let cycle = cycle_through(ours, &edges).filter(|cycle| cycle.iter().max() == Some(&ours));
        let Some(cycle) = cycle else {
            self.suspect = None;
            return None;
        };
        self.confirm(cycle).map(|cycle| Deadlock {
            cycle: cycle.iter().map(|name| edges[name].member.clone()).collect(),
        })
    }

    /// A member may have given up since it reported. That news takes as long to arrive as the cycle's did.
    fn confirm(&mut self, cycle: Vec<TicketName>) -> Option<Vec<TicketName>> {
        let round_trip = TICK * (3 + u32::try_from(cycle.len()).unwrap_or(0) / 2);
        match &self.suspect {
            Some((seen, since)) if *seen == cycle => {
                (since.elapsed() > round_trip).then_some(cycle)
            }
            _ => {
                self.suspect = Some((cycle, Instant::now()));
                None
            }
        }
    }
}

/// Adds the edges that end at a lock that we hold, and says whether anyone who holds a lock waits for it.
fn gather(files: &Files, held_as: Mode, ours: TicketName, edges: &mut Edges) -> bool {
    let (queue, mut is_awaited) = (Queue::of(files), false);
    // A reader waits for us, who read too, only if it is behind a writer.
    let is_beside_us = |it: &TicketName| held_as == Mode::Shared && it.mode == Mode::Shared;
    let waiters = queue.list().into_iter().skip_while(is_beside_us);
    for name in waiters.filter(|name| name.is_holding && *name != ours) {
        let Ok(Some(found)) = Judge::onlooker(files).judge(Part::Ticket(name)) else { continue };
        // A dead waiter's report, or a stopped one's, is not kept true.
        if found.verdict == Verdict::Dead || !queue.is_fresh(name) {
            continue;
        }
        is_awaited = true;
        let Some((_, further)) = found.record.tail.split_first().filter(|(it, _)| *it == AWAITED)
        else {
            continue;
        };
        let further: Vec<_> = further.iter().filter_map(|line| parse_edge(line)).collect();
        let claim = judge::read(files, Part::Claim).ok().flatten();
        let claim = claim.filter(|claim| claim.pid == Some(std::process::id()));
        let member = DeadlockMember {
            waiter: Holder::as_recorded(&found.record),
            path: files.path_of(Part::Sentinel),
            taken_at: claim.and_then(|claim| claim.site),
        };
        let direct = (name, Edge { holder: ours, steps: 0, member });
        for (waiter, edge) in further.into_iter().chain([direct]) {
            if edges.get(&waiter).is_none_or(|known| edge.steps < known.steps) {
                edges.insert(waiter, edge);
            }
        }
    }
    is_awaited
}

fn cycle_through(ours: TicketName, edges: &Edges) -> Option<Vec<TicketName>> {
    let mut cycle = vec![ours];
    while cycle.len() <= edges.len() {
        match edges.get(cycle.last()?)?.holder {
            holder if holder == ours => return Some(cycle),
            holder => cycle.push(holder),
        }
    }
    None
}

/// The nearest edges that fit in `room` bytes, one to a line.
fn report(edges: &Edges, ours: TicketName, room: usize) -> String {
    let mut others: Vec<_> = edges.iter().filter(|(waiter, _)| **waiter != ours).collect();
    others.sort_by_key(|(_, edge)| edge.steps);
    let mut report = format!("{AWAITED}\n");
    for (waiter, Edge { holder, steps, member }) in others {
        let Holder { pid, host, program, label, site, .. } = &member.waiter;
        let mut line = format!("{waiter}\t{holder}\t{steps}\t{}", pid.unwrap_or(0));
        let path = Some(member.path.to_string_lossy().into_owned());
        for field in [host, program, label, site, &path, &member.taken_at] {
            let _ = write!(line, "\t{}", bounded(field.as_deref().unwrap_or(""), MAX_FIELD_BYTES));
        }
        if report.len() + line.len() >= room {
            break;
        }
        report.extend([&line, "\n"]);
    }
    report
}

/// A line of another waiter's report, which is one step further from us than from it.
fn parse_edge(line: &str) -> Option<(TicketName, Edge)> {
    let fields: Vec<_> = line.split('\t').collect();
    let [waiter, holder, steps, pid, host, program, label, site, path, taken_at] = fields[..]
    else {
        return None;
    };
    let text =
        |field: &str| (!field.is_empty()).then(|| bounded(field, MAX_FIELD_BYTES).into_owned());
    let who = Holder {
        pid: pid.parse().ok().filter(|pid| *pid > 0),
        host: text(host),
        program: text(program),
        label: text(label),
        site: text(site),
        ..Holder::default()
    };
    let member = DeadlockMember { waiter: who, path: text(path)?.into(), taken_at: text(taken_at) };
    let steps = steps.parse::<u8>().ok().filter(|steps| *steps < MOST_STEPS)? + 1;
    Some((TicketName::parse(waiter)?, Edge { holder: TicketName::parse(holder)?, steps, member }))
}

#[cfg(test)]
mod tests;
