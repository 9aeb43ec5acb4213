//! Kills at random moments never give two holders, and never wedge the lock.
//!
//! `MKIT_LOCKS_KILLS` sets their number.

use std::collections::HashMap;
use std::fs::{self, File};
use std::io::Write;
use std::path::Path;
use std::time::Duration;

use crate::actor::{Actor, System};
use crate::orders::{LONG, take};
use crate::scratch::{Scratch, eventually};

const JOURNAL: &str = ".mkit/journal";

/// Appends its number to the journal on entering, and the negated number on leaving.
pub(crate) fn work(root: &Path, lock: &str, worker: i32) -> ! {
    let mut journal = File::options().append(true).open(root.join(JOURNAL)).unwrap();
    // Short holds leave room for kills in the protocol, and long ones for kills of a holder.
    for millis in [20, 0, 1, 0].into_iter().cycle() {
        let _held = take(root, lock, LONG).unwrap();
        journal.write_all(&worker.to_le_bytes()).unwrap();
        std::thread::sleep(Duration::from_millis(millis));
        journal.write_all(&(-worker).to_le_bytes()).unwrap();
    }
    unreachable!()
}

/// Keeps one worker going for each role, and kills them in a fixed, irregular order.
pub(crate) fn storm(scratch: &Scratch, roles: &[(System, &str)]) {
    let kills: u32 = std::env::var("MKIT_LOCKS_KILLS").map_or(60, |text| text.parse().unwrap());
    let journal = scratch.root.join(JOURNAL);
    File::create(&journal).unwrap();
    let length = || fs::metadata(&journal).unwrap().len();
    let mut is_reader = HashMap::new();
    let mut hire = |(system, lock): (System, &str)| {
        let worker = i32::try_from(is_reader.len()).unwrap() + 1;
        is_reader.insert(worker, lock.ends_with("shared"));
        let mut actor = Actor::start(system, &scratch.root);
        actor.tell(&format!("work {lock} {worker}"));
        (worker, actor)
    };

    let mut workers: Vec<_> = roles.iter().map(|role| hire(*role)).collect();
    for kill in 0..kills {
        let scattered = kill.wrapping_mul(0x9e37_79b9) >> 16;
        std::thread::sleep(Duration::from_micros((scattered % 3000).into()));
        // Half of the kills aim at a holder. The others fall on anyone, in any step.
        let last = (kill % 2 == 0).then(|| next_holder(&journal));
        let holder = workers.iter().position(|(worker, _)| Some(*worker) == last);
        let victim = holder.unwrap_or(scattered as usize % roles.len());
        workers.remove(victim).1.kill();
        workers.insert(victim, hire(roles[victim]));
        let before = length();
        eventually("the lock is taken again", || length() > before);
    }
    for (_, actor) in workers {
        actor.kill();
    }

    let (holds, killed_while_holding) = audit(&fs::read(&journal).unwrap(), &is_reader);
    let counts = format!("{kills} kills, {killed_while_holding} of a holder, among {holds} holds");
    // `println!` would be captured.
    writeln!(std::io::stdout(), "{counts}").unwrap();
    assert!(killed_while_holding > 0, "the storm never hit a holder");
}

fn next_holder(journal: &Path) -> i32 {
    let mut last = 0;
    eventually("someone holds the lock", || {
        last = fs::read(journal).unwrap().last_chunk().map_or(0, |it| i32::from_le_bytes(*it));
        last > 0
    });
    last
}

/// Panics if anyone entered during a hold that should have kept them out.
fn audit(journal: &[u8], is_reader: &HashMap<i32, bool>) -> (usize, usize) {
    // For each worker inside, the first that entered against it. That is right only if it was killed.
    let mut inside: HashMap<i32, Option<i32>> = HashMap::new();
    let mut holds = 0;
    for entry in journal.as_chunks().0.iter().map(|bytes| i32::from_le_bytes(*bytes)) {
        if entry < 0 {
            assert_eq!(inside.remove(&-entry), Some(None), "worker {} was not alone", -entry);
            continue;
        }
        for (earlier, intruder) in &mut inside {
            if !(is_reader[earlier] && is_reader[&entry]) {
                intruder.get_or_insert(entry);
            }
        }
        inside.insert(entry, None);
        holds += 1;
    }
    (holds, inside.len())
}

#[test]
fn kills_among_writers_and_readers_give_no_double_hold_and_no_wedge() {
    let scratch = Scratch::new();
    let roles = ["index", "index", "index", "index-shared"].map(|lock| (System::This, lock));
    storm(&scratch, &roles);
    scratch.take("index", LONG).unwrap();
}

#[test]
#[should_panic = "worker 1 was not alone"]
fn the_audit_finds_a_double_hold() {
    let journal = [1, 2, -2, -1].map(i32::to_le_bytes);
    audit(journal.as_flattened(), &[(1, false), (2, true)].into());
}
