//! Giving a record of ours the claim's name, or a name among the extras.

use std::io::ErrorKind;
use std::sync::Arc;

use super::attempt::{Attempt, Claim, has_nonce, withdraw};
use super::disk::{Author, Disk, Obstacle, Stop};
use super::record::Kind;
use crate::file::part::{Extra, Part, Role};
use crate::sys::{Flock, Mode};

/// A new claim, and the extras that were there at some moment after it got its name.
type Placed<F> = Option<(Claim<F>, Vec<Extra>)>;

impl<D: Disk, A: Author<D>> Attempt<'_, D, A> {
    /// Gives the claim's name to a record of ours. `None` if the name was someone else's.
    pub(super) fn place(&self) -> Result<Placed<D::File>, Stop> {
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

    fn claim_at(&self, part: Part, file: Option<Arc<D::File>>) -> Claim<D::File> {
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
            // Beside a sign, a breaker that cannot see our lock may be about to remove our claim.
            // It stays incomplete, so that nothing but a breaker takes it from under that one.
            if extras.iter().any(|extra| extra.role == Role::InPlace) {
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
            Err(cause) if cause.kind() == ErrorKind::Unsupported && file.is_none() => {
                self.create_in_place()?
            }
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
    /// breakers away meanwhile, and the sign lets them in if we die.
    fn create_in_place(&self) -> Result<bool, Stop> {
        let (disk, sign) = (self.disk(), self.own(Role::InPlace));
        let create = || {
            // An empty sign holds off new local claims. Breakers trust only a written one, which
            // must never stand beside a local claim that is about to be written.
            let Some(empty) = disk.create(sign, Kind::Remote)? else { return Ok(false) };
            if disk.open(Part::Claim)?.is_some() {
                return Ok(false);
            }
            self.write(&empty).and_then(|()| disk.close(empty))?;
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

    /// Puts a record among the extras. `None` if someone removed it before it was ready.
    pub(super) fn publish(&self, role: Role) -> Result<Option<Claim<D::File>>, Stop> {
        let (disk, draft, part) = (self.disk(), self.own(Role::Draft), self.own(role));
        if self.kind == Kind::Local {
            // A ticket's nonce is used again. If we once failed to remove this name, its file
            // looks dead, and someone who is about to remove that one must not remove the next.
            self.remove_busy_extra(Extra { role, nonce: self.author.nonce() })?;
            if role == Role::Reader && disk.sees_every_lock() {
                return self.create_locked_extra(part).map_err(part.failed());
            }
        }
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

    /// Quicker than a draft. Like a local claim, the file can be lost until it is locked.
    fn create_locked_extra(&self, part: Part) -> std::io::Result<Option<Claim<D::File>>> {
        let disk = self.disk();
        let Some(file) = disk.create(part, Kind::Local)? else { return Ok(None) };
        if disk.try_lock(&file, Mode::Exclusive)? != Flock::Taken {
            // Someone is removing it, or else is only looking at it.
            if disk.try_lock(&file, Mode::Shared)? == Flock::Taken {
                disk.remove(part)?;
            }
            return Ok(None);
        }
        let _ = self.write(&file);
        Ok(disk.leads_to(part, &file)?.then(|| self.claim_at(part, Some(Arc::new(file)))))
    }
}

/// Someone removed our draft.
fn is_lost(cause: &std::io::Error) -> bool {
    matches!(cause.kind(), ErrorKind::NotFound | ErrorKind::StaleNetworkFileHandle)
}
