//! An order as data, which the derive writes.

use std::any::TypeId;
use std::fmt::{self, Write};

use super::types::steps::Step;
use super::types::verdict::Verdict;
use crate::error::Error;
use crate::file::folder::Folder;
use crate::file::inspect::status::LockStatus;
use crate::file::lock_file::{LockName, digest};

/// An enum that declares a lock order. Implement it with [the derive](derive@crate::LockOrder).
pub trait LockOrder: 'static {
    /// The order, for use at run time.
    const ORDER: &'static Order;
}

/// One level of an order. The derive writes one type for each variant.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a lock level",
    label = "expected a level",
    note = "use a type from `mkit_locks::level`, or one made by `#[derive(LockOrder)]`"
)]
pub trait Level: 'static {
    /// The enum that declares it.
    type Order: LockOrder;
    /// Its position in [`Order::levels`].
    const INDEX: usize;
    /// Carries the error for taking it in a function that declares no `acquires(..)`.
    #[doc(hidden)]
    type Undeclared;
    /// Carries the error for needing it where it is not held.
    #[doc(hidden)]
    type Unheld;
}

/// A level that is declared `shared`, and so can have readers.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be held shared",
    label = "this level has no readers",
    note = "fix: take it exclusively, or add `shared` to its `#[level(..)]`"
)]
pub trait Readable: Level {
    /// Whether its readers may come at any point of the order.
    #[doc(hidden)]
    type ReadsAnywhere: Verdict;
    /// Carries the error for needing a reader's proof where there is none.
    #[doc(hidden)]
    type Unread;
}

/// A level that is declared with `all(..)`, so that [`All`](crate::All) of its locks can be taken.
#[diagnostic::on_unimplemented(
    message = "the locks of `{Self}` cannot be listed",
    note = "fix: add `all(name = .., under = ..)` to its `#[level(..)]`"
)]
pub trait Listable: Level {
    /// The level whose lock keeps the list from changing.
    type Parent: Step;
    /// Carries the error for needing them all where they are not held.
    #[doc(hidden)]
    type NotAllHeld;
}

/// A declared order. It displays as chains: `A < B < C; D < C`.
pub struct Order {
    levels: &'static [LevelInfo],
    chains: &'static str,
}

/// One row of an [`Order`].
#[derive(Debug)]
#[non_exhaustive]
pub struct LevelInfo {
    /// The level's name.
    pub name: &'static str,
    /// Its file's name, where `<name>`, `<digest>` or `<stripe>` stands for a lock's name.
    pub file: &'static str,
    /// The levels that it was declared to come after, as indices.
    pub after: &'static [usize],
    /// Its other options.
    pub options: LevelOptions,
    /// One bit for each level that may be taken under it.
    later: u64,
    /// Those of `later` that only its readers may take.
    later_if_shared: u64,
    /// The type that the derive made for it.
    pub(super) level_type: TypeId,
}

/// The options of a level's `#[level(..)]`.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub struct LevelOptions {
    /// It can have readers.
    pub shared: bool,
    /// Its exclusive side never waits.
    pub try_only: bool,
    /// Its file is never created or written.
    pub existing: bool,
    /// How many files its names are spread over, if it is striped.
    pub stripes: Option<u32>,
}

impl Order {
    #[doc(hidden)]
    #[must_use]
    pub const fn new(levels: &'static [LevelInfo], chains: &'static str) -> Self {
        Self { levels, chains }
    }

    /// The levels, each after all that precede it.
    #[must_use]
    pub fn levels(&self) -> &'static [LevelInfo] {
        self.levels
    }

    /// Whether the level at index `inner` may be taken while the one at `outer` is held.
    ///
    /// That includes a level that may follow only a shared hold.
    #[must_use]
    pub fn precedes(&self, outer: usize, inner: usize) -> bool {
        inner < self.levels.len()
            && self.levels.get(outer).is_some_and(|level| level.later >> inner & 1 == 1)
    }

    /// Whether only a reader of the level at `outer` may take the one at `inner`.
    pub(super) fn needs_reader(&self, outer: usize, inner: usize) -> bool {
        self.levels[outer].later_if_shared >> inner & 1 == 1
    }

    /// The order as a Mermaid flowchart.
    #[must_use]
    pub fn to_mermaid(&self) -> String {
        let mut chart = String::from("flowchart LR\n");
        for LevelInfo { name, file, .. } in self.levels {
            let file = file.replace('"', "#quot;").replace('<', "#lt;").replace('>', "#gt;");
            let _ = writeln!(chart, "    {name}[\"{name}<br>{file}\"]");
        }
        for (inner, level) in self.levels.iter().enumerate() {
            for &outer in level.after {
                let arrow = if self.needs_reader(outer, inner) { "-->|shared|" } else { "-->" };
                let _ = writeln!(chart, "    {} {arrow} {}", self.levels[outer].name, level.name);
            }
        }
        chart
    }

    /// Every lock of this order in `folder` that is held or claimed. It takes and writes nothing.
    ///
    /// # Errors
    /// [`Error::Io`] if the folder cannot be listed.
    pub fn status(&self, folder: &Folder) -> Result<Vec<LockStatus>, Error> {
        let identify = |_: &Folder, file: &str, claimed: Option<&str>| self.identify(file, claimed);
        LockStatus::survey(std::slice::from_ref(folder), &identify)
    }

    /// The lock that a file name stands for, as [`LockStatus::survey`] asks.
    ///
    /// `claimed` is the level that the file's claim names. A digest is left in place of its name.
    #[must_use]
    pub fn identify(&self, file: &str, claimed: Option<&str>) -> Option<LockName> {
        let fits = self.levels.iter().filter_map(|level| Some((level.name, level.name_in(file)?)));
        // Without a claim, a fixed name is the closest fit, and then the pattern that leaves least to the name.
        let (level, name) =
            fits.min_by_key(|&(level, name)| (Some(level) != claimed, name != file, name.len()))?;
        Some(LockName::new(level, name))
    }
}

/// Only the chains, since every [`Violation`](crate::Violation) that is unwrapped prints this.
impl fmt::Debug for Order {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Order").field(&self.chains).finish()
    }
}

impl fmt::Display for Order {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.chains)
    }
}

impl LevelOptions {
    #[doc(hidden)]
    #[must_use]
    pub const fn new(shared: bool, try_only: bool, existing: bool, stripes: Option<u32>) -> Self {
        Self { shared, try_only, existing, stripes }
    }

    /// Whether its writers neither wait nor take more, so that its readers need no place in the order.
    pub(super) fn reads_anywhere(self) -> bool {
        self.shared && self.try_only
    }
}

impl LevelInfo {
    #[doc(hidden)]
    #[must_use]
    pub const fn new<L: 'static>(
        name: &'static str,
        file: &'static str,
        after: &'static [usize],
        options: LevelOptions,
        [later, later_if_shared]: [u64; 2],
    ) -> Self {
        Self { name, file, after, options, later, later_if_shared, level_type: TypeId::of::<L>() }
    }

    /// The name of the file for the lock called `name`.
    #[must_use]
    pub fn file_for(&self, name: &str) -> String {
        match self.pattern() {
            None => self.file.to_owned(),
            Some((start, "digest", end)) => [start, &digest(name), end].concat(),
            Some((start, "stripe", end)) => [start, &self.stripe_of(name), end].concat(),
            Some((start, _, end)) => [start, name, end].concat(),
        }
    }

    /// The stripe in hexadecimal. It scales the digest's first bytes, so 256 stripes use just the first.
    fn stripe_of(&self, name: &str) -> String {
        let stripes = u64::from(self.options.stripes.unwrap_or(1));
        let [a, b, c, d, ..] = *blake3::hash(name.as_bytes()).as_bytes();
        let stripe = (u64::from(u32::from_be_bytes([a, b, c, d])) * stripes) >> 32;
        let digits = (stripes - 1).max(1).ilog(16) as usize + 1;
        format!("{stripe:0digits$x}")
    }

    fn name_in<'f>(&self, file: &'f str) -> Option<&'f str> {
        match self.pattern() {
            Some((start, _, end)) => file.strip_prefix(start)?.strip_suffix(end),
            None => (file == self.file).then_some(file),
        }
    }

    /// What comes before the placeholder, its name, and what comes after.
    fn pattern(&self) -> Option<(&'static str, &'static str, &'static str)> {
        let (start, rest) = self.file.split_once('<')?;
        let (placeholder, end) = rest.split_once('>')?;
        Some((start, placeholder, end))
    }
}
