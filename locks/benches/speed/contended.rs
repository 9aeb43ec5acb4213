//! Many processes after one lock.

use std::path::Path;
use std::thread;
use std::time::Duration;

use crate::chart::{self, Panel};
use crate::measure::{header, median, scratch, show};
use crate::peers::{Peer, Target};
use crate::worker::{Load, Report, Worker};

const ROUNDS: usize = 5;
const RUN_FOR: Duration = Duration::from_secs(3);
const MILLISECOND: Duration = Duration::from_millis(1);
const COLUMNS: [&str; 7] =
    ["Load", "Lock", "Worst wait (range)", "99th percentile", "Takes/s", "Share", "Timeouts"];

#[derive(Clone, Copy)]
struct Scenario {
    name: &'static str,
    contenders: usize,
    hold: Duration,
    pause: Duration,
    threads: bool,
}

const RETAKING: Scenario = Scenario {
    name: "8 processes",
    contenders: 8,
    hold: MILLISECOND,
    pause: Duration::ZERO,
    threads: false,
};
const PAUSING: Scenario =
    Scenario { name: "8 processes, 4 ms pauses", pause: Duration::from_millis(4), ..RETAKING };
const LONG_HOLDS: Scenario = Scenario {
    name: "6 processes, 20 ms holds, 30 ms pauses",
    contenders: 6,
    hold: Duration::from_millis(20),
    pause: Duration::from_millis(30),
    threads: false,
};

/// One run of one lock's contenders.
struct Round {
    /// Sorted.
    waits: Vec<Duration>,
    takes_per_second: f64,
    /// The least and most that a contender got, where 1 is an equal share.
    shares: (f64, f64),
    timeouts: usize,
}

impl Round {
    fn new(reports: &[Report]) -> Self {
        let mut waits: Vec<_> = reports.iter().flat_map(|report| report.waits.clone()).collect();
        waits.sort();
        let takes = || reports.iter().map(|report| report.takes as f64);
        let total: f64 = takes().sum();
        let share = |takes: f64| takes * reports.len() as f64 / total;
        Self {
            waits,
            takes_per_second: total / RUN_FOR.as_secs_f64(),
            shares: (share(takes().fold(f64::MAX, f64::min)), share(takes().fold(0.0, f64::max))),
            timeouts: reports.iter().map(|report| report.timeouts).sum(),
        }
    }

    fn worst(&self) -> Duration {
        self.waits[self.waits.len() - 1]
    }
}

impl Scenario {
    /// The contenders are divided evenly among `peers`. Gives a round for each peer.
    fn run(self, dir: &Path, peers: &[Peer]) -> Vec<Round> {
        let root = scratch(dir);
        let each = self.contenders / peers.len();
        let load = |peer| Load { peer, hold: self.hold, pause: self.pause, run_for: RUN_FOR };
        let loads = peers.iter().flat_map(|&peer| std::iter::repeat_n(load(peer), each));
        let reports = if self.threads {
            as_threads(root.path(), loads)
        } else {
            as_processes(root.path(), loads)
        };
        reports.chunks(each).map(Round::new).collect()
    }

    /// Runs each group in turn, several times, and prints a row for each peer of each group.
    fn compare(self, dir: &Path, groups: &[&[Peer]]) -> Vec<Vec<Round>> {
        let rows =
            groups.iter().flat_map(|group| group.iter().map(|peer| (peer.label(), group.len())));
        let rows: Vec<_> = rows.collect();
        let mut rounds: Vec<Vec<Round>> = rows.iter().map(|_| Vec::new()).collect();
        for _ in 0..ROUNDS {
            let results = groups.iter().flat_map(|group| self.run(dir, group));
            rounds.iter_mut().zip(results).for_each(|(row, round)| row.push(round));
        }
        for ((label, sharing), rounds) in rows.into_iter().zip(&rounds) {
            let worsts = || rounds.iter().map(Round::worst);
            println!(
                "| {} | {label}{} | {} ({} to {}) | {} | {:.0} | {:.2} to {:.2} | {} |",
                self.name,
                if sharing > 1 { ", half of a mix" } else { "" },
                show(worst(rounds)),
                show(worsts().min().unwrap()),
                show(worsts().max().unwrap()),
                show(median(rounds.iter().map(|round| round.waits[round.waits.len() * 99 / 100]))),
                throughput(rounds),
                rounds.iter().map(|round| round.shares.0).fold(f64::MAX, f64::min),
                rounds.iter().map(|round| round.shares.1).fold(0.0, f64::max),
                rounds.iter().map(|round| round.timeouts).sum::<usize>(),
            );
        }
        rounds
    }

    /// The first row against the best of the others.
    fn print_ratios(self, rows: &[Vec<Round>]) {
        let (ours, peers) = rows.split_first().unwrap();
        let shortest = peers.iter().map(|rounds| worst(rounds)).min().unwrap();
        let fastest = peers.iter().map(|rounds| throughput(rounds)).fold(0.0, f64::max);
        println!(
            "| {} | **ratio** | **{:.1}×**, {:.2} of the limit | | **{:.3}** | | |",
            self.name,
            shortest.div_duration_f64(worst(ours)),
            // One hold for each other contender, at the pace of the fastest peer.
            worst(ours).as_secs_f64() * fastest / (self.contenders - 1) as f64,
            throughput(ours) / fastest
        );
    }
}

fn worst(rounds: &[Round]) -> Duration {
    median(rounds.iter().map(Round::worst))
}

fn throughput(rounds: &[Round]) -> f64 {
    median(rounds.iter().map(|round| round.takes_per_second))
}

fn as_processes(root: &Path, loads: impl Iterator<Item = Load>) -> Vec<Report> {
    let mut workers: Vec<_> = loads.map(|load| Worker::prepare(root, load)).collect();

    workers.iter_mut().for_each(Worker::go);
    workers.iter_mut().for_each(Worker::wait_until_done);
    workers.into_iter().map(Worker::report).collect()
}

fn as_threads(root: &Path, loads: impl Iterator<Item = Load>) -> Vec<Report> {
    let target = &Target::new(root);

    thread::scope(|scope| {
        let threads: Vec<_> = loads.map(|load| scope.spawn(move || load.run(target))).collect();
        threads.into_iter().map(|thread| thread.join().unwrap()).collect()
    })
}

pub(crate) fn retake(dir: &Path, chart: Option<&Path>) {
    const PEERS: [Peer; 3] = [Peer::Ours, Peer::Mkit, Peer::Gix];
    header(&COLUMNS);
    let panels =
        [RETAKING, Scenario { name: "32 processes", contenders: 32, ..RETAKING }].map(|scenario| {
            let rows = scenario.compare(dir, &PEERS.each_ref().map(std::slice::from_ref));
            scenario.print_ratios(&rows);
            let waits = rows
                .into_iter()
                .map(|rounds| rounds.into_iter().flat_map(|round| round.waits).collect());
            Panel {
                title: scenario.name,
                series: PEERS.map(Peer::label).into_iter().zip(waits).collect(),
            }
        });
    if let Some(path) = chart {
        std::fs::write(path, chart::draw(panels)).unwrap();
    }
}

pub(crate) fn variants(dir: &Path) {
    header(&COLUMNS);
    for scenario in [
        Scenario { name: "8 threads", threads: true, ..RETAKING },
        Scenario { name: "2 processes", contenders: 2, ..RETAKING },
        Scenario { name: "8 processes, no hold", hold: Duration::ZERO, ..RETAKING },
        PAUSING,
        LONG_HOLDS,
    ] {
        scenario.print_ratios(&scenario.compare(dir, &[&[Peer::Ours], &[Peer::Mkit]]));
    }
}

pub(crate) fn mixed(dir: &Path) {
    header(&COLUMNS);
    for scenario in [RETAKING, PAUSING, LONG_HOLDS] {
        scenario.compare(dir, &[&[Peer::Ours, Peer::Mkit], &[Peer::Mkit]]);
    }
}
