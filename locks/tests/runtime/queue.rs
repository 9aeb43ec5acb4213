//! Waiters are served in the order of their arrival, and none can hold up the rest.

use std::fs::{self, File};
use std::io::Write;
use std::path::Path;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc;
use std::thread;
use std::time::Duration;

use mkit_locks::{Repo, Unlocked};

use crate::support::linux::filter_calls;
use crate::support::*;

const WAITERS: u8 = 6;
const ROUNDS: usize = 6;

fn note(root: &Path, id: u8) {
    let journal = File::options().create(true).append(true).open(root.join("journal"));
    journal.unwrap().write_all(&[id]).unwrap();
}

fn take_journal(root: &Path) -> Vec<u8> {
    let journal = fs::read(root.join("journal")).unwrap();
    fs::remove_file(root.join("journal")).unwrap();
    journal
}

/// Waits for the lock and notes `id` under it. `in_line` runs once it has surely joined the line.
fn wait_and_note(root: &Path, id: u8, in_line: impl Fn() + Send + Sync + 'static) {
    mkit_locks::set_observer(|_| {});
    let asked = AtomicUsize::new(0);
    let lock = Repo::open(root).unwrap().reference("refs/heads/main").timeout(LONG);
    let lock = lock.cancel_when(move || {
        if asked.fetch_add(1, Ordering::Relaxed) == 1 {
            in_line();
        }
        false
    });
    let _held = Unlocked::new().into_lock(lock).unwrap();
    note(root, id);
    thread::sleep(BRIEF / 6);
}

fn line_up(root: &Path, id: u8) -> Process {
    let waiter =
        Launch::at(root).with(id).start(|root| wait_and_note(root, argument(), || say("in line")));
    waiter.next_line();
    waiter
}

/// A waiter that is off the CPU when its turn comes is passed over, so a loaded machine swaps
/// a few. Any other rule than arrival swaps about half of all pairs, or more.
#[track_caller]
fn assert_served_by_arrival(root: &Path, line_up_and_serve: impl Fn(Locker)) {
    let mut swapped = 0;
    for _ in 0..ROUNDS {
        line_up_and_serve(Locker::holding(root, Kind::Ref));
        let served = take_journal(root);
        assert_eq!(served.len(), usize::from(WAITERS));
        let overtaken =
            |(place, id)| served[..place].iter().filter(|earlier| *earlier > id).count();
        swapped += served.iter().enumerate().map(overtaken).sum::<usize>();
    }
    let pairs = ROUNDS * usize::from(WAITERS * (WAITERS - 1) / 2);
    println!("{swapped} of {pairs} pairs were swapped");
    assert!(swapped < pairs / 3);
}

#[test]
fn processes_are_served_first_come_first() {
    let scratch = Scratch::new();
    assert_served_by_arrival(&scratch.root, |holder| {
        let waiters: Vec<_> = (0..WAITERS).map(|id| line_up(&scratch.root, id)).collect();
        thread::sleep(BRIEF);
        holder.release();
        for waiter in waiters {
            waiter.finish();
        }
    });
}

#[test]
fn threads_are_served_first_come_first() {
    isolated(|root| {
        assert_served_by_arrival(root, |holder| {
            thread::scope(|scope| {
                for id in 0..WAITERS {
                    let (in_line, has_joined) = mpsc::channel();
                    scope.spawn(move || wait_and_note(root, id, move || in_line.send(()).unwrap()));
                    has_joined.recv().unwrap();
                }
                thread::sleep(BRIEF);
                holder.release();
            });
        });
    });
}

#[test]
fn processes_that_retake_a_lock_in_a_loop_get_like_shares() {
    let scratch = Scratch::new();
    let holder = Locker::holding(&scratch.root, Kind::Ref);
    let workers = [0, 1, 2, 3].map(|id| {
        let worker = Launch::at(&scratch.root).with(id).start(|root| {
            wait_and_note(root, argument(), || say("in line"));
            let repo = Repo::open(root).unwrap();
            for _ in 1..100 {
                let _held = Kind::Ref.take(&repo, LONG).unwrap();
                note(root, argument());
                thread::sleep(Duration::from_millis(1));
            }
        });
        worker.next_line();
        worker
    });
    holder.release();
    for worker in workers {
        worker.finish();
    }
    // Without a line, whoever releases wins again, and one worker finishes before the next starts.
    let first_half = &take_journal(&scratch.root)[..200];
    let retaken = first_half.windows(2).filter(|pair| pair[0] == pair[1]).count();
    let mut shares = [0; 4];
    for id in first_half {
        shares[usize::from(*id)] += 1;
    }
    println!("shares {shares:?}, {retaken} retaken");
    assert!(retaken < 50 && shares.iter().all(|share| *share >= 15));
}

/// The first waiter also watches the sentinel for the rest, so it is the worst one to lose.
fn assert_second_is_served_despite(mishap: fn(&mut Process)) {
    let releases: [fn(&mut Locker); 2] = [|holder| holder.release(), |holder| _ = holder.kill()];
    for holder in [Locker::holding, Locker::holding_as_mkit] {
        for release in releases {
            let scratch = Scratch::new();
            let mut holder = holder(&scratch.root, Kind::Ref);
            let [mut first, second] = [0, 1].map(|id| line_up(&scratch.root, id));
            mishap(&mut first);
            release(&mut holder);
            // The last try, at its deadline, would succeed in any case.
            let started = std::time::Instant::now();
            second.finish();
            Kind::Ref.take(&scratch.repo(), LONG).unwrap();
            assert!(started.elapsed() < LONG / 3);
        }
    }
}

#[test]
fn a_killed_waiter_does_not_hold_up_the_line() {
    assert_second_is_served_despite(|waiter| _ = waiter.kill());
}

#[test]
fn a_stopped_waiter_does_not_hold_up_the_line() {
    assert_second_is_served_despite(|waiter| waiter.stop());
}

#[test]
fn a_waiter_that_timed_out_holds_up_no_one_and_never_takes_the_lock_later() {
    for holder in [Locker::holding, Locker::holding_as_mkit] {
        let scratch = Scratch::new();
        let (holder, quitter) = (holder(&scratch.root, Kind::Ref), Locker::start(&scratch.root));
        quitter.ask(Kind::Ref, 10 * BRIEF);
        let patient = line_up(&scratch.root, 0);
        quitter.answer().unwrap_err();
        holder.release();
        patient.finish();
        for _ in 0..1000 {
            Kind::Ref.take(&scratch.repo(), NOW).unwrap();
        }
    }
}

#[test]
fn a_wait_that_has_ended_leaves_no_request_in_the_kernel() {
    let scratch = Scratch::new();
    let _mkit = Locker::holding_as_mkit(&scratch.root, Kind::Ref);
    let quitter = Locker::start(&scratch.root);
    let is_blocked = || {
        let (table, pid) = (fs::read_to_string("/proc/locks").unwrap(), quitter.pid().to_string());
        table.lines().any(|line| line.contains("->") && line.split(' ').any(|word| word == pid))
    };
    quitter.ask(Kind::Ref, Duration::from_secs(2));
    eventually("it lines up with mkit", is_blocked);
    quitter.answer().unwrap_err();
    eventually("it has left the line", || !is_blocked());
}

#[test]
fn the_ticket_of_a_killed_waiter_goes_at_the_next_take() {
    for timeout in [NOW, LONG] {
        let scratch = Scratch::new();
        let holder = Locker::holding(&scratch.root, Kind::Ref);
        line_up(&scratch.root, 0).kill();
        assert_eq!(tickets_of(&Kind::Ref.sentinel(&scratch.root)).len(), 1);
        holder.release();
        holder.take(Kind::Ref, timeout).unwrap();
        holder.release();
        assert_only_sentinels_remain(&scratch.root);
    }
}

#[test]
fn a_try_never_sleeps_or_starts_a_thread() {
    let scratch = Scratch::new();
    let _holders = (
        Locker::holding(&scratch.root, Kind::Ref),
        Locker::holding_as_mkit(&scratch.root, Kind::Worktree),
    );
    let _waiter = line_up(&scratch.root, 0);
    Launch::at(&scratch.root).run(|root| {
        use libc::{SYS_clock_nanosleep, SYS_clone, SYS_clone3, SYS_epoll_create1, SYS_futex};
        use libc::{SYS_nanosleep, SYS_ppoll, SYS_pselect6, SYS_sched_yield};
        let sleeps = [SYS_nanosleep, SYS_clock_nanosleep, SYS_sched_yield, SYS_futex];
        let waits = [SYS_epoll_create1, SYS_ppoll, SYS_pselect6, SYS_clone, SYS_clone3];
        filter_calls(&[&sleeps[..], &waits].concat(), libc::SECCOMP_RET_KILL_PROCESS);
        let repo = Repo::open(root).unwrap();
        busy(Kind::Ref.take(&repo, NOW));
        busy(Kind::Worktree.take(&repo, NOW));
        Kind::Registry.take(&repo, NOW).unwrap();
    });
}
