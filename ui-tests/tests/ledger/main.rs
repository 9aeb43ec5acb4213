//! Ways round the types that safe code can write, and what stops each at run time.
//!
//! Those that do not compile are under `fail/escape/`.

#![cfg(unix)]
#![forbid(unsafe_code)]

mod agreement;
mod escapes;
mod options;
mod order;
mod proofs;
mod readers;
mod tasks;
mod workers;

use std::fmt::Debug;

use mkit_locks::{Breach, Detached, Error, Level, Lock, Unlocked};

const MAIN: &str = "refs/heads/main";

/// Evaluates to the expression and the line that it is on.
macro_rules! at_line {
    ($expression:expr) => {
        ($expression, line!())
    };
}
use at_line;

/// Takes one lock from a new root, with no deadline, and notes the caller's line.
macro_rules! take {
    ($lock:expr) => {
        $crate::at_line!(mkit_locks::Unlocked::new().into_lock($lock.no_timeout()))
    };
}
use take;

/// Holds `lock` as someone else would.
fn held_elsewhere<L: Level>(lock: Lock<L>) -> Detached {
    try_elsewhere(lock).expect("a free lock")
}

fn is_free<L: Level>(lock: Lock<L>) -> bool {
    try_elsewhere(lock).is_some()
}

fn try_elsewhere<L: Level>(lock: Lock<L>) -> Option<Detached> {
    let attempt = move || Unlocked::new().into_lock(lock.try_once()).map(mkit_locks::Guard::detach);
    match std::thread::spawn(attempt).join().expect("no panic") {
        Ok(held) => Some(held),
        Err(Error::Busy(_)) => None,
        Err(other) => panic!("{other}"),
    }
}

#[track_caller]
fn assert_not_held<T: Debug>(outcome: Result<T, Error>, name: &str) {
    let error = outcome.expect_err("a refusal");
    assert!(matches!(&error, Error::NotHeld { lock, .. } if lock.name == name), "{error}");
}

/// Checks that the error names both locks and both calls.
#[track_caller]
fn assert_refused<T: Debug>(
    (outcome, wanted_line): (Result<T, Error>, u32),
    breach: Breach,
    (held, held_line): (&str, u32),
    wanted: &str,
) {
    let error = outcome.expect_err("a refusal");
    let Error::OrderViolation(violation) = &error else { panic!("{error}") };
    assert_eq!(violation.breach, breach, "{error}");
    let file = std::panic::Location::caller().file();
    let text = error.to_string();
    let (about_wanted, about_held) = text.split_once(" while ").expect("two halves");
    for (half, name, line) in [(about_held, held, held_line), (about_wanted, wanted, wanted_line)] {
        assert!(half.contains(name) && half.contains(&format!("{file}:{line}:")), "{text}");
    }
}
