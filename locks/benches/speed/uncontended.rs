//! One take and release of a free lock.

use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Duration;

use clap::ValueEnum;
use mkit_locks::{Repo, Unlocked};

use crate::measure::{compare, median, scratch, show, time};
use crate::peers::{Peer, Target, take_as_gix};

const ROUNDS: usize = 21;
const PAUSE: Duration = Duration::from_millis(40);
const BATCH: usize = 500;

/// Refs that differ, so that none gains from another's name.
pub(crate) fn ref_names(count: usize) -> Vec<String> {
    (0..count).map(|index| format!("refs/remotes/origin/topic/{index}")).collect()
}

pub(crate) fn batch(dir: &Path) {
    let root = scratch(dir);
    let (target, names) = (Target::new(root.path()), ref_names(BATCH));
    let (repo, record) = (&target.repo, &target.record);
    let paths: Vec<_> = (0..BATCH).map(|it| repo.common_dir().join(format!("ref-{it}"))).collect();
    compare(&[
        ("500 of gix-lock's", &|| {
            drop(paths.iter().map(|path| take_as_gix(path, record).unwrap()).collect::<Vec<_>>());
        }),
        ("A batch of 500 refs", &|| drop(Unlocked::new().lock(repo.references(&names)).unwrap())),
    ]);
}

pub(crate) fn run(dir: &Path) {
    let root = scratch(dir);
    let target = &Target::new(root.path());
    let job = |&peer: &Peer| (peer.label(), move || assert!(target.with_lock(peer, || {})));
    let jobs: Vec<_> = Peer::value_variants().iter().map(job).collect();
    compare(&jobs.iter().map(|(label, job)| (*label, job as _)).collect::<Vec<_>>());
    let repo = Repo::open(&root).unwrap();
    let _held = mkit_core::repo_lock::acquire_default(repo.common_dir(), "worktrees.lock").unwrap();
    let refused = |_| {
        // Apart, so that no try gains from what the last one warmed.
        std::thread::sleep(PAUSE);
        time(|| assert!(Unlocked::new().lock(repo.registry().timeout(Duration::ZERO)).is_err()))
    };
    println!(
        "| A try that fails, since mkit-core holds the lock | {} | |",
        show(median((0..ROUNDS).map(refused)))
    );
    let whole = median((0..ROUNDS).map(|_| command(root.path(), "run --worktree true")));
    println!("| `mkit-locks run --worktree true`, the whole process | {} | |", show(whole));
}

/// The time that the command takes.
pub(crate) fn command(root: &Path, words: &str) -> Duration {
    let mut command = Command::new(env!("CARGO_BIN_EXE_mkit-locks"));
    command.current_dir(root).args(words.split(' ')).stdout(Stdio::null());
    time(|| assert!(command.status().unwrap().success()))
}
