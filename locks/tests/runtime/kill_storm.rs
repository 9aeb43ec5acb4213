//! Kills at random moments never give two holders, and never leave a lock that needs a person.
//!
//! `MKIT_LOCKS_KILLS=10000` runs the long form, and `--nocapture` shows the counts.

use std::fs::{self, File};
use std::io::{Read, Write};
use std::os::unix::process::ExitStatusExt;
use std::path::{Path, PathBuf};
use std::thread;
use std::time::{Duration, Instant};

use mkit_locks::{Mode, Repo, Unlocked};
use rustix::process::Signal;
use tempfile::NamedTempFile;

use crate::support::*;

/// Storms that run side by side. Most of one's time goes in waiting for a killed waiter's ticket to age.
const LANES: usize = 4;

type Role = (Launch, fn(&Path));

fn as_us(root: &Path) {
    let (worker, repo) = (Worker::new(), Repo::open(root).unwrap());
    worker.work(Mode::Exclusive, || Kind::Ref.take(&repo, LONG).unwrap());
}

fn as_mkit(root: &Path) {
    Worker::new().work(Mode::Exclusive, || Box::new(Kind::Ref.take_as_mkit(root, LONG).unwrap()));
}

fn as_writer(root: &Path) {
    let (worker, lock) = (Worker::new(), Item::new(root, "index").first().timeout(LONG));
    worker.work(Mode::Exclusive, || Box::new(Unlocked::new().into_lock(lock.clone()).unwrap()));
}

fn as_reader(root: &Path) {
    let (worker, lock) = (Worker::new(), Item::new(root, "index").first().timeout(LONG).shared());
    worker.work(Mode::Shared, || Box::new(Unlocked::new().into_lock(lock.clone()).unwrap()));
}

#[cfg(target_os = "linux")]
fn as_us_without_witnesses(root: &Path) {
    // The journal is about to be hidden too.
    let worker = Worker::new();
    with_own_temp_folders(root);
    let repo = Repo::open(root).unwrap();
    worker.work(Mode::Exclusive, || Kind::Ref.take(&repo, LONG).unwrap());
}

struct Worker {
    /// Pids will not do, since containers repeat them.
    number: u32,
    journal: File,
}

impl Worker {
    fn new() -> Self {
        mkit_locks::set_observer(|_| {});
        let given = argument::<String>();
        let (number, path) = given.split_once(' ').unwrap();
        let journal = File::options().append(true).open(path).unwrap();
        Self { number: number.parse().unwrap(), journal }
    }

    /// The kernel orders appends, so the journal does not rest on the lock under test.
    fn work(&self, mode: Mode, take: impl Fn() -> Held) {
        let note = |step: u8| {
            let [a, b, c, _] = self.number.to_le_bytes();
            (&self.journal).write_all(&[a, b, c, step]).unwrap();
        };
        let pause = |micros| thread::sleep(Duration::from_micros(fastrand::u64(..micros)));
        fastrand::seed(self.number.into());
        end_on_interrupt();
        say("ready");
        while !is_dismissed() {
            let held = take();
            note(if mode == Mode::Shared { READS } else { WRITES });
            pause(300);
            note(LEAVES);
            drop(held);
            pause(300);
        }
    }
}

const WRITES: u8 = b'w';
const READS: u8 = b'r';
const LEAVES: u8 = b'.';

#[derive(Debug, Default)]
struct Tally {
    kills: usize,
    writes: usize,
    reads: usize,
    killed_while_holding: usize,
    /// Someone whom a holder excludes entered between its entering and its leaving.
    double_holds: usize,
}

struct Journal {
    file: NamedTempFile,
    /// Who has entered and not left, and whether it writes.
    inside: Vec<(u32, bool)>,
    last_to_enter: u32,
    tally: Tally,
}

impl Journal {
    fn catch_up(&mut self) {
        let mut bytes = Vec::new();
        self.file.read_to_end(&mut bytes).unwrap();
        let (entries, []) = bytes.as_chunks() else { panic!("an entry was cut") };
        for &[a, b, c, step] in entries {
            let (worker, before) = (u32::from_le_bytes([a, b, c, 0]), self.inside.len());
            if step == LEAVES {
                self.inside.retain(|(inside, _)| *inside != worker);
                self.tally.double_holds += usize::from(self.inside.len() == before);
                continue;
            }
            // Those whom it conflicts with must be dead. One that leaves later was not.
            self.inside.retain(|(_, writes)| !writes && step == READS);
            self.tally.killed_while_holding += before - self.inside.len();
            self.inside.push((worker, step == WRITES));
            self.last_to_enter = worker;
            *(if step == WRITES { &mut self.tally.writes } else { &mut self.tally.reads }) += 1;
        }
    }
}

struct Storm {
    disk: PathBuf,
    roles: Vec<Role>,
    workers: Vec<(u32, Process)>,
    hired: u32,
    journal: Journal,
    random: fastrand::Rng,
}

impl Storm {
    fn start(disk: &Path, roles: Vec<Role>, seed: u64) -> Self {
        let (file, tally) = (NamedTempFile::new().unwrap(), Tally::default());
        let journal = Journal { file, inside: Vec::new(), last_to_enter: 0, tally };
        let random = fastrand::Rng::with_seed(seed);
        let mut storm =
            Self { disk: disk.into(), roles, workers: Vec::new(), hired: 0, journal, random };
        storm.workers = (0..storm.roles.len()).map(|role| storm.hire(role)).collect();
        storm
    }

    fn hire(&mut self, role: usize) -> (u32, Process) {
        self.hired += 1;
        let (launch, body) = &self.roles[role];
        let given = format!("{} {}", self.hired, self.journal.file.path().display());
        let worker = launch.clone().with(given).start(*body);
        assert_eq!(worker.next_line(), "ready");
        (self.hired, worker)
    }

    /// Ends anyone, or the last to have held the lock, and replaces it. A writer must then get in.
    fn strike(&mut self) {
        thread::sleep(Duration::from_micros(self.random.u64(..1000)));
        self.journal.catch_up();
        let last = self.journal.last_to_enter;
        let holder = self.workers.iter().position(|(number, _)| *number == last);
        let anyone = self.random.usize(..self.workers.len());
        let victim = holder.filter(|_| self.random.bool()).unwrap_or(anyone);
        let signal = if self.random.bool() { Signal::KILL } else { Signal::INT };
        assert_ends_by(signal, &mut self.workers[victim].1);
        self.journal.tally.kills += 1;
        self.journal.catch_up();
        self.workers[victim] = self.hire(victim);
        // The first can be one who already held the lock.
        self.await_writes(2);
    }

    fn await_writes(&mut self, count: usize) {
        let wanted = self.journal.tally.writes + count;
        let started = Instant::now();
        while self.journal.tally.writes < wanted {
            assert!(started.elapsed() < LONG / 2, "the lock is wedged:\n{}", self.describe());
            thread::sleep(Duration::from_micros(500));
            self.journal.catch_up();
        }
    }

    fn describe(&self) -> String {
        let pids: Vec<_> = self.workers.iter().map(|(_, worker)| worker.pid()).collect();
        let show = |file: PathBuf| {
            format!("{}\n{}", file.display(), fs::read_to_string(&file).unwrap_or_default())
        };
        let files: Vec<_> = leftovers(&self.disk).into_iter().map(show).collect();
        format!("{:?}\nworkers: {pids:?}\n{}", self.journal.tally, files.join("\n"))
    }

    fn end(mut self) -> Tally {
        for (_, worker) in &mut self.workers {
            assert_ends_by(Signal::KILL, worker);
        }
        self.journal.catch_up();
        self.journal.tally
    }
}

fn assert_ends_by(signal: Signal, worker: &mut Process) {
    let status = worker.end_by(signal);
    let found = status.signal().or(status.code().map(|code| code - 128));
    assert_eq!(found, Some(signal.as_raw()), "a worker failed; see its stderr");
}

/// Runs the storms, each in a new `place`. A newcomer must then get the lock, and tidy up.
fn assert_survived<Place>(place: fn() -> Place, cast: fn(&Place) -> (&Path, Vec<Role>)) {
    let kills = std::env::var("MKIT_LOCKS_KILLS").map_or(200, |count| count.parse().unwrap());
    let lane = |seed| {
        let place = place();
        let (disk, roles) = cast(&place);
        let mut storm = Storm::start(disk, roles.clone(), seed);
        (0..usize::div_ceil(kills, LANES)).for_each(|_| storm.strike());
        let tally = storm.end();
        assert_eq!(tally.double_holds, 0, "{tally:?}");
        eventually("nothing is left", || {
            let mut last = Storm::start(disk, roles[..1].to_vec(), seed);
            last.await_writes(1);
            last.workers.remove(0).1.finish();
            leftovers(disk).is_empty()
        });
        tally
    };
    let tallies: Vec<_> = thread::scope(|scope| {
        let lanes: Vec<_> = (0..LANES as u64).map(|seed| scope.spawn(move || lane(seed))).collect();
        lanes.into_iter().map(|lane| lane.join().unwrap()).collect()
    });
    println!("{tallies:?}");
    assert!(tallies.iter().any(|tally| tally.killed_while_holding > 0));
}

#[test]
fn the_journal_shows_two_holders_when_nothing_excludes_them() {
    for other in [as_writer, as_reader] {
        let (here, there) = (Scratch::new(), Scratch::new());
        let roles: [Role; 2] =
            [(Launch::at(&here.root), as_writer), (Launch::at(&there.root), other)];
        let mut storm = Storm::start(&here.root, roles.into(), 0);
        eventually("two are seen inside", || {
            storm.journal.catch_up();
            storm.journal.tally.double_holds > 0
        });
    }
}

#[test]
fn on_a_disk_beside_released_mkit() {
    assert_survived(Scratch::new, |disk| {
        let bodies = [as_us, as_us, as_us, as_mkit, as_mkit];
        (&disk.root, bodies.map(|body| (Launch::at(&disk.root), body)).into())
    });
}

#[test]
fn on_a_disk_with_readers() {
    assert_survived(Scratch::new, |disk| {
        let bodies = [as_writer, as_writer, as_reader, as_reader, as_reader];
        (&disk.root, bodies.map(|body| (Launch::at(&disk.root), body)).into())
    });
}

#[cfg(target_os = "linux")]
mod on_mounts {
    use super::*;

    fn containers(mounts: &TwoMounts, body: fn(&Path)) -> (&Path, Vec<Role>) {
        let launch = Launch::at(&mounts.left.path).in_container_with_init();
        (&mounts.backing.root, vec![(launch, body); 3])
    }

    /// The disk comes first, to be the newcomer: only its side can judge a claim that was left empty.
    fn on_every_side(mounts: &TwoMounts, body: fn(&Path)) -> Vec<Role> {
        mounts.sides().into_iter().rev().map(|side| (Launch::at(side), body)).collect()
    }

    #[test]
    #[ignore = "needs root and bindfs"]
    fn in_fresh_containers_that_see_no_witness() {
        assert_survived(TwoMounts::new, |mounts| containers(mounts, as_us_without_witnesses));
    }

    #[test]
    #[ignore = "needs root and bindfs"]
    fn in_containers_that_share_their_temporary_folders() {
        assert_survived(TwoMounts::new, |mounts| containers(mounts, as_us));
    }

    #[test]
    #[ignore = "needs root and bindfs"]
    fn across_two_mounts_and_the_disk_beneath() {
        assert_survived(TwoMounts::new, |mounts| {
            let mut roles = on_every_side(mounts, as_us);
            roles.push(roles[2].clone());
            (&mounts.backing.root, roles)
        });
    }

    #[test]
    #[ignore = "needs root and bindfs"]
    fn with_readers_across_two_mounts_and_the_disk_beneath() {
        assert_survived(TwoMounts::new, |mounts| {
            let roles = [as_writer, as_reader].map(|body| on_every_side(mounts, body));
            (&mounts.backing.root, roles.concat())
        });
    }
}
