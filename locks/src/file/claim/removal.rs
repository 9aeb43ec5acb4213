//! Removing what dead authors left.
//!
//! A local file is removed under its own lock. Any other extra has a name of its own, so it is
//! simply removed. The claim's name is reused, so two breakers must not both act on one verdict:
//! any other claim is removed under a break file.

use std::io::ErrorKind;

use super::attempt::{Attempt, has_nonce};
use super::disk::{Author, Disk, Obstacle, RETRIES, Stop, is_full};
use super::judge::{Finding, Verdict};
use super::record::{Kind, Nonce};
use crate::file::part::{Extra, Part, Role};
use crate::sys::{Flock, Mode};

/// Removes every file of the lock whose author is provably dead, without taking the lock.
///
/// It succeeds if no claim is left. `author` asks for the sentinel in exclusive mode.
pub(in crate::file) fn clear<D: Disk>(
    disk: &D,
    sentinel: &D::File,
    author: &impl Author<D>,
) -> Result<(), Stop> {
    let flock = disk.try_lock(sentinel, author.mode()).map_err(Part::Sentinel.failed())?;
    let attempt = Attempt::new(disk, author, sentinel, flock);
    let cleared = attempt.clear();
    disk.unlock(sentinel);
    disk.remove_extras_folder();
    cleared
}

impl<D: Disk, A: Author<D>> Attempt<'_, D, A> {
    fn clear(&self) -> Result<(), Stop> {
        let claim = match self.judge.judge(Part::Claim).map_err(Part::Claim.failed())? {
            Some(found) => self.remove_claim(found),
            None => Ok(()),
        };
        let extras = self.disk().extras().map_err(Part::Claim.failed())?;
        let has_break_files =
            extras.iter().any(|it| matches!(it.role, Role::Break | Role::InPlace));
        let breakers = if has_break_files { self.alone(|| Ok(())) } else { Ok(()) };
        let others = extras.iter().filter(|it| matches!(it.role, Role::Draft | Role::Reader));
        others.map(|extra| self.remove_extra(*extra)).fold(claim.and(breakers), Result::and)
    }

    /// Succeeds once the claim that was found is gone, by our hand or another's.
    pub(super) fn remove_claim(&self, found: Finding<D>) -> Result<(), Stop> {
        let is_local = matches!(found.record.kind, Kind::Local | Kind::Incomplete);
        let has_sentinel = self.kind == Kind::Local && self.judge.sentinel.is_some();
        if found.verdict == Verdict::Live && is_local && has_sentinel {
            // Its holder would have the sentinel. So this is a breaker, a holder in the middle of
            // dying or of being born, or one whose sentinel was deleted.
            return Err(Obstacle::Passing.into());
        }
        found.ensure_dead(Part::Claim)?;
        let (disk, record) = (self.disk(), &found.record);
        match (record.kind, record.nonce) {
            (Kind::Local, _) => self.remove_judged(Part::Claim, &found),
            (Kind::Remote, Some(nonce)) => {
                self.alone(|| self.remove_with_nonce(nonce))?;
                // A reader can die with two claims, and the second could not be judged later.
                let is_last =
                    record.mode == Mode::Exclusive || disk.remove(Role::Reader.of(nonce)).is_ok();
                if is_last && !record.is_in_batch && found.witness.is_some() {
                    disk.remove_witness(record);
                }
                Ok(())
            }
            (Kind::OldRemote, Some(nonce)) => self.alone(|| self.remove_as_version_1(nonce)),
            _ => {
                drop(found);
                self.alone(|| {
                    match self.judge.judge(Part::Claim).map_err(Part::Claim.failed())? {
                        Some(again) if again.record.kind == Kind::Incomplete => {
                            // Its creator was only slow, and may be a reader like us.
                            if again.verdict == Verdict::Live {
                                return Err(Obstacle::Passing.into());
                            }
                            again.ensure_dead(Part::Claim)?;
                            self.remove_judged(Part::Claim, &again)
                        }
                        _ => Ok(()),
                    }
                })
            }
        }
    }

    /// Whoever has a local file locked may remove its name, and nobody else.
    fn remove_judged(&self, part: Part, found: &Finding<D>) -> Result<(), Stop> {
        let disk = found.beneath.as_ref().unwrap_or(self.disk());
        let remove = || {
            let Some(file) = &found.witness else { return disk.remove(part) };
            if disk.try_lock(file, Mode::Exclusive)? != Flock::Taken {
                return Err(ErrorKind::WouldBlock.into());
            }
            let is_named = disk.leads_to(part, file);
            let removed = is_named.and_then(|is| if is { disk.remove(part) } else { Ok(()) });
            disk.unlock(file);
            removed
        };
        remove().map_err(part.failed())
    }

    fn remove_with_nonce(&self, nonce: Nonce) -> Result<(), Stop> {
        let disk = self.disk();
        let remove = |is_same| if is_same { disk.remove(Part::Claim) } else { Ok(()) };
        has_nonce(disk, nonce).and_then(remove).map_err(Part::Claim.failed())
    }

    /// Version 1 knows only its own kind of break file, so we take that too.
    fn remove_as_version_1(&self, nonce: Nonce) -> Result<(), Stop> {
        let (disk, break_file) = (self.disk(), Part::OldBreakFile(nonce));
        if disk.create(break_file, Kind::Remote).map_err(break_file.failed())?.is_none() {
            return Err(Obstacle::Unknown(break_file).into());
        }
        let removed = self.remove_with_nonce(nonce);
        disk.remove(break_file).map_err(break_file.failed())?;
        removed
    }

    /// Runs `work` while we have the only live break file. Each contender shows its own before
    /// it looks for the others, so of any two at least one sees the other and gives way.
    pub(super) fn alone<T>(&self, work: impl FnOnce() -> Result<T, Stop>) -> Result<T, Stop> {
        let disk = self.disk();
        let publish = || self.publish(Role::Break).transpose();
        let ours = match std::iter::repeat_with(publish).take(RETRIES).flatten().next() {
            // On a full disk no other breaker can start, and the sentinel keeps out the local ones.
            Some(Err(Stop::Failed(_, cause)))
                if is_full(&cause)
                    && self.kind == Kind::Local
                    && matches!(self.judge.sentinel, Some((_, Mode::Exclusive))) =>
            {
                None
            }
            Some(published) => Some(published?),
            None => return Err(Obstacle::Passing.into()),
        };
        let outcome = self.other_breakers_are_dead().and_then(|signs| {
            let done = work()?;
            self.remove_signs(&signs);
            Ok(done)
        });
        if let Some(ours) = ours {
            let _ = disk.remove(ours.part);
        }
        outcome
    }

    /// Removes their break files, and returns the in-place signs that they left.
    fn other_breakers_are_dead(&self) -> Result<Vec<Extra>, Stop> {
        let mut extras = self.disk().extras().map_err(Part::Claim.failed())?;
        extras.retain(|extra| extra.nonce != self.author.nonce());
        for &extra in extras.iter().filter(|extra| extra.role == Role::Break) {
            self.remove_busy_extra(extra)?;
        }
        extras.retain(|extra| extra.role == Role::InPlace);
        Ok(extras)
    }

    /// A sign stays for as long as there is an incomplete claim that it may explain.
    fn remove_signs(&self, signs: &[Extra]) {
        let disk = self.disk();
        let is_needless = || {
            let claim = super::judge::read(disk, Part::Claim);
            claim.is_ok_and(|claim| claim.is_none_or(|claim| claim.kind != Kind::Incomplete))
        };
        if !signs.is_empty() && is_needless() {
            for &sign in signs {
                let _ = disk.remove(Part::Extra(sign));
            }
        }
    }

    /// For an extra that stays locked for only a few system calls.
    pub(super) fn remove_busy_extra(&self, extra: Extra) -> Result<(), Stop> {
        self.remove_extra(extra).map_err(|stop| match stop {
            Stop::Blocked(Obstacle::Live(_)) => Obstacle::Passing.into(),
            other => other,
        })
    }

    /// Succeeds if the extra is gone. A draft goes unless its author is known to live.
    fn remove_extra(&self, extra: Extra) -> Result<(), Stop> {
        let part = Part::Extra(extra);
        let Some(found) = self.judge.judge(part).map_err(part.failed())? else { return Ok(()) };
        if extra.role != Role::Draft {
            found.ensure_dead(part)?;
            if found.record.kind != Kind::Remote {
                return self.remove_judged(part, &found);
            }
        } else if found.verdict == Verdict::Live {
            return Ok(());
        }
        drop(found);
        self.disk().remove(part).map_err(part.failed())
    }

    /// For the author of a new claim: no reader may be left beside a writer. The rest is tidying.
    pub(super) fn clear_extras(&self, extras: &[Extra]) -> Result<(), Stop> {
        let others = || extras.iter().copied().filter(|extra| extra.nonce != self.author.nonce());
        let mut readers = others().filter(|extra| extra.role == Role::Reader);
        let readers = readers.try_for_each(|reader| self.remove_extra(reader));
        if self.author.mode() == Mode::Exclusive {
            readers?;
        }
        for extra in others().filter(|extra| matches!(extra.role, Role::Draft | Role::Break)) {
            let _ = self.remove_extra(extra);
        }
        if others().any(|extra| extra.role == Role::InPlace) {
            let _ = self.alone(|| Ok(()));
        }
        Ok(())
    }
}
