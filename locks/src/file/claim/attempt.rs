//! One attempt at a lock, which never waits, and its release.

use std::sync::Arc;

use super::disk::{Author, Disk, Obstacle, Stop, is_forbidden, is_full};
use super::judge::{Finding, Judge, Verdict, read};
use super::record::{Kind, Nonce};
use crate::file::part::{Part, Role};
use crate::sys::{Flock, Mode};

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
    // Making the folder is most of a further reader's cost, so it stays while the first does.
    let is_last = |part| part == Part::Claim || !matches!(disk.open(Part::Claim), Ok(Some(_)));
    if claim.is_some_and(|claim| claim.has_extras && is_last(claim.part)) {
        disk.remove_extras_folder();
    }
    is_gone
}

pub(super) fn withdraw<D: Disk>(disk: &D, claim: &Claim<D::File>) -> bool {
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
        let judge = || self.judge.judge(Part::Claim).map_err(Part::Claim.failed());
        let is_readers = |found: &Finding<D>| {
            found.record.mode == Mode::Shared && found.verdict != Verdict::Dead
        };
        for _ in (0..).take_while(|rounds| self.author.may_start_round(*rounds)) {
            if let Some((mut claim, extras)) = self.place()? {
                claim.has_extras |= self.is_reader() || !extras.is_empty();
                return match self.clear_extras(&extras) {
                    Ok(()) => Ok(claim),
                    Err(stop) => {
                        withdraw(self.disk(), &claim);
                        Err(stop)
                    }
                };
            }
            // On a local disk the sentinel has kept most writers out, which spares a look.
            if self.is_reader()
                && as_further_reader.is_none()
                && (self.kind == Kind::Local || judge()?.as_ref().is_some_and(is_readers))
            {
                *as_further_reader = self.publish(Role::Reader)?;
            }
            let Some(found) = judge()? else { continue };
            if !(self.is_reader() && is_readers(&found)) {
                self.remove_claim(found)?;
            } else if let Some(claim) = as_further_reader.take() {
                // We saw no writer after we showed ourselves, so any later one will see us.
                return Ok(claim);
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
}
