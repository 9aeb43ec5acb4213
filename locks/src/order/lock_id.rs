//! One lock of an order: its level, its file and its rank.

use std::any::TypeId;
use std::cmp::Ordering;
use std::fmt;
use std::path::Path;
use std::sync::Arc;

use super::declaration::{Level, LevelOptions, LockOrder, Order};
use crate::error::Error;
use crate::file::folder::Folder;
use crate::file::lock_file::{LockFile, LockName, check_file_name};

/// The longest name of a lock, in bytes.
pub const MAX_NAME_BYTES: usize = 4096;

/// What a level's `at_with` takes, for an order whose locks are spread over several folders.
#[derive(Debug, Clone, Default)]
#[must_use]
pub struct Naming {
    root: Option<Folder>,
    rank: Option<Arc<[u8]>>,
    shown: Option<String>,
}

impl Naming {
    /// Says which repository the lock is part of. By default that is its own folder.
    ///
    /// Two locks are in one repository if the root of one contains that of the other.
    pub fn within(mut self, root: &Folder) -> Self {
        self.root = Some(root.clone());
        self
    }

    /// Sorts the lock among those of its level by these bytes, in place of its name.
    pub fn ranked(mut self, rank: &[u8]) -> Self {
        self.rank = Some(rank.into());
        self
    }

    /// Calls the lock this in messages and claims.
    pub fn shown_as(mut self, name: impl Into<String>) -> Self {
        self.shown = Some(name.into());
        self
    }
}

/// Locks of one level compare in the order in which they must be taken.
#[derive(Clone)]
pub(crate) struct LockId {
    pub(super) order: &'static Order,
    pub(super) level: usize,
    pub(super) file: Arc<LockFile>,
    /// `None` if that is its name.
    rank: Option<Arc<[u8]>>,
    /// `None` if that is its folder.
    root: Option<Folder>,
}

impl LockId {
    /// The lock of level `L` called `name`, which is `None` for a level with one file.
    ///
    /// The error is the rule that the name breaks.
    pub(super) fn new<L: Level>(
        folder: &Folder,
        name: Option<&str>,
        naming: Naming,
    ) -> Result<Self, &'static str> {
        let order = L::Order::ORDER;
        if order.levels().get(L::INDEX).is_none_or(|info| info.level_type != TypeId::of::<L>()) {
            return Err("its level is not one that `#[derive(LockOrder)]` made");
        }
        Self::in_order(order, L::INDEX, folder, name, naming)
    }

    fn in_order(
        order: &'static Order,
        level: usize,
        folder: &Folder,
        name: Option<&str>,
        Naming { root, rank, shown }: Naming,
    ) -> Result<Self, &'static str> {
        let info = &order.levels()[level];
        let name = name.unwrap_or(info.file);
        if name.is_empty() {
            return Err("it is empty");
        }
        if name.len().max(shown.as_ref().map_or(0, String::len)) > MAX_NAME_BYTES {
            return Err("it is longer than 4096 bytes");
        }
        let sentinel = info.file_for(name);
        check_file_name(&sentinel)?;
        let rank = match rank {
            // The names of one stripe are one lock.
            _ if info.options.stripes.is_some() => Some(sentinel.as_bytes().into()),
            None if shown.is_some() => Some(name.as_bytes().into()),
            rank => rank,
        };
        let file = Arc::new(LockFile {
            name: LockName::new(info.name, shown.unwrap_or_else(|| name.to_owned())),
            folder: folder.clone(),
            sentinel,
            must_exist: info.options.existing,
        });
        Ok(Self { order, level, file, rank, root })
    }

    pub(super) fn shares_order_with(&self, other: &Self) -> bool {
        std::ptr::eq(self.order, other.order)
    }

    pub(super) fn shares_level_with(&self, other: &Self) -> bool {
        self.shares_order_with(other) && self.level == other.level
    }

    pub(super) fn options(&self) -> LevelOptions {
        self.order.levels()[self.level].options
    }

    /// See [`Naming::within`].
    pub(super) fn root(&self) -> &Path {
        self.root.as_ref().unwrap_or(&self.file.folder).path()
    }

    pub(super) fn not_held(&self) -> Error {
        Error::NotHeld { lock: self.file.name.clone(), path: self.file.path() }
    }

    /// Compares it with another lock of its level.
    pub(super) fn canonical_cmp(&self, other: &Self) -> Ordering {
        // The folder gives one order to same-named locks of two repositories.
        let by_folder = || match (self.file.folder.path(), other.file.folder.path()) {
            (ours, theirs) if ours.as_os_str() == theirs.as_os_str() => Ordering::Equal,
            (ours, theirs) => ours.cmp(theirs),
        };
        let by_file = || self.file.sentinel.cmp(&other.file.sentinel);
        self.rank().cmp(other.rank()).then_with(by_folder).then_with(by_file)
    }

    fn rank(&self) -> &[u8] {
        self.rank.as_deref().unwrap_or(self.file.name.name.as_bytes())
    }
}

impl fmt::Debug for LockId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.file.name.fmt(f)
    }
}
