//! `mkit-locks status`.

mod json;
mod table;

use std::path::Path;

use mkit_locks::{Liveness, LockStatus};

use crate::failure::{Failure, NEEDS_A_PERSON};
use crate::output::print;
use crate::place::Place;

#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    /// Print a JSON array, with one object for each lock
    #[arg(long)]
    json: bool,
    /// Exit with 1 if a person is needed: for an unknown claim, a stopped holder or a cycle of waits
    #[arg(long)]
    check: bool,
    #[command(flatten)]
    place: Place,
}

impl Args {
    pub(crate) fn show(&self, start: &Path) -> Result<(), Failure> {
        let locks = self.place.locks(start)?;
        print(&if self.json { json::array(&locks) } else { table::render(&locks) })?;
        if self.check { check(&locks) } else { Ok(()) }
    }
}

fn check(locks: &[LockStatus]) -> Result<(), Failure> {
    let troubles: Vec<String> = locks.iter().flat_map(troubles).collect();
    if troubles.is_empty() {
        return Ok(());
    }
    Err(Failure::new(NEEDS_A_PERSON, format!("a person is needed:\n  {}", troubles.join("\n  "))))
}

/// What will not pass by waiting, and what to do about it.
fn troubles(status: &LockStatus) -> impl Iterator<Item = String> {
    let lock = &status.lock;
    let unknown = (status.liveness == Liveness::Unknown).then(|| {
        format!(
            "{lock} has a claim that cannot be judged from here: \
             if its holder is gone, use `mkit-locks clear --force`"
        )
    });
    let stopped = status.holders.iter().filter(|holder| holder.is_stopped).map(move |holder| {
        format!("{lock} is held by {}, which is stopped: resume it or end it", holder.name())
    });
    let cycle = status
        .is_in_cycle
        .then(|| format!("{lock} is in a cycle of waits: if that lasts, end one of its holders"));
    unknown.into_iter().chain(stopped).chain(cycle)
}
