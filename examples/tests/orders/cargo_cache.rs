//! Cargo's package cache, against the cargo that runs this test.

use std::fs;
use std::io::{BufRead, BufReader, Read};
use std::process::{Command, Stdio};

use mkit_locks::{Detached, Folder, Unlocked};
use mkit_locks_examples::cargo_cache::{download, mutate, shared};

use crate::rule::{Rule, assert_enforced};

const EVICT: &str = "#[mkit_locks::lock_level(holds(Contents, Downloads))] fn evict(_locks: mkit_locks::Token) {}\n";

const RULES: &[Rule] = &[
    Rule {
        broken: "locks.lock(Downloads::at(dir))?.lock(Contents::at(dir).shared())?",
        error: "cannot take `Contents` while `Downloads` is held",
        mended: "locks.lock(Contents::at(dir).shared())?.lock(Downloads::at(dir))?",
    },
    Rule {
        broken: "locks.lock((Downloads::at(dir), Contents::at(dir)))?",
        error: "cannot take `Contents` while `Downloads` is held",
        mended: "locks.lock((Contents::at(dir), Downloads::at(dir)))?",
    },
    Rule {
        broken: "locks.lock(Contents::at(dir).shared())?.lock(Contents::at(dir))?",
        error: "cannot take `Contents` exclusively while `Shared<Contents>` is held",
        mended: "locks.lock(Contents::at(dir).shared())?; locks.lock(Contents::at(dir))?",
    },
    Rule {
        broken: "evict(locks.lock((Contents::at(dir).shared(), Downloads::at(dir)))?.token())",
        error: "this call needs `Contents` as a writer",
        mended: "evict(locks.lock((Contents::at(dir), Downloads::at(dir)))?.token())",
    },
    Rule {
        broken: "locks.lock(Downloads::at(dir).shared())?",
        error: "`Downloads` cannot be held shared",
        mended: "locks.lock(Downloads::at(dir))?",
    },
];

/// Resolves, in cargo's download mode.
const RESOLVE: &str = "generate-lockfile";
/// Resolves, and then compiles in its shared mode.
const BUILD: &str = "check";
/// Cleans the cache, in its mutate mode.
const CLEAN: &str = "-Zgc clean gc";

/// Runs cargo while `hold` is in force, and returns what it says that it waits for, if anything.
fn cargo_waits_for(words: &str, hold: fn(&Folder) -> Detached) -> Option<String> {
    let (home, package) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
    let manifest = "[package]\nname = 'empty'\nedition = '2024'\n[lib]\npath = 'lib.rs'\n";
    fs::write(package.path().join("Cargo.toml"), manifest).unwrap();
    fs::write(package.path().join("lib.rs"), "").unwrap();

    let guard = hold(&Folder::open(&home).unwrap());
    let mut command = Command::new(env!("CARGO"));
    command.args(words.split(' ')).args(["--offline", "--color=never"]).current_dir(&package);
    command.env("CARGO_HOME", home.path()).env("CARGO_TARGET_DIR", package.path().join("target"));
    // `clean gc` is unstable, and it is the one command that waits to mutate.
    command.env("RUSTC_BOOTSTRAP", "1").env("CARGO_TERM_QUIET", "false");
    let mut cargo = command.stderr(Stdio::piped()).spawn().unwrap();
    let mut messages = BufReader::new(cargo.stderr.take().unwrap());
    let wanted = (&mut messages)
        .lines()
        .map(Result::unwrap)
        .find_map(|line| Some(line.split_once("waiting for file lock on ")?.1.to_owned()));
    assert!(wanted.is_none() || cargo.try_wait().unwrap().is_none(), "cargo did not wait");
    drop(guard);
    let mut rest = String::new();
    messages.read_to_string(&mut rest).unwrap();
    assert!(cargo.wait().unwrap().success(), "cargo {words}: {rest}");
    wanted
}

#[track_caller]
fn assert_waits(hold: fn(&Folder) -> Detached, expected: [Option<&str>; 3]) {
    let found = [RESOLVE, BUILD, CLEAN].map(|words| cargo_waits_for(words, hold));
    assert_eq!(found.each_ref().map(Option::as_deref), expected);
}

#[test]
fn what_would_make_cargo_panic_does_not_compile() {
    assert_enforced(&[include_str!("../../src/cargo_cache/order.rs"), EVICT].concat(), RULES);
}

#[test]
fn a_download_holds_up_every_cargo_that_resolves_or_cleans() {
    let hold = |home: &Folder| download(Unlocked::new().token(), home).unwrap().detach();
    assert_waits(hold, [Some("package cache"), Some("package cache"), Some("package cache")]);
}

#[test]
fn a_reader_holds_up_only_a_cleanup() {
    let hold = |home: &Folder| shared(Unlocked::new().token(), home).unwrap().detach();
    assert_waits(hold, [None, None, Some("package cache mutation")]);
}

#[test]
fn a_mutation_holds_up_everything() {
    let hold = |home: &Folder| mutate(Unlocked::new().token(), home).unwrap().detach();
    assert_waits(
        hold,
        [Some("package cache"), Some("package cache"), Some("package cache mutation")],
    );
}

/// A mutation that still waits for a download has only its first lock, so cargo gets as far as reading.
#[test]
fn half_a_mutation_holds_up_a_build_but_not_resolving() {
    // Only the crate that declares an order can name a single lock of it.
    #[path = "../../src/cargo_cache/order.rs"]
    mod order;

    let hold =
        |home: &Folder| Unlocked::new().into_lock(order::Contents::at(home)).unwrap().detach();
    assert_waits(hold, [None, Some("shared package cache"), Some("package cache mutation")]);
}
