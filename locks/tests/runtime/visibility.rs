//! A waiter can tell who is in its way and what is safe to do, and can be told to stop.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::thread;
use std::time::{Duration, Instant, SystemTime};

use mkit_locks::{Error, Event, Repo, Unlocked};

use crate::support::*;

/// Longer than the second after which a waiter speaks.
const AUDIBLE: Duration = Duration::from_millis(1500);

#[test]
fn a_timeout_names_the_holder_and_no_file_to_remove() {
    let scratch = Scratch::new();
    let holder = Launch::at(&scratch.root).start(|root| {
        let lock = Repo::open(root).unwrap().reference("refs/heads/main");
        let (_held, line) = (Unlocked::new().into_lock(lock).unwrap(), line!());
        say(format!("{}:{line}:", file!()));
        hear();
    });
    let (site, pid) = (holder.next_line(), holder.pid());
    let host = rustix::system::uname().nodename().to_str().unwrap().to_owned();
    let program = std::env::current_exe().unwrap().file_name().unwrap().display().to_string();

    let (contention, message) = busy(Kind::Ref.take(&scratch.repo(), BRIEF));
    let who = format!("held by {program} (pid {pid} on {host}) for ");
    assert_mentions(&message, &["busy", "`refs/heads/main`", &who, &site, "Try again"]);
    assert!(!message.contains("remove"), "{message}");

    assert_eq!((contention.lock.level, &*contention.lock.name), ("Ref", "refs/heads/main"));
    assert!(contention.verified && contention.removable.is_none() && contention.waited >= BRIEF);
    let holder = contention.holder.unwrap();
    assert!((BRIEF..LONG).contains(&holder.age().unwrap()));
    assert!(holder.site.unwrap().starts_with(&site));
    assert_eq!((holder.pid, holder.host, holder.program), (Some(pid), Some(host), Some(program)));
}

#[test]
fn a_long_wait_is_announced_once_and_a_short_one_never() {
    isolated(|root| {
        let (events, repo) = (record_events(), Repo::open(root).unwrap());
        let holder = Locker::holding(root, Kind::Ref);
        busy(Kind::Ref.take(&repo, BRIEF));
        assert!(events().is_empty());
        busy(Kind::Ref.take(&repo, 2 * AUDIBLE));
        let [event @ Event::Waiting(contention)] = &events()[..] else { panic!("not one event") };
        assert_eq!(contention.holder.as_ref().unwrap().pid, Some(holder.pid()));
        assert_mentions(
            event,
            &["waiting for the Ref lock `refs/heads/main`, held by", "taken at"],
        );
    });
}

#[test]
fn events_go_to_stderr_until_the_observer_is_replaced() {
    let scratch = Scratch::new();
    let _holder = Locker::holding(&scratch.root, Kind::Ref);
    let said = Launch::at(&scratch.root).under(&["sh", "-c", r#"exec "$0" 2>&1"#]).run(|root| {
        let wait = || busy(Kind::Ref.take(&Repo::open(root).unwrap(), AUDIBLE));
        wait();
        mkit_locks::set_observer(|_| {
            say("replaced");
            mkit_locks::set_observer(|_| {});
        });
        wait();
        wait();
    });
    assert_eq!(said.len(), 2, "{said:?}");
    assert!(said[0].starts_with("waiting for the Ref lock") && said[1] == "replaced", "{said:?}");
}

#[test]
#[cfg(target_os = "linux")]
fn released_mkit_is_named_by_pid_even_beside_a_stale_claim() {
    let scratch = Scratch::new();
    for has_stale_claim in [false, true] {
        if has_stale_claim {
            crash(&Launch::at(&scratch.root), Kind::Ref);
        }
        let mkit = Locker::holding_as_mkit(&scratch.root, Kind::Ref);
        let (contention, message) = busy(Kind::Ref.take(&scratch.repo(), BRIEF));
        for message in [message, busy(Kind::Ref.take(&scratch.repo(), NOW)).1] {
            assert_mentions(message, &[&format!("(pid {} on", mkit.pid())]);
        }
        assert_eq!((contention.holder.unwrap().site, contention.removable), (None, None));
    }
}

#[test]
fn a_claim_cannot_put_control_characters_or_megabytes_in_a_message() {
    let scratch = Scratch::new();
    let nasty = "\x1b[2J\r\x07\u{202e}\u{9b}";
    for filler in [0, 2000, 4 << 20] {
        let value = nasty.to_owned() + &"x".repeat(filler);
        let text = format!(
            "mkit-locks claim 9\npid: 7\nhost: {nasty}\nlock: {nasty}\nsite: {value}\nend\n"
        );
        plant(&Kind::Ref.claim(&scratch.root), REMOTE, text);
        let (_, timeout) = busy(Kind::Ref.take(&scratch.repo(), NOW));
        for message in [timeout, scratch.repo().status().unwrap()[0].to_string()] {
            assert_mentions(&message, &["pid 7 on \\u{1b}[2J\\r"]);
            assert!(message.bytes().all(|byte| matches!(byte, b' '..=b'~')), "{message:?}");
            assert!(message.len() < 2000);
        }
    }
}

#[test]
fn a_holder_whose_clock_is_ahead_has_no_age() {
    let scratch = Scratch::new();
    let _holder = Locker::holding(&scratch.root, Kind::Ref);
    set_field(&Kind::Ref.claim(&scratch.root), "since", "2999-01-01T00:00:00Z");
    let holder = busy(Kind::Ref.take(&scratch.repo(), NOW)).0.holder.unwrap();
    assert!(holder.since.unwrap() > SystemTime::now() && holder.age().is_none());
}

#[test]
fn another_thread_can_cancel_a_wait_that_has_no_deadline() {
    let scratch = Scratch::new();
    let holder = Locker::holding(&scratch.root, Kind::Ref);
    let (stop, asked) = (Arc::new(AtomicBool::new(false)), Arc::new(AtomicUsize::new(0)));
    let repo = scratch.repo().cancel_when({
        let (stop, asked) = (Arc::clone(&stop), Arc::clone(&asked));
        move || asked.fetch_add(1, Ordering::Relaxed) > 0 && stop.load(Ordering::Relaxed)
    });
    let waiter = thread::spawn(move || {
        let batch = repo.references(["refs/heads/a", "refs/heads/main"]).no_timeout();
        Unlocked::new().into_lock((repo.worktree(), batch)).unwrap_err()
    });
    eventually("it waits", || asked.load(Ordering::Relaxed) > 3);
    stop.store(true, Ordering::Relaxed);
    eventually("it stops", || waiter.is_finished());
    let Error::Cancelled(contention) = waiter.join().unwrap() else { panic!("not cancelled") };
    assert_eq!(contention.holder.unwrap().pid, Some(holder.pid()));
    holder.release();
    assert!(leftovers(&scratch.root).is_empty());
}

#[test]
fn cancellation_does_not_refuse_a_free_lock() {
    let scratch = Scratch::new();
    Kind::Ref.take(&scratch.repo().cancel_when(|| true), LONG).unwrap();
}

#[test]
fn a_wait_lasts_as_long_as_it_was_given() {
    let scratch = Scratch::new();
    let _holder = Locker::holding(&scratch.root, Kind::Ref);
    let started = Instant::now();
    busy(Kind::Ref.take(&scratch.repo(), 5 * BRIEF));
    assert!((5 * BRIEF..mkit_locks::DEFAULT_TIMEOUT).contains(&started.elapsed()));
}
