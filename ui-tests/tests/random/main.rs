//! The compiler's verdict on random lock programs equals the model's, and so does what they hold when run.
//!
//! `LOCK_PROGRAMS` sets how many there are, and `LOCK_SEED` the first seed.

#[expect(dead_code, reason = "the programs use it; it is a module here to be linted")]
mod harness;
mod program;

use std::collections::BTreeMap;

use mkit_locks_ui_tests::compiler::Crate;
use program::Program;

/// In one compilation, each on a line of its own.
const PROGRAMS_PER_CRATE: usize = 500;

fn setting(name: &str, default: u64) -> u64 {
    std::env::var(name).map_or(default, |text| text.parse().expect("a number"))
}

fn programs(default_count: u64, write: fn(u64) -> Program) -> Vec<Program> {
    let first = setting("LOCK_SEED", 0);
    (first..first + setting("LOCK_PROGRAMS", default_count)).map(write).collect()
}

fn crate_of(programs: &[Program], rest: &str) -> Crate {
    let lines: Vec<&str> = programs.iter().map(|program| program.source.as_str()).collect();
    let harness = include_str!("harness.rs");
    Crate::new(&format!("{}\nmod harness {{\n{harness}}}\n{rest}", lines.join("\n")))
}

#[test]
fn the_compiler_agrees_with_the_model() {
    let programs = programs(1000, Program::careless);
    let mut verdicts = BTreeMap::<_, usize>::new();
    for programs in programs.chunks(PROGRAMS_PER_CRATE) {
        let errors = crate_of(programs, "").errors();
        for (program, line) in programs.iter().zip(1..) {
            let found = errors.iter().filter(|error| error.line == line);
            let found: Vec<&str> = found.map(|error| error.headline.as_str()).collect();
            let agrees = match (program.fault, &found[..]) {
                (None, []) => true,
                (Some(fault), [only]) => fault.explains(only),
                _ => false,
            };
            assert!(agrees, "{}\nmodel: {:?}\nrustc: {found:?}", program.source, program.fault);
            *verdicts.entry((program.is_async, program.fault)).or_default() += 1;
        }
    }
    println!("(is async, fault): {verdicts:?}");
    if programs.len() >= PROGRAMS_PER_CRATE {
        assert_eq!(verdicts.len(), 6, "a kind of program is never written");
        assert!(verdicts.values().all(|&count| count * 40 > programs.len()), "{verdicts:?}");
    }
}

#[test]
fn accepted_programs_hold_what_the_model_says_and_nothing_once_cancelled() {
    let mut programs = programs(120, Program::careful);
    let written = programs.len();
    programs.retain(|program| program.start.is_some());
    for programs in programs.chunks(PROGRAMS_PER_CRATE) {
        let rows = programs.iter().filter_map(|Program { seed, start, stops, .. }| {
            Some(format!("({seed}, {}, {stops})", start.as_ref()?))
        });
        let rows = rows.collect::<Vec<_>>().join(",\n");
        let main = format!("use mkit_locks::*; fn main() {{ harness::run(&[{rows}]) }}");
        let output = crate_of(programs, &main).run();
        let started = String::from_utf8_lossy(&output.stdout).lines().count();
        assert!(
            output.status.success() && started == programs.len(),
            "{}\n{}",
            programs[started.saturating_sub(1)].source,
            String::from_utf8_lossy(&output.stderr)
        );
    }
    let stops: usize = programs.iter().map(|program| program.stops).sum();
    println!("{} programs ran, and were cancelled at {stops} awaits", programs.len());
    assert!(written < 100 || stops > written, "too few programs await anything");
}
