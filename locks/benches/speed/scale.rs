//! Large batches, many trees and many idle sentinels.

use std::fs::{self, File};
use std::path::Path;
use std::time::Duration;

use mkit_core::repo_lock::acquire_default;
use mkit_locks::{Repo, Unlocked};

use crate::measure::{header, median, raise_descriptor_limit, scratch, show, time};
use crate::peers::sentinel_of;
use crate::uncontended::{command, ref_names};

fn typical(mut work: impl FnMut() -> Duration) -> Duration {
    median((0..5).map(|_| work()))
}

fn descriptors() -> usize {
    fs::read_dir("/dev/fd").unwrap().count()
}

/// Bytes in use on the heap, where the C library tells.
fn heap() -> usize {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    #[expect(unsafe_code, reason = "it has no safe wrapper")]
    {
        // SAFETY: it takes no arguments and returns plain numbers.
        let usage = unsafe { libc::mallinfo2() };
        usage.uordblks + usage.hblkhd
    }
    #[cfg(not(all(target_os = "linux", target_env = "gnu")))]
    0
}

/// The descriptors and heap that `take` keeps, for each of `locks`.
fn footprint<Held>(locks: usize, take: impl FnOnce() -> Held) -> String {
    let before = (descriptors(), heap());
    let _held = take();
    let each = (descriptors() - before.0) as f64 / locks as f64;
    format!("{each:.1} descriptors, {} bytes", heap().saturating_sub(before.1) / locks)
}

fn row(job: &str, count: usize, took: Duration, held: &str, mkit: Option<Duration>) {
    let each = show(took.div_f64(count as f64));
    println!(
        "| {job} | {count} | {} | {each} | {held} | {} |",
        show(took),
        mkit.map(show).unwrap_or_default()
    );
}

pub(crate) fn run(dir: &Path) {
    raise_descriptor_limit();
    header(&["Job", "Size", "Time", "For each", "Kept for each lock", "mkit-core's time"]);
    for size in [10, 1000, 10_000] {
        batch(dir, size);
    }
    for size in [10, 1000] {
        gc(dir, size);
    }
    for size in [1000, 100_000] {
        status(dir, size);
    }
}

fn batch(dir: &Path, size: usize) {
    let root = scratch(dir);
    let repo = Repo::open(&root).unwrap();
    let names = ref_names(size);
    let take = || Unlocked::new().into_lock(repo.references(&names).no_timeout()).unwrap();
    let held = footprint(size, take);
    let as_mkit = |name: &String| acquire_default(repo.common_dir(), &sentinel_of(name)).unwrap();
    let mkit = typical(|| time(|| drop(names.iter().map(as_mkit).collect::<Vec<_>>())));
    row(
        "Take and release a batch of refs",
        size,
        typical(|| time(|| drop(take()))),
        &held,
        Some(mkit),
    );
}

fn gc(dir: &Path, size: usize) {
    let root = scratch(dir);
    let trees: Vec<_> =
        (0..size).map(|id| root.path().join(format!(".mkit/worktrees/tree-{id}"))).collect();
    for tree in &trees {
        fs::create_dir_all(tree).unwrap();
    }
    let repo = Repo::open(&root).unwrap();
    let take = || Unlocked::new().into_lock((repo.registry(), repo.all_worktrees())).unwrap();
    let held = footprint(size + 2, take);
    let as_mkit = |tree: &std::path::PathBuf| acquire_default(tree, "worktree.lock").unwrap();
    let mkit = typical(|| time(|| drop(trees.iter().map(as_mkit).collect::<Vec<_>>())));
    row("gc's set of trees", size, typical(|| time(|| drop(take()))), &held, Some(mkit));
    row(
        "`mkit-locks run --gc true`",
        size,
        typical(|| command(root.path(), "run --gc true")),
        "",
        None,
    );
    let _held = take();
    row(
        "`mkit-locks status`, all trees held",
        size,
        typical(|| command(root.path(), "status")),
        "",
        None,
    );
}

fn status(dir: &Path, size: usize) {
    let root = scratch(dir);
    let repo = Repo::open(&root).unwrap();
    for index in 0..size {
        File::create(repo.common_dir().join(sentinel_of(&index.to_string()))).unwrap();
    }
    let _held = Unlocked::new().into_lock(repo.reference("refs/heads/main")).unwrap();
    let took = typical(|| time(|| assert_eq!(repo.status().unwrap().len(), 1)));
    row("`Repo::status` among idle sentinels", size, took, "", None);
    row(
        "`mkit-locks status` among them",
        size,
        typical(|| command(root.path(), "status")),
        "",
        None,
    );
}
