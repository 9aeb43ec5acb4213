//! Timing, summarising and printing.

use std::fs;
use std::path::Path;
use std::time::{Duration, Instant};

use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
use tempfile::TempDir;

const ROUNDS: usize = 21;
const ROUND: Duration = Duration::from_millis(40);

/// An empty repository under `dir`.
pub(crate) fn scratch(dir: &Path) -> TempDir {
    let root = tempfile::tempdir_in(dir).unwrap();
    fs::create_dir(root.path().join(".mkit")).unwrap();
    root
}

pub(crate) fn time(work: impl FnOnce()) -> Duration {
    let started = Instant::now();
    work();
    started.elapsed()
}

pub(crate) fn median<T: PartialOrd>(values: impl IntoIterator<Item = T>) -> T {
    let mut values: Vec<T> = values.into_iter().collect();
    values.sort_by(|a, b| a.partial_cmp(b).unwrap());
    values.swap_remove(values.len() / 2)
}

/// Three significant digits, in the unit that suits.
pub(crate) fn show(time: Duration) -> String {
    let micros = time.as_secs_f64() * 1e6;
    let (value, unit) = if micros < 1000.0 { (micros, "µs") } else { (micros / 1000.0, "ms") };
    let decimals = usize::from(value < 100.0) + usize::from(value < 10.0);
    format!("{value:.decimals$} {unit}")
}

pub(crate) fn header(columns: &[&str]) {
    println!("| {} |\n|{}", columns.join(" | "), "---|".repeat(columns.len()));
}

/// Times the jobs in interleaved rounds, and prints each one's median against the first's.
pub(crate) fn compare(jobs: &[(&str, &dyn Fn())]) {
    let mean = |(_, job): &(&str, &dyn Fn())| {
        let (started, mut count) = (Instant::now(), 0);
        while started.elapsed() < ROUND {
            (0..4).for_each(|_| job());
            count += 4;
        }
        started.elapsed() / count
    };
    let rounds: Vec<Vec<_>> = (0..ROUNDS).map(|_| jobs.iter().map(mean).collect()).collect();
    let typical = |index: usize| median(rounds.iter().map(|round| round[index]));
    header(&["Take and release", "Time", "Against the first row"]);
    for (index, (label, _)) in jobs.iter().enumerate() {
        let ratio = typical(index).div_duration_f64(typical(0));
        println!("| {label} | {} | {ratio:.2} |", show(typical(index)));
    }
}

pub(crate) fn raise_descriptor_limit() {
    let limit = getrlimit(Resource::Nofile);
    setrlimit(Resource::Nofile, Rlimit { current: limit.maximum, ..limit }).unwrap();
}
