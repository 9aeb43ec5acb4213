//! What the tests of compile-time behaviour share: a compiler, a model of the spec, a repository.

pub mod compiler;
pub mod model;

/// Every page with Rust in it, so that the code is compiled and run.
#[cfg(all(doctest, unix))]
mod manual {
    #[doc = include_str!("../../README.md")]
    struct Readme;
    #[doc = include_str!("../../docs/adopting.md")]
    struct Adopting;
    #[doc = include_str!("../../docs/async.md")]
    struct Async;
    #[doc = include_str!("../../docs/own-order.md")]
    struct OwnOrder;
    #[doc = include_str!("../../docs/proofs.md")]
    struct Proofs;
}

use std::fs;

use mkit_locks::Repo;
use tempfile::TempDir;

/// An empty repository, which lasts as long as the folder.
///
/// # Panics
/// If no temporary folder can be made.
#[must_use]
pub fn scratch_repo() -> (TempDir, Repo) {
    let root = tempfile::tempdir().expect("a temporary folder");
    fs::create_dir(root.path().join(".mkit")).expect("a new .mkit");
    let repo = Repo::open(&root).expect("a repository");
    (root, repo)
}
