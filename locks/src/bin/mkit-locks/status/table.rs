//! A status for people. Each row names its lock, so that it stands alone after `grep`.

use std::collections::HashMap;
use std::fmt::Write;

use mkit_locks::{Holder, LockName, LockStatus};

use crate::output::printable;

/// One very long name must not pad every other row.
const WIDEST_COLUMN: usize = 48;

pub(super) fn render(locks: &[LockStatus]) -> String {
    if locks.is_empty() {
        return "no locks are held\n".to_owned();
    }
    let names = names(locks);
    let level_width = width(locks.iter().map(|status| status.lock.level), 14);
    let name_width = width(names.iter().map(String::as_str), 4);
    let mut table = String::new();
    let mut row = |state: &str, level: &str, name: &str, who: &str| {
        let _ = writeln!(table, "{state:<8} {level:<level_width$} {name:<name_width$}  {who}");
    };
    row("STATE", "LEVEL", "LOCK", "HOLDER");
    for (status, name) in locks.iter().zip(&names) {
        let (liveness, level) = (status.liveness.to_string(), status.lock.level);
        if status.holders.is_empty() {
            row(&liveness, level, name, "not recorded");
        }
        for holder in &status.holders {
            let state = if holder.is_stopped { "stopped" } else { &liveness };
            row(state, level, name, &describe_holder(holder, status.is_in_cycle));
        }
        for (place, waiter) in (1..).zip(&status.waiters) {
            row("waiting", level, name, &describe_waiter(waiter, place));
        }
    }
    table
}

/// Each lock's name, or its path where two folders have a lock of that name.
fn names(locks: &[LockStatus]) -> Vec<String> {
    let mut uses: HashMap<&LockName, usize> = HashMap::new();
    for status in locks {
        *uses.entry(&status.lock).or_default() += 1;
    }
    let name = |status: &LockStatus| match uses[&status.lock] {
        1 => printable(&status.lock.name),
        _ => printable(&status.path.to_string_lossy()),
    };
    locks.iter().map(name).collect()
}

fn width<'a>(cells: impl Iterator<Item = &'a str>, least: usize) -> usize {
    cells.map(|cell| cell.chars().count().min(WIDEST_COLUMN)).fold(least, usize::max)
}

fn describe_holder(holder: &Holder, is_in_cycle: bool) -> String {
    match &holder.waiting_for {
        Some(lock) if is_in_cycle => format!("{holder}; waits for {lock}, in a cycle (deadlock)"),
        Some(lock) => format!("{holder}; waits for {lock}"),
        None => holder.to_string(),
    }
}

fn describe_waiter(waiter: &Holder, place: usize) -> String {
    // A holder's own words for its site are "taken at".
    let mut waiter = waiter.clone();
    let site = waiter.site.take().map(|site| format!(", asked at {site}")).unwrap_or_default();
    let stopped = if waiter.is_stopped { "; stopped, so others pass it" } else { "" };
    format!("#{place} {waiter}{site}{stopped}")
}
