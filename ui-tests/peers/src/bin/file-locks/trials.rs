//! One function for each row of the table.

use std::path::Path;
use std::time::Duration;
use std::{fs, thread};

use crate::actor::{Actor, HELD, JOURNAL};
use crate::library::NO_READERS;
use crate::mount::Mount;

type Start<'a> = &'a dyn Fn() -> Actor;
type Trial = fn(Start, &Path) -> &'static str;

pub const ALL: [(&str, Trial); 10] = [
    ("A writer keeps a second writer out", second_writer),
    ("Two readers can hold the lock together", two_readers),
    ("A waiting writer goes before a later reader", late_reader),
    ("Waiters go in the order in which they asked", order_of_waiters),
    ("The \"busy\" error names the holder's process", names_the_holder),
    ("The lock is free after its holder is killed", killed_holder),
    ("It still excludes after the `.lock` file is deleted", deleted_file),
    ("A deadlock of two processes is reported", deadlock),
    ("It excludes across two mounts of one folder", two_mounts),
    ("Across those mounts, it is free after a kill", killed_on_another_mount),
];

const LOCK: &str = "first.lock";
const OTHER_LOCK: &str = "second.lock";

/// Enough for a process that has begun to ask to be waiting. No library says when it is.
const SETTLE: Duration = Duration::from_millis(200);

/// A process that is silent for this long counts as still waiting.
const BLOCKED: Duration = Duration::from_secs(5);

fn yes_if(holds: bool) -> &'static str {
    if holds { "yes" } else { "no" }
}

fn is_free(start: Start, folder: &Path) -> bool {
    start().ask("try-write", &folder.join(LOCK)) == HELD
}

fn second_writer(start: Start, folder: &Path) -> &'static str {
    let _holder = start().holding(&folder.join(LOCK));
    yes_if(!is_free(start, folder))
}

fn reader(start: Start, lock: &Path) -> Option<Actor> {
    let mut reader = start();
    match reader.ask("read", lock).as_str() {
        HELD => Some(reader),
        NO_READERS => None,
        error => panic!("{error}"),
    }
}

fn two_readers(start: Start, folder: &Path) -> &'static str {
    let lock = folder.join(LOCK);
    let Some(_first) = reader(start, &lock) else { return "n/a" };
    let mut second = start();
    second.begin("read", &lock);
    yes_if(second.answer_within(BLOCKED).is_some_and(|answer| answer == HELD))
}

fn late_reader(start: Start, folder: &Path) -> &'static str {
    let lock = folder.join(LOCK);
    let Some(first) = reader(start, &lock) else { return "n/a" };
    let (mut writer, mut late) = (start(), start());
    writer.begin("write", &lock);
    thread::sleep(SETTLE);
    late.begin("read", &lock);
    thread::sleep(SETTLE);
    drop(first);
    yes_if(writer.answer_within(BLOCKED).is_some_and(|answer| answer == HELD))
}

/// Three processes wait, and then the holder releases and asks again, so it should come last.
/// A lock with no queue can get this right by chance, so it has to do so in every round.
fn order_of_waiters(start: Start, folder: &Path) -> &'static str {
    yes_if((0..20).all(|round| {
        let folder = folder.join(round.to_string());
        fs::create_dir(&folder).unwrap();
        let lock = folder.join(LOCK);
        let mut actors = [start(), start(), start(), start().holding(&lock)];
        let (holder, waiters) = actors.split_last_mut().unwrap();
        for waiter in waiters {
            waiter.begin("sign", &lock);
            thread::sleep(SETTLE);
        }
        holder.begin("release\nsign", &lock);
        actors.iter().for_each(|actor| assert_eq!(actor.answer(), HELD));
        fs::read_to_string(folder.join(JOURNAL)).unwrap().lines().eq(actors.iter().map(Actor::pid))
    }))
}

fn names_the_holder(start: Start, folder: &Path) -> &'static str {
    let lock = folder.join(LOCK);
    let holder = start().holding(&lock);
    let error = start().ask("try-write", &lock);
    yes_if(error.split(|c: char| !c.is_alphanumeric()).any(|word| word == holder.pid()))
}

fn killed_holder(start: Start, folder: &Path) -> &'static str {
    drop(start().holding(&folder.join(LOCK)));
    yes_if(is_free(start, folder))
}

fn deleted_file(start: Start, folder: &Path) -> &'static str {
    let _holder = start().holding(&folder.join(LOCK));
    fs::remove_file(folder.join(LOCK)).unwrap();
    yes_if(!is_free(start, folder))
}

fn deadlock(start: Start, folder: &Path) -> &'static str {
    let (first, second) = (folder.join(LOCK), folder.join(OTHER_LOCK));
    let mut actors = [start().holding(&first), start().holding(&second)];
    actors[0].begin("write", &second);
    actors[1].begin("write", &first);
    thread::sleep(BLOCKED);
    let mut answers = actors.iter().filter_map(|actor| actor.answer_within(Duration::ZERO));
    yes_if(answers.any(|answer| answer.contains("deadlock")))
}

fn two_mounts(start: Start, folder: &Path) -> &'static str {
    let (Some(left), Some(right)) = (Mount::of(folder), Mount::of(folder)) else {
        return "not run";
    };
    let _holder = start().holding(&left.path().join(LOCK));
    yes_if(!is_free(start, right.path()))
}

fn killed_on_another_mount(start: Start, folder: &Path) -> &'static str {
    let (Some(left), Some(right)) = (Mount::of(folder), Mount::of(folder)) else {
        return "not run";
    };
    let holder = start().holding(&left.path().join(LOCK));
    if is_free(start, right.path()) {
        return "n/a";
    }
    drop(holder);
    yes_if(is_free(start, right.path()))
}
