//! Whether the author of a claim or a ticket is alive. Taking, `status`, `clear` and messages all ask here.
//!
//! An author is dead only on positive evidence. Evidence that it lives always wins, and
//! missing evidence proves nothing.

use std::io::{self, ErrorKind};

use super::disk::{Disk, Obstacle};
use super::record::{Kind, Record};
use crate::file::part::{Part, Role};
use crate::sys::{Flock, Mode};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(in crate::file) enum Verdict {
    Live,
    Dead,
    /// It cannot be told from here.
    Unknown,
    /// It cannot be told yet.
    Unsettled,
}

/// What the judge found in one file.
pub(in crate::file) struct Finding<D: Disk> {
    pub(in crate::file) record: Record,
    pub(in crate::file) verdict: Verdict,
    /// The file that the author keeps locked while it lives. A local record is its own witness.
    pub(in crate::file) witness: Option<D::File>,
    /// The local disk that has the file, if we see it through a remote mount.
    pub(super) beneath: Option<D>,
}

impl<D: Disk> Finding<D> {
    fn new(record: Record, verdict: Verdict) -> Self {
        Self { record, verdict, witness: None, beneath: None }
    }

    /// Succeeds only if the author of `part` is dead.
    pub(super) fn ensure_dead(&self, part: Part) -> Result<(), Obstacle> {
        match self.verdict {
            Verdict::Dead => Ok(()),
            Verdict::Live => Err(Obstacle::Live(part)),
            Verdict::Unknown => Err(Obstacle::Unknown(part)),
            Verdict::Unsettled => Err(Obstacle::Passing),
        }
    }
}

pub(in crate::file) struct Judge<'a, D: Disk> {
    pub(super) disk: &'a D,
    /// The sentinel, if we have it locked, and how.
    pub(super) sentinel: Option<(&'a D::File, Mode)>,
}

impl<'a, D: Disk> Judge<'a, D> {
    /// For someone who holds nothing.
    pub(in crate::file) fn onlooker(disk: &'a D) -> Self {
        Self { disk, sentinel: None }
    }

    /// `None` if there is no such file, or it went while we looked.
    pub(in crate::file) fn judge(&self, part: Part) -> io::Result<Option<Finding<D>>> {
        let file = match self.disk.open(part) {
            Ok(Some(file)) => file,
            Ok(None) => return Ok(None),
            // Its creator has not yet undone a strict umask.
            Err(cause) if cause.kind() == ErrorKind::PermissionDenied => {
                return Ok(Some(Finding::new(Record::default(), Verdict::Unknown)));
            }
            Err(cause) => return Err(cause),
        };
        let record = self.disk.read(&file)?;
        let finding = match record.kind {
            Kind::Incomplete => self.incomplete(part, record, file)?,
            _ if !self.disk.is_our_system(&record) => Finding::new(record, Verdict::Unknown),
            Kind::Local => self.local(part, record, file)?,
            Kind::Remote => {
                drop(file);
                self.remote(record)?
            }
            Kind::OldRemote => match self.disk.is_old_author_alive(&record) {
                Some(true) => Finding::new(record, Verdict::Live),
                Some(false) if record.nonce.is_some() => Finding::new(record, Verdict::Dead),
                _ => Finding::new(record, Verdict::Unknown),
            },
            Kind::Unknown => Finding::new(record, Verdict::Unknown),
        };
        // An author that released meanwhile looks dead, or leaves no evidence at all.
        let is_current = finding.verdict == Verdict::Live || self.is_still_there(part, &finding)?;
        Ok(is_current.then_some(finding))
    }

    fn is_still_there(&self, part: Part, finding: &Finding<D>) -> io::Result<bool> {
        match (&finding.witness, finding.record.kind) {
            (Some(itself), Kind::Local | Kind::Incomplete) => {
                finding.beneath.as_ref().unwrap_or(self.disk).leads_to(part, itself)
            }
            _ => Ok(read(self.disk, part)?.is_some_and(|again| {
                (again.kind, again.nonce) == (finding.record.kind, finding.record.nonce)
            })),
        }
    }

    /// The probe is shared, so that two judges never take each other for the author.
    fn by_witness(&self, record: Record, witness: D::File) -> io::Result<Finding<D>> {
        let verdict = match self.disk.try_lock(&witness, Mode::Shared)? {
            Flock::Busy => Verdict::Live,
            Flock::Taken => {
                self.disk.unlock(&witness);
                Verdict::Dead
            }
            Flock::Unsupported => return Ok(Finding::new(record, Verdict::Unknown)),
        };
        Ok(Finding { witness: Some(witness), ..Finding::new(record, verdict) })
    }

    fn local(&self, part: Part, record: Record, file: D::File) -> io::Result<Finding<D>> {
        if self.disk.is_local() {
            return self.by_witness(record, file);
        }
        drop(file);
        Ok(match self.disk.open_beneath(part, &record) {
            Some((disk, file)) => Finding { beneath: Some(disk), ..self.by_witness(record, file)? },
            None => Finding::new(record, Verdict::Unknown),
        })
    }

    fn remote(&self, record: Record) -> io::Result<Finding<D>> {
        if let Some(witness) = self.disk.open_witness(&record) {
            return self.by_witness(record, witness);
        }
        let verdict = self.by_sentinel(&record)?;
        Ok(Finding::new(record, verdict))
    }

    /// For a fresh container, which has no witness: the author had a lock on the sentinel that it
    /// could not have kept while we have ours.
    fn by_sentinel(&self, record: &Record) -> io::Result<Verdict> {
        let disk = self.disk;
        let is_same = |sentinel: &D::File| {
            let views = record.sentinel.as_ref().zip(disk.view_of(sentinel));
            views.is_some_and(|(theirs, ours)| ours.matches(theirs))
        };
        let open_same = || Ok::<_, io::Error>(disk.open(Part::Sentinel)?.filter(is_same));
        // Some mounts grant every lock, so ours counts only if a second one is refused.
        let by_our_lock = || {
            let Some(second) = open_same()? else { return Ok(Verdict::Unknown) };
            let answer = disk.try_lock(&second, Mode::Exclusive)?;
            disk.unlock(&second);
            Ok(if answer == Flock::Busy { Verdict::Dead } else { Verdict::Unknown })
        };
        match self.sentinel {
            _ if record.sentinel.is_none() => Ok(Verdict::Unknown),
            Some((_, Mode::Shared)) if record.mode == Mode::Shared => Ok(Verdict::Unknown),
            Some((ours, _)) if is_same(ours) => by_our_lock(),
            Some(_) => Ok(Verdict::Unknown),
            None => {
                let Some(ours) = open_same()? else { return Ok(Verdict::Unknown) };
                let verdict = match disk.try_lock(&ours, Mode::Exclusive) {
                    Ok(Flock::Taken) => by_our_lock(),
                    Ok(Flock::Busy) => Ok(Verdict::Live),
                    Ok(Flock::Unsupported) | Err(_) => Ok(Verdict::Unknown),
                };
                disk.unlock(&ours);
                verdict
            }
        }
    }

    /// Such a file is a local one that is not yet written, or one of the three exceptions below.
    /// `Dead` holds for a claim only once no other process has a live break file.
    fn incomplete(&self, part: Part, record: Record, file: D::File) -> io::Result<Finding<D>> {
        let disk = self.disk;
        if disk.is_local() && disk.sees_every_lock() {
            let mut finding = self.by_witness(record, file)?;
            let is_doubtful = |claim| part == Part::Claim && disk.may_be_old_and_unwritten(claim);
            if finding.verdict == Verdict::Dead && finding.witness.as_ref().is_some_and(is_doubtful)
            {
                finding.verdict = Verdict::Unsettled;
            }
            return Ok(finding);
        }
        let is_dead = disk.was_lost_in_power_cut(&file)
            || (part == Part::Claim && self.has_written_sign()?);
        Ok(Finding::new(record, if is_dead { Verdict::Dead } else { Verdict::Unknown }))
    }

    fn has_written_sign(&self) -> io::Result<bool> {
        for sign in self.disk.extras()?.into_iter().filter(|it| it.role == Role::InPlace) {
            if read(self.disk, Part::Extra(sign))?.is_some_and(|it| it.kind != Kind::Incomplete) {
                return Ok(true);
            }
        }
        Ok(false)
    }
}

/// The file as it reads now. `None` if there is none.
pub(in crate::file) fn read<D: Disk>(disk: &D, part: Part) -> io::Result<Option<Record>> {
    disk.open(part)?.map(|file| disk.read(&file)).transpose()
}
