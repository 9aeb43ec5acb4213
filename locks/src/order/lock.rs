//! A lock, or a batch of them, that has been named but not yet taken.

use std::fmt;
use std::marker::PhantomData;
use std::panic::{RefUnwindSafe, UnwindSafe};
use std::sync::Arc;
use std::time::Duration;

use super::declaration::{Level, Listable, Readable};
use super::lock_id::{LockId, Naming};
use super::types::steps::{All, Batch, SharedOf, Single, Step};
use super::types::waiting::{CanWait, Tried, TryOnly, Waiting, Waits};
use super::wanted::{Listing, Members, Wanted};
use crate::error::Error;
use crate::event::Event;
use crate::file::folder::Folder;
use crate::file::inspect::readers::has_readers;
use crate::file::options::Mode;
use crate::text::clip;

/// The most locks in one batch.
pub const MAX_BATCH: usize = 100_000;

/// Names what to lock, and how long to wait for it. Pass it to `lock` to take it.
///
/// `T` is a level, a [`Shared`](crate::Shared) one, a [`Batch`] of either, or [`All`] of a level.
/// `W` is [`Waits`], [`TryOnly`] or [`Tried`].
/// Making one touches no file, and an invalid name is reported when it is used.
#[must_use = "this only names a lock; pass it to `lock` to take it"]
pub struct Lock<T, W = Waits> {
    pub(super) wanted: Wanted,
    types: PhantomData<fn() -> (T, W)>,
}

impl<T, W> Lock<T, W> {
    /// Callers vouch that the types describe it.
    fn vouch(wanted: Wanted) -> Self {
        Self { wanted, types: PhantomData }
    }

    /// A lock that fails with [`Error::InvalidName`] when it is used, for a name that breaks a rule of yours.
    pub fn invalid(name: &str, reason: &'static str) -> Self {
        Self::vouch(Wanted::new(Members::InvalidName(clip(name, 200).to_owned(), reason)))
    }

    /// Waits at most this long, in place of [`DEFAULT_TIMEOUT`](crate::DEFAULT_TIMEOUT).
    ///
    /// `Duration::ZERO` is the same as [`try_once`](Self::try_once).
    pub fn timeout(mut self, timeout: Duration) -> Self
    where
        W: CanWait,
    {
        self.wanted.options.timeout = timeout;
        self
    }

    /// Waits for as long as it takes.
    pub fn no_timeout(self) -> Self
    where
        W: CanWait,
    {
        self.timeout(Duration::MAX)
    }

    /// Takes it if it is free now, and fails with [`Error::Busy`] otherwise.
    pub fn try_once(mut self) -> Lock<T, Tried> {
        self.wanted.options.timeout = Duration::ZERO;
        Lock::vouch(self.wanted)
    }

    /// Ends a wait with [`Error::Cancelled`] once `cancelled` returns true.
    ///
    /// It is asked only if the request has to wait, and then at least every 50 ms.
    pub fn cancel_when(mut self, cancelled: impl Fn() -> bool + Send + Sync + 'static) -> Self {
        self.wanted.options.cancel = Some(Arc::new(cancelled));
        self
    }

    /// Says what the lock is for, to those who wait for it and in `status`, in place of the process's label.
    pub fn label(mut self, label: impl Into<Arc<str>>) -> Self {
        self.wanted.options.label = Some(label.into());
        self
    }

    /// Sends this request's events to `observer`, in place of the [process's](crate::set_observer).
    pub fn observer(mut self, observer: impl Fn(&Event) + Send + Sync + 'static) -> Self {
        self.wanted.options.observer = Some(Arc::new(observer));
        self
    }

    /// Sends `event` to this lock's observer, or else to the process's.
    pub fn report(&self, event: &Event) {
        self.wanted.options.emit(event);
    }

    /// Runs `look` each time that the lock has been taken, and reports what it finds.
    ///
    /// A warning is not repeated under a lock that gave it.
    pub fn warn_if(mut self, look: impl Fn() -> Option<Event> + Send + Sync + 'static) -> Self {
        self.wanted.warning = Some(Arc::new(look));
        self
    }

    /// Puts the lock before those of every other order, for one whose holders may go on to take any.
    ///
    /// Under any of those it is still taken if it is free, but refused if it would have to wait.
    pub fn outermost(mut self) -> Self {
        self.wanted.is_outermost = true;
        self
    }

    fn into_reader<S>(mut self) -> Lock<S, W::AsReader>
    where
        W: Waiting,
    {
        self.wanted.mode = Mode::Shared;
        Lock::vouch(self.wanted)
    }
}

impl<L: Level> Lock<L> {
    /// What the derive's `at` calls. Only an order's own crate can make the level's value.
    #[doc(hidden)]
    pub fn at(level: L, folder: &Folder, name: Option<&str>) -> Self {
        Self::at_with(level, folder, name, Naming::default())
    }

    #[doc(hidden)]
    pub fn at_with(_level: L, folder: &Folder, name: Option<&str>, naming: Naming) -> Self {
        match LockId::new::<L>(folder, name, naming) {
            Ok(lock) => Self::vouch(Wanted::new(Members::One(lock))),
            Err(reason) => Self::invalid(name.unwrap_or_default(), reason),
        }
    }

    /// What `at` gives for a `try_only` level.
    #[doc(hidden)]
    pub fn try_only(self) -> Lock<L, TryOnly> {
        Lock::vouch(self.wanted)
    }
}

impl<L: Listable> Lock<All<L>> {
    /// What the derive's `all` calls.
    #[doc(hidden)]
    pub fn all(
        _level: L,
        parent: Lock<L::Parent, impl Sized>,
        list: impl Fn() -> Result<Lock<Batch<L>>, Error> + Send + Sync + 'static,
    ) -> Self
    where
        L::Parent: Single,
    {
        let list = Box::new(move || Ok(list()?.wanted.members));
        Self::vouch(Wanted::new(Members::Listed(Arc::new(Listing { parent: parent.wanted, list }))))
    }
}

impl<L: Level, W: Waiting> Lock<L, W> {
    /// Asks for a reader's hold, which excludes writers but not other readers. It cannot be upgraded.
    ///
    /// The result is a `Lock<Shared<L>>`.
    pub fn shared<Reader>(self) -> Lock<Reader, W::AsReader>
    where
        L: Readable,
        SharedOf<L>: Step<InMode = Reader>,
    {
        self.into_reader()
    }

    /// Whether any process reads the lock now. It takes nothing and creates no file.
    #[must_use]
    pub fn has_readers(&self) -> bool
    where
        L: Readable,
    {
        self.wanted.single().is_ok_and(|lock| has_readers(&lock.file))
    }
}

impl<L: Level, W: Waiting> Lock<Batch<L>, W> {
    /// Asks for a reader's hold of every member.
    pub fn shared<Reader>(self) -> Lock<Batch<Reader>, W::AsReader>
    where
        L: Readable,
        SharedOf<L>: Step<InMode = Reader>,
    {
        self.into_reader()
    }
}

/// A batch has one deadline, the shortest among its members, and any of them can cancel it.
/// It has the first label and the first observer among them.
impl<L: Single, W> FromIterator<Lock<L, W>> for Lock<Batch<L>, W> {
    fn from_iter<I: IntoIterator<Item = Lock<L, W>>>(members: I) -> Self {
        Self::vouch(Wanted::batch(members.into_iter().map(|member| member.wanted)))
    }
}

impl<T, W> Clone for Lock<T, W> {
    fn clone(&self) -> Self {
        Self::vouch(self.wanted.clone())
    }
}

// Its callbacks are `Sync`, so they already cope with a panic on another thread.
impl<T, W> UnwindSafe for Lock<T, W> {}
impl<T, W> RefUnwindSafe for Lock<T, W> {}

impl<T, W> fmt::Debug for Lock<T, W> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.wanted.fmt(f)
    }
}
