//! The declaration. The tests of what must not compile use this very file.

use mkit_locks::LockOrder;

/// The two lock files in `CARGO_HOME`.
#[derive(Debug, LockOrder)]
pub enum PackageCache {
    /// The files that are in the cache. Builds read them, and a cleanup changes them.
    #[level(file = ".package-cache-mutate", shared)]
    Contents,
    /// Resolving, and adding to the cache.
    #[level(file = ".package-cache", after(Contents))]
    Downloads,
}
