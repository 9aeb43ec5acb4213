//! One attempt at a lock, which never waits, and its release.

use std::io::ErrorKind;
use std::sync::Arc;

use super::disk::{Author, Disk, Obstacle, Stop, is_forbidden, is_full};
use super::judge::{Judge, Verdict, read};
use super::record::{Kind, Nonce};
use crate::file::part::{Extra, Part, Role};
use crate::sys::{Flock, Mode};

/// A retry follows another process's progress, so a long run of them means a busy lock.
pub(super) const RETRIES: usize = 8;

/// Our claim, with what release needs to recognise it.
#[derive(Debug)]
pub(in crate::file) struct Claim<F> {
    pub(in crate::file) part: Part,
    pub(in crate::file) nonce: Nonce,
    /// A local claim stays open and locked. The locks of a batch can share one.
    pub(in crate::file) file: Option<Arc<F>>,
    /// The extras' folder may be there for us to remove.
    pub(super) has_extras: bool,
}

/// A new claim, and the extras that were there at some moment after it got its name.
type Placed<F> = Option<(Claim<F>, Vec<Extra>)>;

pub(super) struct Attempt<'a, D: Disk, A> {
    pub(super) judge: Judge<'a, D>,
    pub(super) author: &'a A,
    /// What the records of this attempt are: `Local` or `Remote`.
    pub(super) kind: Kind,
}

/// Tries once for the lock. On success `sentinel` is locked; otherwise nothing is held.
///
/// There is no claim where a reader may not write the folder, or a local disk has no room for one.
pub(in crate::file) fn attempt<D: Disk>(
    disk: &D,
    sentinel: &D::File,
    author: &impl Author<D>,
) -> Result<Option<Claim<D::File>>, Stop> {
    let flock = disk.try_lock(sentinel, author.mode()).map_err(Part::Sentinel.failed())?;
    if flock == Flock::Busy {
        return Err(Obstacle::Sentinel.into());
    }
    // A lock on a file that the path no longer leads to excludes no newcomer.
    let outcome = match disk.leads_to(Part::Sentinel, sentinel) {
        Ok(true) => Attempt::new(disk, author, sentinel, flock).claim_if_possible(),
        Ok(false) => Err(Obstacle::Replaced.into()),
        Err(cause) => Err(Part::Sentinel.failed()(cause)),
    };
    if outcome.is_err() {
        disk.unlock(sentinel);
    }
    outcome
}

/// Removes our claim, if it is still ours, and then unlocks the sentinel.
///
/// False if the claim may still be there. It is then left to the judge.
pub(in crate::file) fn release<D: Disk>(
    disk: &D,
    sentinel: &D::File,
    claim: Option<&Claim<D::File>>,
) -> bool {
    let is_gone = claim.is_none_or(|claim| withdraw(disk, claim));
    disk.unlock(sentinel);
    if claim.is_some_and(|claim| claim.has_extras) {
        disk.remove_extras_folder();
    }
    is_gone
}

fn withdraw<D: Disk>(disk: &D, claim: &Claim<D::File>) -> bool {
    let is_ours = match (claim.part, &claim.file) {
        (Part::Claim, Some(file)) => disk.leads_to(Part::Claim, file),
        // By content, since remote file systems cache which file a name leads to.
        (Part::Claim, None) => has_nonce(disk, claim.nonce),
        _ => Ok(true),
    };
    is_ours.and_then(|is_ours| if is_ours { disk.remove(claim.part) } else { Ok(()) }).is_ok()
}

pub(super) fn has_nonce<D: Disk>(disk: &D, nonce: Nonce) -> std::io::Result<bool> {
    Ok(read(disk, Part::Claim)?.is_some_and(|record| record.nonce == Some(nonce)))
}

impl<'a, D: Disk, A: Author<D>> Attempt<'a, D, A> {
    /// `flock` is the answer to the author's try for the sentinel.
    pub(super) fn new(disk: &'a D, author: &'a A, sentinel: &'a D::File, flock: Flock) -> Self {
        let sentinel = (flock == Flock::Taken).then_some((sentinel, author.mode()));
        let is_local = disk.is_local() && flock != Flock::Unsupported;
        let kind = if is_local { Kind::Local } else { Kind::Remote };
        Self { judge: Judge { disk, sentinel }, author, kind }
    }

    pub(super) fn disk(&self) -> &'a D {
        self.judge.disk
    }

    pub(super) fn own(&self, role: Role) -> Part {
        role.of(self.author.nonce())
    }

    fn is_reader(&self) -> bool {
        self.author.mode() == Mode::Shared
    }

    fn claim_if_possible(&self) -> Result<Option<Claim<D::File>>, Stop> {
        let mut as_further_reader = None;
        let outcome = self.claim(&mut as_further_reader);
        // It is still here only if it was not needed after all.
        if let Some(unused) = as_further_reader {
            withdraw(self.disk(), &unused);
        }
        if outcome.is_err() {
            self.disk().remove_extras_folder();
        }
        // gc needs the lock to free the disk, and on a local one the sentinel excludes by itself.
        let can_do_without = |cause| {
            (self.kind == Kind::Local && is_full(cause))
                || (self.is_reader() && self.judge.sentinel.is_some() && is_forbidden(cause))
        };
        match outcome {
            Err(Stop::Failed(_, ref cause)) if can_do_without(cause) => {
                self.ensure_unclaimed().map(|()| None)
            }
            outcome => outcome.map(Some),
        }
    }

    fn claim(
        &self,
        as_further_reader: &mut Option<Claim<D::File>>,
    ) -> Result<Claim<D::File>, Stop> {
        for _ in 0..RETRIES {
            if let Some((mut claim, extras)) = self.place()? {
                claim.has_extras |= !extras.is_empty();
                return match self.clear_extras(&extras) {
                    Ok(()) => Ok(claim),
                    Err(stop) => {
                        withdraw(self.disk(), &claim);
                        Err(stop)
                    }
                };
            }
            let Some(found) = self.judge.judge(Part::Claim).map_err(Part::Claim.failed())? else {
                continue;
            };
            let is_readers = found.record.mode == Mode::Shared && found.verdict != Verdict::Dead;
            if !(self.is_reader() && is_readers) {
                self.remove_claim(found)?;
            } else if let Some(claim) = as_further_reader.take() {
                // We saw no writer after we showed ourselves, so any later one will see us.
                return Ok(claim);
            } else {
                *as_further_reader = self.publish(Role::Reader)?;
            }
        }
        Err(Obstacle::Passing.into())
    }

    /// For a hold without a claim: nobody whom it conflicts with may have one.
    fn ensure_unclaimed(&self) -> Result<(), Stop> {
        let extras = self.disk().extras().map_err(Part::Claim.failed())?;
        let readers = extras.into_iter().filter(|it| it.role == Role::Reader && !self.is_reader());
        for part in std::iter::once(Part::Claim).chain(readers.map(Part::Extra)) {
            match self.judge.judge(part).map_err(part.failed())? {
                Some(found) if !(self.is_reader() && found.record.mode == Mode::Shared) => {
                    found.ensure_dead(part)?;
                }
                _ => {}
            }
        }
        Ok(())
    }

    /// Gives the claim's name to a record of ours. `None` if the name was someone else's.
    fn place(&self) -> Result<Placed<D::File>, Stop> {
        let disk = self.disk();
        if self.kind == Kind::Local {
            match self.author.place_prepared(disk) {
                Some(Ok(file)) => return self.with_extras(self.claim_at(Part::Claim, Some(file))),
                Some(Err(cause)) if cause.kind() == ErrorKind::AlreadyExists => return Ok(None),
                _ if disk.sees_every_lock() => return self.create_locked(),
                _ => {}
            }
        }
        self.place_draft()
    }

    pub(super) fn claim_at(&self, part: Part, file: Option<Arc<D::File>>) -> Claim<D::File> {
        Claim { part, nonce: self.author.nonce(), file, has_extras: part != Part::Claim }
    }

    fn with_extras(&self, claim: Claim<D::File>) -> Result<Placed<D::File>, Stop> {
        match self.disk().extras() {
            Ok(extras) => Ok(Some((claim, extras))),
            Err(cause) => {
                withdraw(self.disk(), &claim);
                Err(Part::Claim.failed()(cause))
            }
        }
    }

    /// The way of a local disk. Until the new file is locked it looks dead, so it can be lost.
    fn create_locked(&self) -> Result<Placed<D::File>, Stop> {
        let disk = self.disk();
        let create = || {
            let Some(file) = disk.create(Part::Claim, Kind::Local)? else { return Ok(None) };
            if disk.try_lock(&file, Mode::Exclusive)? != Flock::Taken {
                return Ok(None);
            }
            let extras = disk.extras()?;
            // A breaker that cannot see our lock may be about to remove an incomplete claim.
            // Ours stays incomplete, so that nothing but a breaker takes it from under that one.
            if extras.iter().any(|extra| matches!(extra.role, Role::Break | Role::InPlace)) {
                return Ok(None);
            }
            // The lock on the file is the evidence, so a full disk need not stop us.
            let _ = self.author.write(disk, &file, Kind::Local, None);
            let is_ours = disk.leads_to(Part::Claim, &file)?;
            Ok(is_ours.then(|| (self.claim_at(Part::Claim, Some(Arc::new(file))), extras)))
        };
        create().map_err(Part::Claim.failed())
    }

    /// The way of everywhere else, by which a claim is complete from its first moment.
    fn place_draft(&self) -> Result<Placed<D::File>, Stop> {
        let (disk, draft) = (self.disk(), self.own(Role::Draft));
        let file = self.write_draft()?;
        let named = match file {
            Some(_) => disk.rename_new(draft, Part::Claim),
            None => disk.link(draft, Part::Claim),
        };
        let _ = disk.remove(draft);
        let is_placed = match named {
            Ok(()) => true,
            Err(cause) if cause.kind() == ErrorKind::Unsupported => self.create_in_place()?,
            // NFS can report a failure for a link that it made.
            Err(_) if has_nonce(disk, self.author.nonce()).is_ok_and(|is_ours| is_ours) => true,
            Err(cause) if matches!(cause.kind(), ErrorKind::AlreadyExists) || is_lost(&cause) => {
                false
            }
            Err(cause) => return Err(Part::Claim.failed()(cause)),
        };
        if !is_placed {
            return Ok(None);
        }
        let claim = self.claim_at(Part::Claim, file.map(Arc::new));
        if disk.remove_extras_folder() {
            return Ok(Some((claim, Vec::new())));
        }
        self.with_extras(Claim { has_extras: true, ..claim })
    }

    /// Where there are no hard links, the claim is empty for a moment. The break file keeps
    /// breakers away meanwhile, and the other file lets them in if we die.
    fn create_in_place(&self) -> Result<bool, Stop> {
        let (disk, sign) = (self.disk(), self.own(Role::InPlace));
        let create = || {
            // The sign must never stand beside a local claim that is about to be written.
            if disk.open(Part::Claim)?.is_some() {
                return Ok(false);
            }
            disk.create(sign, Kind::Remote)?;
            let Some(file) = disk.create(Part::Claim, Kind::Remote)? else { return Ok(false) };
            let written = self.write(&file).and_then(|()| disk.close(file));
            written.map(|()| true).inspect_err(|_| drop(disk.remove(Part::Claim)))
        };
        self.alone(|| {
            let created = create();
            let _ = disk.remove(sign);
            created.map_err(Part::Claim.failed())
        })
    }

    fn write(&self, file: &D::File) -> std::io::Result<()> {
        let sentinel = self.judge.sentinel.map(|(sentinel, _)| sentinel);
        self.author.write(self.disk(), file, self.kind, sentinel)
    }

    /// A local draft is returned, locked. A remote one is closed, since SMB cannot link an open file.
    fn write_draft(&self) -> Result<Option<D::File>, Stop> {
        let (disk, draft) = (self.disk(), self.own(Role::Draft));
        let file = disk.create(draft, self.kind).map_err(Part::Claim.failed())?;
        let write = |file: Option<D::File>| {
            let file = file.ok_or(ErrorKind::WouldBlock)?;
            if self.kind == Kind::Remote {
                return self.write(&file).and_then(|()| disk.close(file)).map(|()| None);
            }
            match disk.try_lock(&file, Mode::Exclusive)? {
                Flock::Taken => self.write(&file).map(|()| Some(file)),
                Flock::Busy | Flock::Unsupported => Err(ErrorKind::WouldBlock.into()),
            }
        };
        write(file).map_err(|cause| {
            let _ = disk.remove(draft);
            if is_lost(&cause) { Obstacle::Passing.into() } else { Part::Claim.failed()(cause) }
        })
    }

    /// Puts a complete record among the extras. `None` if someone removed the draft.
    pub(super) fn publish(&self, role: Role) -> Result<Option<Claim<D::File>>, Stop> {
        let (disk, draft, part) = (self.disk(), self.own(Role::Draft), self.own(role));
        let file = self.write_draft()?;
        match disk.rename(draft, part) {
            Ok(()) => Ok(Some(self.claim_at(part, file.map(Arc::new)))),
            Err(cause) => {
                // The rename may have happened all the same.
                let _ = (disk.remove(draft), disk.remove(part));
                if is_lost(&cause) { Ok(None) } else { Err(part.failed()(cause)) }
            }
        }
    }
}

/// Someone removed our draft.
fn is_lost(cause: &std::io::Error) -> bool {
    matches!(cause.kind(), ErrorKind::NotFound | ErrorKind::StaleNetworkFileHandle)
}
