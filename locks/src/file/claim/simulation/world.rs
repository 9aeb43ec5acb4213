//! One state of the search, and the moves that lead on from it.

use std::io::ErrorKind;

use super::call::{Answer, Call, Name, Text, Who};
use super::kernel::Kernel;
use super::program::{Point, Programs};
use super::promises::Breach;
use super::scenario::{Deletion, Entry, Faults, Job, Machine, Mount, Scenario};
use crate::file::claim::record::Kind;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Move {
    Run(Who),
    /// Its call fails, and does nothing or only part.
    Fail(Who, ErrorKind),
    /// Its call is done, and reports a failure.
    Misreport(Who, ErrorKind),
    Kill(Who),
    Reboot {
        machine: Machine,
        loses_writes: bool,
    },
    ChangeMode,
    Delete(Deletion),
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
pub(super) struct Process {
    /// `None` once it has gone.
    pub(super) point: Option<Point>,
    /// It was killed or met an error, so it may have left files.
    pub(super) is_excused: bool,
    /// Its last attempt ended while another process was in the middle of a step.
    pub(super) is_unfinished: bool,
    /// A person deleted its claim.
    pub(super) is_robbed: bool,
    /// For an onlooker: who had the claim when it began, and whether everyone else was an onlooker.
    pub(super) seen_at_start: Option<(Who, bool)>,
}

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub(super) struct World {
    pub(super) kernel: Kernel,
    pub(super) processes: Vec<Process>,
    pub(super) faults: Faults,
    /// Who runs alone, before the rest.
    pub(super) soloist: Option<Who>,
    pub(super) has_had_errors: bool,
    /// A promise that the last move broke.
    pub(super) breach: Option<Breach>,
}

impl World {
    pub(super) fn new(scenario: &Scenario) -> Self {
        let start = |who| Process { point: Some(Programs::start(who)), ..Process::default() };
        Self {
            kernel: Kernel::default(),
            processes: (0..).take(scenario.cast.len()).map(start).collect(),
            faults: scenario.faults,
            soloist: scenario.cast[0].entry.is_solo().then_some(0),
            has_had_errors: false,
            breach: None,
        }
    }

    pub(super) fn process(&self, who: Who) -> &Process {
        &self.processes[usize::from(who)]
    }

    fn process_mut(&mut self, who: Who) -> &mut Process {
        &mut self.processes[usize::from(who)]
    }

    pub(super) fn call_of(&self, programs: &Programs, who: Who) -> Option<Call> {
        self.process(who).point.map(|point| programs.call(point))
    }

    pub(super) fn calls<'a>(
        &'a self,
        programs: &'a Programs,
    ) -> impl Iterator<Item = (Who, Call)> + 'a {
        let all = (0..).take(self.processes.len());
        all.filter_map(|who| Some((who, self.call_of(programs, who)?)))
    }

    pub(super) fn is_holding(&self, programs: &Programs, who: Who) -> bool {
        matches!(self.call_of(programs, who), Some(Call::Hold { .. }))
    }

    fn has_started(&self, who: Who) -> bool {
        self.process(who).point.is_some_and(|point| point != Programs::start(who))
    }

    pub(super) fn moves(&self, programs: &Programs) -> Vec<Move> {
        if let Some(who) = self.soloist {
            return match programs.actor(who).entry {
                _ if self.is_holding(programs, who)
                    && programs.actor(who).entry == Entry::DiesHolding =>
                {
                    vec![Move::Kill(who)]
                }
                Entry::DiesAnywhere => vec![Move::Run(who), Move::Kill(who)],
                _ => vec![Move::Run(who)],
            };
        }
        let mut moves = Vec::with_capacity(8);
        for (who, call) in self.calls(programs).filter(|(who, _)| self.may_run(programs, *who)) {
            // Nobody can tell when a private call is made, so it is made first.
            let is_private = self.is_private(who, call);
            if is_private {
                moves.clear();
            }
            moves.push(Move::Run(who));
            self.add_failures(programs, who, call, &mut moves);
            if is_private {
                return moves;
            } else if self.faults.kills > 0 && self.has_started(who) {
                moves.push(Move::Kill(who));
            }
        }
        if !moves.is_empty() {
            self.add_outside_faults(programs, &mut moves);
        }
        moves
    }

    fn may_run(&self, programs: &Programs, who: Who) -> bool {
        match programs.actor(who).entry {
            Entry::Late => self.calls(programs).count() < self.processes.len(),
            Entry::HoldsThroughout => self.calls(programs).count() == 1,
            _ => true,
        }
    }

    fn is_private(&self, who: Who, call: Call) -> bool {
        let Faults { deletion, reboots, errors, .. } = self.faults;
        match call {
            Call::Open(Name::Sentinel) | Call::LeadsTo(Name::Sentinel, _) if deletion.is_some() => {
                false
            }
            Call::Open(Name::Sentinel) | Call::Read(_) | Call::CreateLocked(..) if reboots > 0 => {
                false
            }
            // A failed flush takes back what was written.
            Call::Read(_) | Call::Flush(_) if errors > 0 => false,
            _ => self.kernel.is_private(who, call),
        }
    }

    fn add_failures(&self, programs: &Programs, who: Who, call: Call, moves: &mut Vec<Move>) {
        if self.faults.refusals > 0
            && matches!(call, Call::Create(name, _) if self.kernel.find(name).is_none())
        {
            moves.push(Move::Fail(who, ErrorKind::StorageFull));
        }
        if self.faults.errors == 0
            || !matches!(programs.actor(who).job, Job::Take(_) | Job::Clear | Job::Look)
        {
            return;
        }
        match call {
            Call::Link(..) | Call::Rename(..) => {
                moves.push(Move::Fail(who, ErrorKind::Other));
                // A server that is asked twice answers the second time.
                let second = if matches!(call, Call::Link(..)) {
                    ErrorKind::AlreadyExists
                } else {
                    ErrorKind::NotFound
                };
                if programs.actor(who).mount != Mount::Disk {
                    moves.extend([second, ErrorKind::Other].map(|kind| Move::Misreport(who, kind)));
                }
            }
            Call::Create(..)
            | Call::Open(_)
            | Call::OpenBeneath(..)
            | Call::Remove(_)
            | Call::LeadsTo(..)
            | Call::ListExtras
            | Call::TryLock(..)
            | Call::Read(_)
            | Call::Write(..)
            | Call::Flush(_)
            | Call::Round => moves.push(Move::Fail(who, ErrorKind::Other)),
            _ => {}
        }
    }

    fn add_outside_faults(&self, programs: &Programs, moves: &mut Vec<Move>) {
        if self.faults.reboots > 0 {
            moves.extend(
                [true, false]
                    .map(|loses_writes| Move::Reboot { machine: Machine::Home, loses_writes }),
            );
            if programs.actors.iter().any(|actor| actor.machine == Machine::Other) {
                moves.push(Move::Reboot { machine: Machine::Other, loses_writes: false });
            }
        }
        if self.faults.mode_changes > 0 && self.kernel.find(Name::Claim).is_some() {
            moves.push(Move::ChangeMode);
        }
        let is_possible = |deletion: &Deletion| match deletion {
            Deletion::Sentinel => true,
            Deletion::IdleSentinel => {
                self.kernel.handles.iter().all(|handle| {
                    handle.lock.is_none() && programs.actor(handle.who).job != Job::Mkit
                })
            }
            Deletion::Both => self.calls(programs).any(|(who, _)| self.is_holding(programs, who)),
        };
        moves.extend(self.faults.deletion.filter(is_possible).map(Move::Delete));
    }

    pub(super) fn make(&mut self, programs: &mut Programs, chosen: Move) {
        self.breach = None;
        match chosen {
            Move::Run(who) => self.step(programs, who, Self::perform),
            Move::Fail(who, kind) => {
                self.step(programs, who, |world, _, who, call| world.fail(who, call, kind));
            }
            Move::Misreport(who, kind) => self.step(programs, who, |world, programs, who, call| {
                world.perform(programs, who, call);
                world.faults.errors -= 1;
                Answer::Failed(kind)
            }),
            Move::Kill(who) => {
                self.faults.kills -= u8::from(self.soloist.is_none());
                self.kill(who);
            }
            Move::Reboot { machine, loses_writes } => {
                self.faults.reboots -= 1;
                let is_there = |who| programs.actor(who).machine == machine;
                for who in (0..).take(self.processes.len()).filter(|who| is_there(*who)) {
                    if self.has_started(who) {
                        self.kill(who);
                    }
                }
                self.kernel.restart(machine, |who| loses_writes && is_there(who));
            }
            Move::ChangeMode => {
                self.faults.mode_changes -= 1;
                let claim = self.kernel.find(Name::Claim).expect("there is a claim");
                self.kernel.inode_mut(claim).is_writable ^= true;
            }
            Move::Delete(deletion) => self.delete(programs, deletion),
        }
        while let Some(who) = self.soloist
            && (self.process(who).point.is_none()
                || (self.is_holding(programs, who)
                    && matches!(
                        programs.actor(who).entry,
                        Entry::HoldsFirst | Entry::HoldsThroughout
                    )))
        {
            self.soloist = Some(who + 1).filter(|next| programs.actor(*next).entry.is_solo());
        }
    }

    /// Makes one call, and the private ones after it that cannot fail.
    fn step(
        &mut self,
        programs: &mut Programs,
        who: Who,
        answer: impl FnOnce(&mut Self, &Programs, Who, Call) -> Answer,
    ) {
        let mut point = self.process(who).point.expect("it is running");
        let mut answer = answer(self, programs, who, programs.call(point));
        loop {
            self.process_mut(who).point = programs.after(who, point, answer);
            let Some(next) = self.process(who).point else { return self.kernel.end_process(who) };
            let call = programs.call(next);
            let mut failures = Vec::new();
            self.add_failures(programs, who, call, &mut failures);
            // Stopping at a round keeps an endless run of them from hanging the search.
            if !self.is_private(who, call)
                || !failures.is_empty()
                || (call == Call::Round && next == point)
            {
                return;
            }
            (point, answer) = (next, self.perform(programs, who, call));
        }
    }

    fn perform(&mut self, programs: &Programs, who: Who, call: Call) -> Answer {
        self.note_promises(programs, who, call);
        match call {
            Call::IsAlive(author) => Answer::Is(self.process(author).point.is_some()),
            // The real answer rests on the file's age and on who has it open.
            Call::MayBeOldAndUnwritten(fd) => {
                let inode = self.kernel.inode(self.kernel.handle(who, fd).inode);
                Answer::Is(inode.is_writable && self.process(inode.id.0).point.is_some())
            }
            _ => self.kernel.perform(&programs.actors, who, call),
        }
    }

    fn fail(&mut self, who: Who, call: Call, kind: ErrorKind) -> Answer {
        *(if kind == ErrorKind::StorageFull {
            &mut self.faults.refusals
        } else {
            &mut self.faults.errors
        }) -= 1;
        (self.has_had_errors, self.process_mut(who).is_excused) = (true, true);
        let left = match call {
            Call::Write(fd, text) => Some((fd, Some(Text { kind: Kind::Incomplete, ..text }))),
            Call::Flush(fd) => Some((fd, None)),
            _ => None,
        };
        if let Some((fd, text)) = left {
            self.kernel.inode_mut(self.kernel.handle(who, fd).inode).text = text;
        }
        Answer::Failed(kind)
    }

    fn kill(&mut self, who: Who) {
        *self.process_mut(who) = Process { is_excused: true, ..Process::default() };
        self.kernel.end_process(who);
    }

    fn delete(&mut self, programs: &Programs, deletion: Deletion) {
        self.faults.deletion = None;
        self.kernel.deletions += 1;
        if deletion == Deletion::Both {
            for who in (0..).take(self.processes.len()) {
                self.process_mut(who).is_robbed = self.is_holding(programs, who);
            }
            self.kernel.remove(Name::Claim);
        }
    }
}
