//! One step of a request at run time: some locks of one level, which share a deadline.

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use super::lock::MAX_BATCH;
use super::lock_id::LockId;
use crate::error::Error;
use crate::event::Event;
use crate::file::options::{Cancel, DEFAULT_TIMEOUT, Mode, Options};

/// Looks for something to warn of, once the locks are held.
pub(super) type Warning = Arc<dyn Fn() -> Option<Event> + Send + Sync>;

/// A [`Lock`](crate::Lock) without its types.
#[derive(Clone)]
pub struct Wanted {
    pub(super) members: Members,
    pub(super) mode: Mode,
    pub(super) options: Options,
    pub(super) warning: Option<Warning>,
    pub(super) is_outermost: bool,
}

#[derive(Clone)]
pub(super) enum Members {
    One(LockId),
    Many(Vec<LockId>),
    /// Known only once the locks before them are held.
    Listed(Arc<Listing>),
    InvalidName(String, &'static str),
    TooMany,
}

pub(super) struct Listing {
    /// Must be held when the list is made.
    pub(super) parent: Wanted,
    pub(super) list: Box<dyn Fn() -> Result<Members, Error> + Send + Sync>,
}

impl Members {
    /// Reports a fault in how they were named.
    pub(super) fn check(&self) -> Result<(), Error> {
        match self {
            Self::One(_) | Self::Many(_) | Self::Listed(_) => Ok(()),
            Self::InvalidName(name, reason) => {
                Err(Error::InvalidName { name: name.clone(), reason })
            }
            Self::TooMany => Err(Error::BatchTooLarge),
        }
    }

    /// The locks in canonical order, each once. `require` checks that a listing's parent is held.
    pub(super) fn into_sorted(
        self,
        require: &dyn Fn(&Wanted) -> Result<(), Error>,
    ) -> Result<Vec<LockId>, Error> {
        match self {
            Self::One(lock) => Ok(vec![lock]),
            Self::Many(mut locks) => {
                locks.sort_by(LockId::canonical_cmp);
                locks.dedup_by(|later, earlier| later.canonical_cmp(earlier).is_eq());
                Ok(locks)
            }
            Self::Listed(listing) => {
                require(&listing.parent)?;
                (listing.list)()?.into_sorted(require)
            }
            refused => refused.check().map(|()| Vec::new()),
        }
    }
}

impl Wanted {
    pub(super) fn new(members: Members) -> Self {
        let options = Options { timeout: DEFAULT_TIMEOUT, ..Options::default() };
        Self { members, mode: Mode::Exclusive, options, warning: None, is_outermost: false }
    }

    /// The one lock that this names.
    pub(super) fn single(&self) -> Result<&LockId, Error> {
        self.members.check()?;
        match &self.members {
            Members::One(lock) => Ok(lock),
            _ => unreachable!("a single lock is named or invalid"),
        }
    }

    /// Joins single locks of one level and mode. See the `FromIterator` of `Lock`.
    pub(super) fn batch(members: impl Iterator<Item = Self>) -> Self {
        let mut batch = Self::new(Members::TooMany);
        let (mut locks, mut timeout) = (Vec::new(), Duration::MAX);
        let (mut cancels, mut warnings): (Vec<Cancel>, Vec<Warning>) = Default::default();
        for Self { members, mode, options, warning, is_outermost } in members {
            match members {
                Members::One(_) if locks.len() == MAX_BATCH => return batch,
                Members::One(lock) => locks.push(lock),
                refused => return Self::new(refused),
            }
            timeout = timeout.min(options.timeout);
            cancels.extend(options.cancel);
            warnings.extend(warning);
            batch.mode = mode;
            batch.is_outermost |= is_outermost;
            batch.options.label = batch.options.label.or(options.label);
            batch.options.observer = batch.options.observer.or(options.observer);
        }
        (batch.members, batch.options.timeout) = (Members::Many(locks), timeout);
        if !cancels.is_empty() {
            batch.options.cancel = Some(Arc::new(move || cancels.iter().any(|cancel| cancel())));
        }
        if !warnings.is_empty() {
            batch.warning = Some(Arc::new(move || warnings.iter().find_map(|look| look())));
        }
        batch
    }
}

impl fmt::Debug for Wanted {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut fields = f.debug_struct("Lock");
        match &self.members {
            Members::One(lock) => fields.field("lock", lock),
            Members::Many(locks) => fields.field("locks", locks),
            Members::Listed(listing) => fields.field("listed_under", &listing.parent),
            refused => fields.field("refused", &refused.check().err()),
        };
        fields.field("mode", &self.mode).field("timeout", &self.options.timeout);
        fields.finish_non_exhaustive()
    }
}
