//! Lock order as compile errors, over visible, fair and crash-proof file locks.
//!
//! ```
//! use mkit_locks::level::{Ref, Worktree};
//! use mkit_locks::{Error, Repo, Token, Unlocked, lock_level};
//!
//! #[lock_level(acquires(Worktree))]
//! fn commit(locks: Token, repo: &Repo) -> Result<(), Error> {
//!     let mut tree = locks.lock(repo.worktree())?;
//!     advance(tree.token(), repo)
//! }
//!
//! #[lock_level(acquires(Ref))]
//! fn advance(locks: Token, repo: &Repo) -> Result<(), Error> {
//!     let _held = locks.lock(repo.reference("refs/heads/main"))?;
//!     Ok(())
//! }
//!
//! # let root = tempfile::tempdir()?;
//! # std::fs::create_dir(root.path().join(".mkit"))?;
//! let repo = Repo::open(&root)?;
//! commit(Unlocked::new().token(), &repo)?;
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! - [`Repo`] names mkit's locks, and [`level`] has their levels.
//! - A [`Token`] takes a [`Request`] and gives a [`Guard`]. [`Unlocked`] is the first token.
//! - [`#[lock_level]`](macro@lock_level) says what a function acquires and needs held.
//! - [`#[derive(LockOrder)]`](derive@LockOrder) declares an order for your own files.

// Where no folder can be opened, the code behind one is never reached.
#![cfg_attr(not(any(unix, windows)), allow(dead_code, unreachable_code))]

mod error;
mod event;
mod file;
mod mkit;
mod order;
mod sys;
#[cfg(test)]
mod testing;
mod text;

pub use error::Error;
pub use event::{Event, set_observer};
pub use file::folder::Folder;
pub use file::inspect::contention::Contention;
pub use file::inspect::holder::Holder;
pub use file::inspect::status::{Liveness, LockStatus};
pub use file::lock_file::LockName;
pub use file::options::{DEFAULT_TIMEOUT, Mode, set_label};
pub use file::queue::deadlock::{Deadlock, DeadlockMember};
pub use mkit::lazy::LazyRepo;
pub use mkit::level;
pub use mkit::repo::Repo;
pub use mkit::serve::{Serving, SoleServer};
/// Declares a lock order, and makes a zero-sized level type for each variant.
///
/// ```
/// use mkit_locks::{Folder, LockOrder, Unlocked};
///
/// #[derive(LockOrder)]
/// enum Store {
///     #[level(file = "index.lock")]
///     Index,
///     #[level(file = "shard-<name>.lock", after(Index))]
///     Shard,
/// }
///
/// # let path = tempfile::tempdir()?;
/// let folder = Folder::open(&path)?;
/// let mut locks = Unlocked::new();
/// let mut index = locks.lock(Index::at(&folder))?;
/// let _shards = index.lock([Shard::at(&folder, "b"), Shard::at(&folder, "a")])?;
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
///
/// | Attribute | Meaning |
/// |---|---|
/// | `#[level(file = "…")]` | The lock file. With `<name>`, or `<digest>` for the name's BLAKE3, the level has a lock for each name. |
/// | `#[level(after(A, B))]` | It may be taken under `A` or `B`, and under whatever precedes them. |
/// | `#[level(shared)]` | It can have readers: see [`Lock::shared`]. |
/// | `#[level(after(Shared<A>))]` | It may be taken under a reader of `A`, but not under a writer. |
/// | `#[level(stripes = N)]` | Names are spread over `N` files by their BLAKE3, and `<stripe>` in `file` is the number in hexadecimal. |
/// | `#[level(existing)]` | The file is data. Locking never creates or writes it. |
/// | `#[level(try_only)]` | Its exclusive side needs [`Lock::try_once`]. If it is `shared` too, nothing follows its writer, and its readers may come anywhere. |
/// | `#[level(all(name = Name, under = A))]` | `Name` is [`All`] of its locks, and `Level::all(parent, list)` lists them once that lock of `A` is held. |
/// | `#[lock_order(crate = path)]` | On the enum: the path of this crate, if it is renamed or re-exported. |
///
/// Each level gets `at(&folder)` or `at(&folder, name)`, and `at_with`, which also takes a
/// [`Naming`]. They are visible in the declaring crate only. An order has at most 64 levels.
pub use mkit_locks_macros::LockOrder;
/// Says which locks a function may take, and which its caller must hold.
///
/// | Option | Meaning |
/// |---|---|
/// | `acquires(A, B)` | The body may take these levels and any after them. The caller holds nothing that does not precede them. |
/// | `holds(A, Shared<B>)` | The caller holds a lock of each of these levels: `A` as a writer, `B` as a reader or a writer. |
/// | `entry(locks)` | Keeps the signature, and gives the body a new root called `locks`. Callers are checked at run time. |
///
/// Without `entry`, the function has a parameter of type [`Token`], whose type
/// arguments this attribute fills in. It also adds a "Locks" section to the function's docs.
/// Several on one function add up, so `cfg_attr` can add a level for a feature.
///
/// In a function that is `async` or returns a future, the token and its guards are `Send`.
/// If it acquires locks, each call is a holder of its own, a [`Scope`]. In a plain function,
/// so is each async block that calls `lock_async`.
///
/// A trait with `#[automock]` also needs a bare `#[lock_level]` above that, so that its methods are expanded first.
///
/// ```
/// use mkit_locks::level::{Ref, Worktree};
/// use mkit_locks::{Error, Guard, Repo, Token, lock_level};
///
/// #[lock_level(holds(Ref))]
/// fn write_ref(locks: Token, repo: &Repo, name: &str) -> Result<(), Error> {
///     locks.require(&repo.reference(name))
/// }
///
/// #[lock_level(acquires(Worktree))]
/// fn lock_tree<'a>(locks: Token<'a>, repo: &Repo) -> Result<Guard<'a, Worktree>, Error> {
///     locks.into_lock(repo.worktree())
/// }
///
/// #[lock_level(entry(locks), acquires(Ref))]
/// pub fn update_ref(repo: &Repo, name: &str) -> Result<(), Error> {
///     let mut held = locks.lock(repo.reference(name))?;
///     write_ref(held.token(), repo, name)
/// }
/// ```
pub use mkit_locks_macros::lock_level;
pub use order::declaration::{
    Level, LevelInfo, LevelOptions, Listable, LockOrder, Order, Readable,
};
pub use order::ledger::scope::{Scope, Scoped};
pub use order::ledger::violation::{Acquisition, Breach, Violation};
pub use order::lock::{Lock, MAX_BATCH};
pub use order::lock_id::{MAX_NAME_BYTES, Naming};
pub use order::types::detached::Detached;
pub use order::types::guard::{Guard, TaskGuard};
pub use order::types::home::{Async, Task, Thread};
pub use order::types::locking::Locking;
pub use order::types::proof::Proof;
pub use order::types::relation::{Anything, Within};
pub use order::types::request::Request;
pub use order::types::steps::{All, Batch, Shared, Single};
pub use order::types::token::{Token, Unlocked};
pub use order::types::waiting::{Tried, TryOnly, Waits};

/// For the derive's output only.
#[doc(hidden)]
pub mod __private {
    pub use crate::order::types::relation::Relation;
    pub use crate::order::types::verdict::{Accepted, Allowed, No, Refused};
}
