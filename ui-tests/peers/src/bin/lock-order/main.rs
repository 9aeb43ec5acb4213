//! Builds and runs the same mistakes against six libraries, and prints what happens as Markdown.
//!
//! Each example has one `main` for each case. With `--verbose`, every error goes to stderr.

mod outcome;

use std::collections::BTreeMap;

use outcome::Outcome;

/// Each crate, and what rustc calls the two levels of its example.
const LIBRARIES: [(&str, [&str; 2]); 6] = [
    ("mkit-locks", ["Outer", "Inner"]),
    ("lock_ordering", ["Outer", "Inner"]),
    ("lock_tree", ["Outer", "Inner"]),
    ("surelock", ["Level<0>", "Level<1>"]),
    ("happylock", ["lock_0", "lock_1"]),
    ("ordered-locks", ["L1", "L2"]),
];

const CASES: [(&str, &str); 7] = [
    ("inversion", "Inner, then outer"),
    ("inversion_by_call", "Inner, then a call that takes outer"),
    ("root_reused", "Inner, then outer from the same root"),
    ("second_root", "Inner, then outer from a second root"),
    ("forget", "`mem::forget` of inner, then outer"),
    ("token_outlives", "A token used after its guard is dropped"),
    ("cycle", "A cycle in the declared order"),
];

struct Column {
    levels: [&'static str; 2],
    outcomes: BTreeMap<&'static str, Outcome>,
}

fn main() {
    let verbose = std::env::args().any(|argument| argument == "--verbose");
    let columns = LIBRARIES.map(|(name, levels)| {
        // With its crate's name, an example would get misleading notes from rustc.
        let example = format!("with_{}", name.replace('-', "_"));
        let control = Outcome::of(&example, "in_order");
        assert!(matches!(control, Outcome::Ran), "{name}, in order: {}", control.output());
        let outcomes = CASES.map(|(case, _)| (case, Outcome::of(&example, case)));
        for (case, outcome) in outcomes.iter().filter(|_| verbose) {
            eprintln!("==== {name}, {case}: {outcome}\n{}", outcome.output());
        }
        Column { levels, outcomes: outcomes.into() }
    });
    let row = |title: &str, cell: &dyn Fn(&Column) -> String| {
        println!("| {title} | {} |", columns.each_ref().map(cell).join(" | "));
    };

    header("Mistake");
    for (case, title) in CASES {
        row(title, &|column| column.outcomes[case].to_string());
    }
    println!();
    header("The error for inner, then outer");
    row("Lines, without blank ones", &|column| lines(&column.outcomes["inversion"]));
    row("The first line names both levels", &|column| {
        let output = column.outcomes["inversion"].output();
        let first = output.lines().next().unwrap_or_default();
        if column.levels.iter().all(|level| first.contains(level)) { "yes" } else { "no" }.into()
    });
    row("It says what to change", &|column| advice(&column.outcomes["inversion"]).into());
}

fn header(title: &str) {
    println!("| {title} | {} |", LIBRARIES.map(|(name, _)| name).join(" | "));
    println!("|---{}|", "|---".repeat(LIBRARIES.len()));
}

fn lines(outcome: &Outcome) -> String {
    outcome.output().lines().filter(|line| !line.is_empty()).count().to_string()
}

/// A note counts as a fix if it tells the reader to do something.
fn advice(outcome: &Outcome) -> &'static str {
    let is_fix = |note: &&str| note.split(' ').any(|word| ["take", "drop"].contains(&word));
    match outcome.notes() {
        notes if notes.iter().any(is_fix) => "yes",
        notes if notes.is_empty() => "no",
        _ => "states the rule",
    }
}
