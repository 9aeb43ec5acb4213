//! The lock that a request is at, and keeping its sentinel open.

use std::io::ErrorKind;
use std::sync::Arc;

use super::claim::disk::{Obstacle, is_forbidden};
use super::claim::files::Files;
use super::part::Part;
use super::wait::GRACE;
use crate::error::Error;
use crate::sys;

/// The lock that is being asked for, with its sentinel if that is open.
#[derive(Debug)]
pub(super) struct Target {
    pub(super) files: Files,
    pub(super) sentinel: Option<sys::File>,
    pub(super) has_queue: bool,
}

impl Target {
    /// The sentinel stays open during a wait, so that a waiter creates none in a folder that is being removed.
    pub(super) fn open_sentinel(&mut self) -> Result<Result<(), Obstacle>, Error> {
        if self.sentinel.is_some() {
            return Ok(Ok(()));
        }
        match self.files.open_sentinel() {
            Ok(sentinel) => self.sentinel = Some(sentinel),
            Err(cause) if cause.kind() == ErrorKind::WouldBlock => {
                return Ok(Err(Obstacle::Passing));
            }
            Err(cause) if is_forbidden(&cause) && self.may_be_new() => {
                return Ok(Err(Obstacle::Passing));
            }
            Err(cause) => return Err(self.files.error(Part::Sentinel, cause)),
        }
        Ok(Ok(()))
    }

    pub(super) fn reopen(&mut self) -> Result<sys::File, Error> {
        self.files.follow_to_sentinel().map_err(|cause| self.files.error(Part::Sentinel, cause))
    }

    /// The same lock in the folder that has taken this one's place, if one has.
    pub(super) fn successor(&self) -> Option<Self> {
        let Files { lock, open, .. } = &self.files;
        let now = lock.folder.follow().ok().filter(|now| now.dir.id() != open.dir.id())?;
        Some(Self { files: Files::in_dir(Arc::clone(lock), now), sentinel: None, has_queue: true })
    }

    /// Whether another user may be between creating the sentinel and opening it to us.
    fn may_be_new(&self) -> bool {
        let found = self.files.open.dir.metadata(&self.files.relative(Part::Sentinel));
        let is_new = |found: sys::Metadata| found.modified.elapsed().is_ok_and(|age| age < GRACE);
        found.is_ok_and(is_new) && self.files.ensure_writable().is_ok()
    }
}
