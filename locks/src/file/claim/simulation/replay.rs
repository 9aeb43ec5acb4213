//! A disk that answers from a history, and notes the first call that goes past it.
//!
//! It is also where a [`Rule`] is taken away.

use std::cell::{Cell, OnceCell, RefCell};
use std::io::{self, ErrorKind};
use std::sync::Arc;
use std::time::Duration;

use super::call::{Answer, Call, Epoch, Fd, Id, Name, Text, Who};
use super::rule::Rule;
use super::scenario::{Actor, Job, Machine, Mount, Prepared, Temp};
use crate::file::claim::disk::{Author, Disk};
use crate::file::claim::record::{Kind, Nonce, Record, SentinelView};
use crate::file::part::{Extra, Part, Role};
use crate::sys::{Flock, Mode};

/// All that a process knows between two rounds or attempts, and what the lies depend on.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
#[expect(clippy::struct_excessive_bools, reason = "each is a fact of its own")]
pub(super) struct Memory {
    pub(super) attempts: u8,
    pub(super) sentinel: Option<(Fd, Epoch)>,
    pub(super) is_releasing: bool,
    /// The answer to this attempt's try for the sentinel.
    pub(super) flock: Option<Flock>,
    open_files: u16,
    pub(super) is_further_reader: bool,
    is_breaking: bool,
    is_refused: bool,
    last_read: Option<Text>,
}

pub(super) struct Replay<'a> {
    actors: &'a [Actor],
    pub(super) who: Who,
    without: Option<Rule>,
    history: RefCell<std::slice::Iter<'a, Answer>>,
    memory: Cell<Memory>,
    last_call: Cell<Option<Call>>,
    pub(super) next: Cell<Option<(Call, Memory)>>,
}

impl<'a> Replay<'a> {
    pub(super) fn new(
        actors: &'a [Actor],
        who: Who,
        without: Option<Rule>,
        history: &'a [Answer],
    ) -> Self {
        let (history, memory) = (RefCell::new(history.iter()), Cell::default());
        Self { actors, who, without, history, memory, last_call: None.into(), next: None.into() }
    }

    pub(super) fn actor(&self) -> Actor {
        self.actors[usize::from(self.who)]
    }

    pub(super) fn memory(&self) -> Memory {
        self.memory.get()
    }

    pub(super) fn remember(&self, change: impl FnOnce(&mut Memory)) {
        let mut memory = self.memory.get();
        change(&mut memory);
        self.memory.set(memory);
    }

    fn lacks(&self, rule: Rule) -> bool {
        self.without == Some(rule)
    }

    /// Past the history every call fails, so the code under test soon returns.
    pub(super) fn ask(&self, call: Call) -> io::Result<&'a Answer> {
        self.last_call.set(Some(call));
        match self.history.borrow_mut().next() {
            Some(&Answer::Failed(kind)) => Err(kind.into()),
            Some(answer) => Ok(answer),
            None => {
                self.next.set(self.next.get().or(Some((call, self.memory()))));
                Err(ErrorKind::Other.into())
            }
        }
    }

    fn is(&self, call: Call) -> io::Result<bool> {
        Ok(*self.ask(call)? == Answer::Is(true))
    }

    pub(super) fn file(&'a self, origin: Call) -> io::Result<Option<File<'a>>> {
        let &Answer::File(opened) = self.ask(origin)? else { unreachable!() };
        Ok(opened.map(|(fd, epoch)| {
            self.remember(|memory| memory.open_files |= 1 << fd);
            File::Real { replay: self, fd, epoch, origin }
        }))
    }

    fn view(&self, actor: Actor, epoch: Epoch) -> SentinelView {
        let unless = |rule, value: u8| if self.lacks(rule) { 0 } else { value };
        let boot_id = unless(
            Rule::CompareBootIds,
            2 * epoch.boots + u8::from(actor.machine == Machine::Home),
        );
        let booted = unless(Rule::CompareBootTimes, (actor.machine == Machine::Clone).into());
        SentinelView {
            file: format!("{boot_id} {}", unless(Rule::CompareMounts, actor.mount as u8)),
            booted: Duration::from_secs(booted.into()),
            born: Some(unless(Rule::CompareSentinels, epoch.deletions).into()),
        }
    }

    fn author_of(&self, record: &Record) -> Option<(Id, Actor)> {
        let id = Id::from(record.nonce?);
        Some((id, self.actors[usize::from(id.who)]))
    }

    fn record(&self, text: Text) -> Record {
        let author = self.actors[usize::from(text.id.who)];
        Record {
            kind: text.kind,
            nonce: Some(text.id.into()),
            mode: if self.lacks(Rule::SpareAFellowReader) { Mode::Exclusive } else { text.mode },
            sentinel: text.sentinel.map(|epoch| self.view(author, epoch)),
            ..Record::default()
        }
    }

    /// What a missing rule puts in place of a look at the claim.
    #[expect(clippy::option_option, reason = "the lie can be that there is no claim")]
    fn instead_of_claim(&self) -> Option<Option<Text>> {
        let memory = self.memory();
        let id = Id { who: self.who, attempt: 0 };
        let made_up = |kind, mode| Some(Text { id, kind, mode, sentinel: None });
        let has_tried_link =
            matches!(self.last_call.get(), Some(Call::Remove(Name::Extra(Role::Draft, _))));
        let is_incomplete = memory.last_read.is_none_or(|text| text.kind == Kind::Incomplete);
        match self.without? {
            Rule::CheckThatItIsStillOurs if memory.is_releasing => {
                Some(made_up(Kind::Remote, Mode::Exclusive))
            }
            Rule::LookAgainAsAFurtherReader if memory.is_further_reader => {
                Some(made_up(Kind::Unknown, Mode::Shared))
            }
            Rule::ReadAgainAlone if memory.is_breaking && !is_incomplete => Some(memory.last_read),
            Rule::JudgeAgainAlone
                if memory.is_breaking && is_incomplete && self.actor().has_links =>
            {
                Some(made_up(Kind::Incomplete, Mode::Exclusive))
            }
            Rule::LookBeforeSigning if memory.is_breaking && !self.actor().has_links => Some(None),
            Rule::LookBeforeHoldingWithoutAClaim if memory.is_refused => Some(None),
            Rule::ReadAfterAFailedLink if has_tried_link => {
                self.last_call.set(None);
                Some(None)
            }
            _ => None,
        }
    }

    /// Whether a missing rule hides an extra from this listing.
    fn hides(&self, role: Role, last_call: Option<Call>) -> bool {
        let is_breaking = self.memory().is_breaking;
        let has_created = matches!(last_call, Some(Call::TryLock(..)));
        match (self.without, role) {
            (Some(Rule::GiveWayToASign), Role::InPlace) => has_created,
            (Some(Rule::BreakAlone), Role::Break) => is_breaking,
            (Some(Rule::LookForReaders), Role::Reader)
            | (Some(Rule::RemoveDeadDrafts), Role::Draft) => true,
            _ => false,
        }
    }
}

pub(super) enum File<'a> {
    Real {
        replay: &'a Replay<'a>,
        fd: Fd,
        epoch: Epoch,
        origin: Call,
    },
    /// A missing rule's stand-in, which nobody has locked.
    MadeUp(Option<Text>),
}

impl File<'_> {
    pub(super) fn opened(&self) -> Option<(Fd, Epoch)> {
        if let Self::Real { fd, epoch, .. } = *self { Some((fd, epoch)) } else { None }
    }

    pub(super) fn fd(&self) -> Option<Fd> {
        self.opened().map(|(fd, _)| fd)
    }
}

impl Drop for File<'_> {
    fn drop(&mut self) {
        if let Self::Real { replay, fd, .. } = *self {
            let _ = replay.ask(Call::Close(fd));
            replay.remember(|memory| memory.open_files &= !(1 << fd));
        }
    }
}

/// The lock's folder, through the actor's mount or on the disk beneath it.
pub(super) struct Folder<'a> {
    pub(super) replay: &'a Replay<'a>,
    pub(super) is_beneath: bool,
}

impl<'a> Disk for Folder<'a> {
    type File = File<'a>;

    fn is_local(&self) -> bool {
        self.is_beneath
            || self.replay.actor().mount == Mount::Disk
            || self.replay.lacks(Rule::TrustLocksOnlyOnALocalDisk)
    }

    fn sees_every_lock(&self) -> bool {
        !self.replay.actor().is_windows() || self.replay.lacks(Rule::TrustLocksOnlyIfAllAreSeen)
    }

    fn create(&self, part: Part, kind: Kind) -> io::Result<Option<File<'a>>> {
        let replay = self.replay;
        match (replay.without, Name::from(part)) {
            (Some(Rule::LeaveASign), Name::Extra(Role::InPlace, _))
            | (Some(Rule::TakeVersion1sBreakFile), Name::OldBreakFile(_))
                if replay.actor().job != Job::Version1 =>
            {
                Ok(Some(File::MadeUp(None)))
            }
            (_, name) => {
                let created = replay.file(Call::Create(name, kind));
                replay.remember(|memory| {
                    memory.is_refused |= created.is_err();
                    memory.is_further_reader |= matches!(name, Name::Extra(Role::Reader, _));
                });
                created
            }
        }
    }

    fn open(&self, part: Part) -> io::Result<Option<File<'a>>> {
        let is_ours = matches!(part.into(), Name::Extra(_, id) if id.who == self.replay.who);
        if is_ours && self.replay.lacks(Rule::RemoveOurOwnLeftoverFirst) {
            return Ok(None);
        }
        match (part == Part::Claim).then(|| self.replay.instead_of_claim()).flatten() {
            Some(text) => Ok(text.map(|text| File::MadeUp(Some(text)))),
            None => self.replay.file(Call::Open(part.into())),
        }
    }

    fn link(&self, from: Part, to: Part) -> io::Result<()> {
        if !self.replay.actor().has_links {
            return Err(ErrorKind::Unsupported.into());
        }
        self.replay.ask(Call::Link(from.into(), to.into())).map(drop)
    }

    fn rename(&self, from: Part, to: Part) -> io::Result<()> {
        self.replay.ask(Call::Rename(from.into(), to.into()))?;
        self.replay.remember(|memory| {
            memory.is_breaking |= matches!(to.into(), Name::Extra(Role::Break, _));
            memory.is_further_reader |= matches!(to.into(), Name::Extra(Role::Reader, _));
        });
        Ok(())
    }

    fn rename_new(&self, from: Part, to: Part) -> io::Result<()> {
        self.rename(from, to)
    }

    fn remove(&self, part: Part) -> io::Result<()> {
        let replay = self.replay;
        match Name::from(part) {
            Name::Extra(Role::Break, id) if id.who == replay.who => {
                replay.remember(|memory| memory.is_breaking = false);
            }
            Name::Extra(Role::Break, _) if replay.lacks(Rule::RemoveDeadBreakFiles) => {
                return Ok(());
            }
            Name::Extra(Role::Reader, id)
                if replay.lacks(Rule::RemoveADeadReadersSecondClaim)
                    && matches!(
                        replay.last_call.get(),
                        Some(Call::Remove(Name::Extra(Role::Break, _)))
                    )
                    && id.who != replay.who =>
            {
                return Ok(());
            }
            Name::Claim if replay.memory().is_releasing && replay.lacks(Rule::RemoveOurClaim) => {
                return Ok(());
            }
            _ => {}
        }
        replay.ask(Call::Remove(part.into())).map(drop)
    }

    fn leads_to(&self, part: Part, file: &File<'a>) -> io::Result<bool> {
        let &File::Real { replay, fd, origin, .. } = file else { return Ok(true) };
        let rule = match (origin, replay.last_call.get()) {
            _ if replay.memory().is_releasing => Rule::CheckThatItIsStillOurs,
            (Call::Open(Name::Sentinel), _) => Rule::CheckTheSentinelsName,
            (Call::Create(Name::Claim, _), _) => Rule::CheckANewClaimsName,
            (Call::Create(..), _) => Rule::CheckANewReadersName,
            (_, Some(Call::TryLock(_, Mode::Exclusive))) => Rule::CheckADeadClaimsName,
            _ => Rule::CheckThatItIsStillThere,
        };
        Ok(replay.lacks(rule) || replay.is(Call::LeadsTo(part.into(), fd))?)
    }

    fn extras(&self) -> io::Result<Vec<Extra>> {
        let last_call = self.replay.last_call.get();
        let Answer::Extras(extras) = self.replay.ask(Call::ListExtras)? else { unreachable!() };
        let shown = extras.iter().filter(|(role, _)| !self.replay.hides(*role, last_call));
        Ok(shown.map(|&(role, id)| Extra { role, nonce: id.into() }).collect())
    }

    fn remove_extras_folder(&self) -> bool {
        let replay = self.replay;
        !(replay.memory().is_releasing && replay.lacks(Rule::RemoveTheExtrasFolder))
            && replay.is(Call::RemoveExtrasFolder).unwrap_or(false)
    }

    fn try_lock(&self, file: &File<'a>, mut mode: Mode) -> io::Result<Flock> {
        let &File::Real { replay, fd, origin, .. } = file else { return Ok(Flock::Taken) };
        let is_own_sentinel = file.opened() == replay.memory().sentinel;
        let (rule, lie) = match (origin, mode) {
            _ if is_own_sentinel => (Rule::LockTheSentinel, Flock::Taken),
            (Call::Open(Name::Sentinel), _) => (Rule::TryASecondLock, Flock::Busy),
            (Call::Create(Name::Claim, _), _) => (Rule::LockANewClaim, Flock::Taken),
            (Call::Create(..), Mode::Shared) => (Rule::WithdrawOnlyUnderALock, Flock::Taken),
            (Call::Create(Name::Extra(Role::Reader, _), _), _) => {
                (Rule::LockANewReadersClaim, Flock::Taken)
            }
            (Call::Create(..), _) => (Rule::LockALocalDraft, Flock::Taken),
            (Call::Open(Name::Extra(..)), Mode::Exclusive) => (Rule::LockADeadExtra, Flock::Taken),
            (_, Mode::Shared) => (Rule::ProbeTheWitness, Flock::Taken),
            (_, Mode::Exclusive) => (Rule::LockADeadClaim, Flock::Taken),
        };
        if replay.lacks(rule) && replay.actor().job != Job::Mkit {
            return Ok(lie);
        } else if replay.lacks(Rule::ProbeInSharedMode) {
            mode = Mode::Exclusive;
        }
        let &Answer::Flock(flock) = replay.ask(Call::TryLock(fd, mode))? else { unreachable!() };
        if is_own_sentinel {
            replay.remember(|memory| memory.flock = Some(flock));
        }
        Ok(flock)
    }

    fn unlock(&self, file: &File<'a>) {
        if let Some(fd) = file.fd().filter(|_| !self.replay.lacks(Rule::Unlock)) {
            let _ = self.replay.ask(Call::Unlock(fd));
        }
    }

    fn read(&self, file: &File<'a>) -> io::Result<Record> {
        let replay = self.replay;
        let text = match *file {
            File::MadeUp(text) => text,
            File::Real { fd, origin, .. } => {
                let &Answer::Text(text) = replay.ask(Call::Read(fd))? else { unreachable!() };
                let is_claim = origin == Call::Open(Name::Claim);
                if is_claim
                    && matches!(replay.without, Some(Rule::ReadAgainAlone | Rule::JudgeAgainAlone))
                {
                    replay.remember(|memory| memory.last_read = text);
                }
                if matches!(origin, Call::Open(Name::Extra(Role::InPlace, _)))
                    && replay.lacks(Rule::TrustOnlyAWrittenSign)
                {
                    return Ok(Record { kind: Kind::Remote, ..Record::default() });
                }
                // Just after a removal, only the check for a needed sign reads the claim.
                let is_signs_check = is_claim && replay.memory().is_breaking;
                if is_signs_check
                    && replay.lacks(Rule::KeepANeededSign)
                    && replay.actor().job == Job::Clear
                {
                    return Ok(Record { kind: Kind::Unknown, ..Record::default() });
                }
                text
            }
        };
        Ok(text.map(|text| replay.record(text)).unwrap_or_default())
    }

    fn close(&self, file: File<'a>) -> io::Result<()> {
        let flushed = file.fd().map_or(Ok(()), |fd| self.replay.ask(Call::Flush(fd)).map(drop));
        if self.replay.lacks(Rule::CheckTheClose) { Ok(()) } else { flushed }
    }

    fn open_witness(&self, record: &Record) -> Option<File<'a>> {
        let (replay, (id, author)) = (self.replay, self.replay.author_of(record)?);
        if replay.actor().temp == Temp::Image && replay.lacks(Rule::CheckTheWitnessesIdentity) {
            return Some(File::MadeUp(None));
        }
        let is_seen =
            replay.actor().sees_witness_of(author) && !replay.lacks(Rule::LookForTheWitness);
        is_seen.then(|| replay.file(Call::Open(Name::Witness(id))).ok()?)?
    }

    fn remove_witness(&self, record: &Record) {
        if let Some(nonce) = record.nonce {
            let _ = self.replay.ask(Call::Remove(Name::Witness(nonce.into())));
        }
    }

    fn open_beneath(&self, part: Part, record: &Record) -> Option<(Self, File<'a>)> {
        let replay = self.replay;
        if !replay.actor().sees_beneath() || replay.lacks(Rule::LookBeneath) {
            return None;
        }
        let author =
            record.nonce.map(Id::from).filter(|_| !replay.lacks(Rule::CheckTheFileBeneath));
        let file = replay.file(Call::OpenBeneath(part.into(), author)).ok()??;
        Some((Self { replay, is_beneath: true }, file))
    }

    fn view_of(&self, sentinel: &File<'a>) -> Option<SentinelView> {
        let (_, epoch) =
            sentinel.opened().filter(|_| !self.replay.lacks(Rule::JudgeByTheSentinel))?;
        Some(self.replay.view(self.replay.actor(), epoch))
    }

    fn is_our_system(&self, record: &Record) -> bool {
        let is_ours =
            |(_, author): (Id, Actor)| author.is_windows() == self.replay.actor().is_windows();
        self.replay.lacks(Rule::JudgeOnlyOurSystem)
            || self.replay.author_of(record).is_some_and(is_ours)
    }

    fn may_be_old_and_unwritten(&self, claim: &File<'a>) -> bool {
        let fd = claim.fd().filter(|_| !self.replay.lacks(Rule::WaitForVersion1ToWrite));
        fd.is_some_and(|fd| self.replay.is(Call::MayBeOldAndUnwritten(fd)).unwrap_or(true))
    }

    fn was_lost_in_power_cut(&self, claim: &File<'a>) -> bool {
        let Some(fd) = claim.fd() else { return true };
        !self.replay.lacks(Rule::NoticeAPowerCut)
            && self.replay.is(Call::WasLostInPowerCut(fd)).unwrap_or(false)
    }

    fn is_old_author_alive(&self, record: &Record) -> Option<bool> {
        let (id, author) = self.replay.author_of(record)?;
        let shares_pids = self.replay.actor().sees_witness_of(author);
        shares_pids.then(|| self.replay.is(Call::IsAlive(id.who)).ok())?
    }
}

/// The author of one attempt.
pub(super) struct Signer<'a> {
    pub(super) replay: &'a Replay<'a>,
    pub(super) id: Id,
    pub(super) mode: Mode,
    pub(super) prepared: Option<Arc<File<'a>>>,
    pub(super) witness: OnceCell<Option<File<'a>>>,
}

impl Signer<'_> {
    /// Unlocks the witness, and removes it unless a claim may still name it.
    pub(super) fn finish(self, is_claim_gone: bool) {
        if self.witness.into_inner().flatten().is_some() && is_claim_gone {
            let _ = self.replay.ask(Call::Remove(Name::Witness(self.id)));
        }
    }
}

impl<'a> Author<Folder<'a>> for Signer<'a> {
    fn nonce(&self) -> Nonce {
        self.id.into()
    }

    fn mode(&self) -> Mode {
        self.mode
    }

    fn write(
        &self,
        _: &Folder<'a>,
        file: &File<'a>,
        kind: Kind,
        sentinel: Option<&File<'a>>,
    ) -> io::Result<()> {
        let replay = self.replay;
        if kind == Kind::Remote && replay.actor().temp != Temp::Missing {
            let create = || replay.file(Call::CreateLocked(Name::Witness(self.id), None)).ok()?;
            self.witness.get_or_init(create);
        }
        let sentinel = sentinel.and_then(File::opened).filter(|_| kind == Kind::Remote);
        let text =
            Text { id: self.id, kind, mode: self.mode, sentinel: sentinel.map(|(_, epoch)| epoch) };
        file.fd().map_or(Ok(()), |fd| replay.ask(Call::Write(fd, text)).map(drop))
    }

    fn place_prepared(&self, _: &Folder<'a>) -> Option<io::Result<Arc<File<'a>>>> {
        let (file, name) = (self.prepared.as_ref()?, Name::Prepared(self.id.who));
        let call = match self.replay.actor().prepared? {
            Prepared::Ticket => Call::Rename(name, Name::Claim),
            Prepared::BatchClaim => Call::Link(name, Name::Claim),
        };
        Some(self.replay.ask(call).map(|_| Arc::clone(file)))
    }

    fn may_start_round(&self, _: usize) -> bool {
        self.replay.remember(|memory| (memory.last_read, memory.is_refused) = (None, false));
        self.replay.ask(Call::Round).is_ok()
    }
}
