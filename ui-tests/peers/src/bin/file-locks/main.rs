//! Puts five file locks through the same trials with real processes, and prints the results as
//! Markdown. The last two trials mount a folder, so they need `bindfs` and the right to use it.

mod actor;
mod library;
mod mount;
mod trials;

use actor::Actor;
use library::Library;

fn main() {
    if let Some(name) = std::env::args().nth(1) {
        return actor::obey(Library::named(&name));
    }
    println!("| Trial | {} |", Library::ALL.map(Library::name).join(" | "));
    println!("|---{}|", "|---".repeat(Library::ALL.len()));
    for (title, trial) in trials::ALL {
        let cells = Library::ALL.map(|library| {
            let folder = tempfile::tempdir().unwrap();
            trial(&|| Actor::start(library), folder.path())
        });
        println!("| {title} | {} |", cells.join(" | "));
    }
}
