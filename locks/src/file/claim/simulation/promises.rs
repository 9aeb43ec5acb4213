//! What must be true in every state, and once everyone has gone.

use super::call::{Call, Name, Who};
use super::kernel::{Inode, InodeId};
use super::program::Programs;
use super::scenario::{Actor, CALM, Job, Keeper, Mount};
use super::world::{Move, Process, World};
use crate::file::claim::judge::Verdict;
use crate::file::claim::record::Kind;
use crate::file::part::Role;
use crate::sys::Mode;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Breach {
    /// A writer, and any other holder.
    TwoHolders,
    LiveClaimRemoved,
    /// An onlooker called a holder dead, or one that had released.
    CalledDead,
    /// Onlookers took each other for a dead author.
    CalledLive,
    /// A failed attempt or a release kept a `flock` or a descriptor.
    LeftHeld,
    /// A file stayed that no fault explains, or that the next writer should have removed.
    LeftBehind,
    /// Everyone has gone, and a newcomer who should get the lock does not.
    Wedged,
}

/// Far more than a newcomer needs, and fewer than it would take to hang the search.
const NEWCOMERS_MOVES: usize = 400;

impl World {
    /// Notes what a call shows, just before it is made.
    pub(super) fn note_promises(&mut self, programs: &Programs, who: Who, call: Call) {
        let process = *self.process(who);
        match call {
            Call::Open(Name::Claim) if process.point == Some(Programs::start(who)) => {
                let is_calm =
                    self.calls(programs).all(|(it, _)| programs.actor(it).job == Job::Look);
                let author = self.kernel.find(Name::Claim).map(|id| id.0);
                let author = author.filter(|author| is_calm || self.is_holding(programs, *author));
                self.processes[usize::from(who)].seen_at_start = author.map(|it| (it, is_calm));
            }
            Call::Report { verdict, author, has_witness } => {
                self.processes[usize::from(who)].seen_at_start = None;
                let was_held = |(it, _)| {
                    self.is_holding(programs, it) && author.is_none_or(|author| author == it)
                };
                let is_blameless = |author| !self.process(author).is_excused;
                if verdict == Verdict::Dead
                    && (process.seen_at_start.is_some_and(was_held)
                        || author.is_some_and(is_blameless))
                {
                    self.breach = Some(Breach::CalledDead);
                } else if verdict == Verdict::Live
                    && has_witness
                    && matches!(process.seen_at_start, Some((_, true)))
                {
                    self.breach = Some(Breach::CalledLive);
                }
            }
            Call::Rest { is_unfinished } => {
                self.processes[usize::from(who)].is_unfinished |= is_unfinished;
                // The sentinel stays open, and a prepared record stays locked.
                let prepared = usize::from(programs.actor(who).prepared.is_some());
                let open = || self.kernel.handles.iter().filter(|handle| handle.who == who);
                if open().count() > 1 + prepared
                    || open().filter(|it| it.lock.is_some()).count() > prepared
                {
                    self.breach = Some(Breach::LeftHeld);
                }
            }
            _ => {}
        }
    }

    /// The first promise that this state breaks, among those that `counts`.
    pub(super) fn first_breach(
        &self,
        programs: &mut Programs,
        counts: impl Fn(&Breach) -> bool,
    ) -> Option<Breach> {
        let (mut holders, mut has_writer, mut is_claim_lost) = (0, false, false);
        for (who, call) in self.calls(programs) {
            if let (Call::Hold { claim, .. }, false) = (call, self.process(who).is_robbed) {
                holders += 1;
                has_writer |= programs.actor(who).mode() == Mode::Exclusive;
                is_claim_lost |=
                    claim.is_some_and(|name| self.kernel.find(name).is_none_or(|id| id.0 != who));
            }
        }
        let now = [
            (holders > 1 && has_writer).then_some(Breach::TwoHolders),
            is_claim_lost.then_some(Breach::LiveClaimRemoved),
            self.breach,
        ];
        let at_the_end =
            if self.is_over() { self.breaches_at_the_end(programs) } else { Vec::new() };
        now.into_iter().flatten().chain(at_the_end).find(counts)
    }

    pub(super) fn is_over(&self) -> bool {
        self.processes.iter().all(|process| process.point.is_none())
    }

    fn breaches_at_the_end(&self, programs: &mut Programs) -> Vec<Breach> {
        let may_leave_files = |process: &Process| process.is_excused || process.is_unfinished;
        let has_had_faults = self.processes.iter().any(|process| process.is_excused);
        let has_had_signs = programs.actors.iter().any(|actor| !actor.has_links);
        // A local file that lost a race stays empty, until a process on the disk's side removes it.
        let is_explained = |&(name, id): &(Name, InodeId)| {
            let (creator, file) = (self.process(id.0), self.kernel.inode(id));
            let is_lost = file.kind == Kind::Local && file.text.is_none();
            let has_given_way = name == Name::Claim && (creator.is_unfinished || has_had_signs);
            creator.is_excused || (is_lost && (has_had_faults || has_given_way))
        };
        let mut breaches = Vec::new();
        if !self.kernel.names.iter().all(is_explained)
            || (self.kernel.has_extras_folder && !self.processes.iter().any(may_leave_files))
        {
            breaches.push(Breach::LeftBehind);
        }
        for who in (0..).take(programs.actors.len()).skip(self.processes.len()) {
            let is_promised = |&(name, id): &_| {
                self.is_promised(programs, programs.actor(who), name, self.kernel.inode(id))
            };
            if self.kernel.names.iter().all(is_promised) {
                breaches.extend(self.breach_of_newcomer(programs, who));
            }
        }
        breaches
    }

    /// Whether the design promises that `newcomer` gets past this file. Any other needs a person.
    fn is_promised(&self, programs: &Programs, newcomer: Actor, name: Name, file: &Inode) -> bool {
        let author = programs.actor(file.id.0);
        let is_on_disk = newcomer.keeper == Keeper::Kernel;
        let text = file.text.filter(|text| text.kind != Kind::Incomplete);
        match (name, text) {
            (Name::OldBreakFile(_), _) => false,
            (Name::Witness(_) | Name::Extra(Role::Draft | Role::InPlace, _), _) => true,
            (_, None) if is_on_disk => true,
            (_, None) if newcomer.keeper == Keeper::Unsupported => false,
            (_, None)
                if file.is_older_than[newcomer.machine as usize]
                    && author.machine == newcomer.machine =>
            {
                newcomer.mount == Mount::Disk
                    || (file.kind == Kind::Remote
                        && file.is_writable
                        && newcomer.sees_witness_of(author)
                        && author.job != Job::Version1
                        && !self.has_had_errors)
            }
            (_, None) => {
                file.kind == Kind::Remote
                    && !author.has_links
                    && !self.has_had_errors
                    && file.is_older_than == [false; 3]
            }
            _ if newcomer.is_windows() != author.is_windows() => false,
            (_, Some(text)) if text.kind == Kind::Local => {
                if newcomer.mount == Mount::Disk {
                    newcomer.has_real_flocks()
                } else {
                    newcomer.sees_beneath()
                }
            }
            (_, Some(text)) if text.kind == Kind::OldRemote => newcomer.sees_witness_of(author),
            (_, Some(text)) => {
                // An attempt that fails to remove its files does not keep its witness.
                let has_witness =
                    !self.has_had_errors || self.kernel.find(Name::Witness(text.id)).is_some();
                (has_witness && newcomer.sees_witness_of(author))
                    || (newcomer.has_real_flocks()
                        && (newcomer.machine, newcomer.mount) == (author.machine, author.mount)
                        && text.sentinel == Some(self.kernel.epoch(newcomer.machine)))
            }
        }
    }

    /// `who`, alone and without faults, must get the lock, and as a writer leave nothing.
    fn breach_of_newcomer(&self, programs: &mut Programs, who: Who) -> Option<Breach> {
        let mut world = Self { faults: CALM, ..self.clone() };
        world.processes.resize(who.into(), Process::default());
        world.processes.push(Process { point: Some(Programs::start(who)), ..Process::default() });
        let mut has_held = false;
        for _ in 0..NEWCOMERS_MOVES {
            if !world.is_over() {
                world.make(programs, Move::Run(who));
                has_held |= world.is_holding(programs, who);
            }
        }
        let has_files = world.kernel.has_extras_folder || world.kernel.find(Name::Claim).is_some();
        match (has_held, programs.actor(who).mode()) {
            (false, _) => Some(Breach::Wedged),
            (true, Mode::Exclusive) if has_files => Some(Breach::LeftBehind),
            (true, _) => None,
        }
    }
}
