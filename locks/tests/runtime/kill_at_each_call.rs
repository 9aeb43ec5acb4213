//! A kill before any system call of break, take, wait and release wedges nothing and leaves nothing.

use std::path::Path;
use std::time::Duration;

use mkit_locks::Mode::{Exclusive, Shared};
use mkit_locks::{Mode, Unlocked};
use rustix::process::{Pid, Signal, getpid, kill_process};

use crate::support::linux::without_hard_links;
use crate::support::*;

#[expect(unsafe_code, reason = "no safe interface traces")]
fn trace(request: libc::c_uint, pid: i32) {
    // SAFETY: neither request that we make reads its address or data.
    assert_eq!(unsafe { libc::ptrace(request as _, pid, 0_usize, 0_usize) }, 0);
}

/// In a forked child: the calls from here on are counted.
fn start_counting() {
    trace(libc::PTRACE_TRACEME as _, 0);
    kill_process(getpid(), Signal::STOP).unwrap();
}

/// Lets the child make that many calls and kills it. False if it ended by itself before that.
fn kill_after(calls: usize, child: Pid) -> bool {
    // It stops once for our signal, and then at the start and the end of each call.
    for stop in 0..=2 * calls {
        if let Some(code) = wait_for(child).exit_status() {
            assert_eq!(code, 0);
            return false;
        } else if stop < 2 * calls {
            trace(libc::PTRACE_SYSCALL as _, child.as_raw_pid());
        }
    }
    kill_process(child, Signal::KILL).unwrap();
    wait_for(child);
    true
}

/// Each `round` is given a number of calls, and says whether its victim was killed.
fn for_each_call(round: impl Fn(usize) -> bool) {
    let calls = (0..2000).find(|calls| !round(*calls)).unwrap();
    assert!(calls > 15, "only {calls} calls were traced");
}

/// Who meets whom. Each is a root, and they all show one repository.
#[derive(Clone, Copy)]
struct Scene<'a> {
    /// Where a holder died, whose claim the victim breaks.
    dead: &'a Path,
    victim: &'a Path,
    next: &'a Path,
    disk: &'a Path,
    mode: Mode,
    /// Run by the dead holder and by the victim.
    prepare: fn(&Path),
    /// How long the next may wait.
    timeout: Duration,
}

impl<'a> Scene<'a> {
    fn new(disk: &'a Path) -> Self {
        Self {
            dead: disk,
            victim: disk,
            next: disk,
            disk,
            mode: Exclusive,
            prepare: |_| {},
            timeout: NOW,
        }
    }

    fn kill_a_breaker(self, calls: usize) -> bool {
        let dead = fork(|| {
            (self.prepare)(self.dead);
            let _held = Item::new(self.dead, "a").take(self.mode, NOW).unwrap();
            std::process::exit(0);
        });
        assert_eq!(wait_for(dead).exit_status(), Some(0));
        let victim = fork(|| {
            (self.prepare)(self.victim);
            let lock = Item::new(self.victim, "a").first().try_once();
            start_counting();
            match self.mode {
                Exclusive => drop(Unlocked::new().into_lock(lock).unwrap()),
                Shared => drop(Unlocked::new().into_lock(lock.shared()).unwrap()),
            }
        });
        kill_after(calls, victim)
    }

    fn assert_next_take_heals(self) {
        for_each_call(|calls| {
            let was_killed = self.kill_a_breaker(calls);
            let taken = Item::new(self.next, "a").take(Exclusive, self.timeout);
            drop(taken.unwrap_or_else(|error| panic!("after {calls} calls: {error}")));
            if [self.dead, self.victim, self.next] == [self.disk; 3] {
                assert_only_sentinels_remain(self.disk);
            } else {
                assert_no_other_file_remains(self.disk);
            }
            was_killed
        });
    }
}

/// Runs `body` alone in a process, on the disk beneath the mounts that [`sides`] gives it.
fn on_mounts(body: fn(&Path)) {
    let mounts = TwoMounts::new();
    Launch::at(&mounts.backing.root).prepared_by(with_witnesses_in_memory).run(body);
}

fn sides(disk: &Path) -> [std::path::PathBuf; 2] {
    ["left", "right"].map(|side| disk.with_file_name(side))
}

#[test]
fn on_a_disk() {
    isolated(|disk| {
        Scene::new(disk).assert_next_take_heals();
        Scene { mode: Shared, ..Scene::new(disk) }.assert_next_take_heals();
        Scene { prepare: without_hard_links, ..Scene::new(disk) }.assert_next_take_heals();
    });
}

#[test]
#[ignore = "needs root and bindfs"]
fn on_a_mount_for_the_next_on_another() {
    on_mounts(|disk| {
        let [left, right] = &sides(disk);
        Scene { dead: left, victim: left, next: right, ..Scene::new(disk) }
            .assert_next_take_heals();
    });
}

#[test]
#[ignore = "needs root and bindfs"]
fn on_a_mount_after_and_before_the_disk() {
    on_mounts(|disk| {
        Scene { victim: &sides(disk)[0], ..Scene::new(disk) }.assert_next_take_heals();
    });
}

#[test]
#[ignore = "needs root and bindfs"]
fn on_the_disk_after_a_mount() {
    on_mounts(|disk| Scene { dead: &sides(disk)[0], ..Scene::new(disk) }.assert_next_take_heals());
}

#[test]
#[ignore = "needs root and bindfs"]
fn of_a_reader_on_a_mount() {
    on_mounts(|disk| {
        let [left, right] = &sides(disk);
        Scene { dead: left, victim: left, next: right, mode: Shared, ..Scene::new(disk) }
            .assert_next_take_heals();
    });
}

#[test]
#[ignore = "needs root and bindfs"]
fn on_a_mount_without_hard_links() {
    on_mounts(|disk| {
        let [left, right] = &sides(disk);
        without_hard_links(disk);
        Scene { dead: left, victim: left, next: right, ..Scene::new(disk) }
            .assert_next_take_heals();
    });
}

#[test]
#[ignore = "needs root and bindfs"]
fn on_a_mount_without_hard_links_for_the_next_on_the_disk() {
    on_mounts(|disk| {
        let [left, _] = &sides(disk);
        let scene = Scene { dead: left, victim: left, ..Scene::new(disk) };
        // Its empty claim looks like one that the first release is about to write, for two seconds.
        Scene { prepare: without_hard_links, timeout: LONG, ..scene }.assert_next_take_heals();
    });
}

#[test]
#[ignore = "needs root and bindfs"]
fn on_a_mount_where_no_witness_is_seen() {
    on_mounts(|disk| {
        let [left, _] = &sides(disk);
        let scene = Scene { dead: left, victim: left, next: left, ..Scene::new(disk) };
        Scene { prepare: with_own_temp_folders, ..scene }.assert_next_take_heals();
    });
}

/// Status must show whatever was left, or `clear` would never come to it.
fn clear_until_nothing_is_left(root: &Path, disk: &Path) {
    eventually("clearing leaves nothing", || {
        for lock in Item::new(root, "a").folder().status().unwrap() {
            lock.clear().unwrap();
        }
        leftovers(disk).is_empty()
    });
}

#[test]
#[ignore = "needs root and bindfs"]
fn clear_removes_what_a_killed_breaker_left() {
    on_mounts(|disk| {
        let [left, right] = &sides(disk);
        for_each_call(|calls| {
            let was_killed =
                Scene { dead: left, victim: left, ..Scene::new(disk) }.kill_a_breaker(calls);
            clear_until_nothing_is_left(right, disk);
            was_killed
        });
    });
}

#[test]
fn of_a_waiter() {
    isolated(|disk| {
        let (item, holder) = (Item::new(disk, "a"), Launch::at(disk).client());
        for_each_call(|calls| {
            holder.take(&item, Exclusive, NOW).unwrap();
            let victim = fork(|| {
                // The first question comes before it has a ticket.
                let asked = std::sync::atomic::AtomicUsize::new(0);
                let gives_up = move || asked.fetch_add(1, std::sync::atomic::Ordering::Relaxed) > 0;
                let lock = item.first().timeout(LONG).cancel_when(gives_up);
                start_counting();
                Unlocked::new().into_lock(lock).unwrap_err();
            });
            let was_killed = kill_after(calls, victim);
            holder.release();
            item.take(Exclusive, NOW).unwrap();
            assert_only_sentinels_remain(disk);
            was_killed
        });
    });
}
