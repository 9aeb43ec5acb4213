//! What a holder may ask for, given one entry that it has.
//!
//! No holder ever waits against the order, so no cycle of waits can form. Taking a lock
//! that is free is harmless, and a thread pool that runs one job inside another needs that.
//! It is refused only where it shows a mistake: for the same lock, or within one repository.

use std::collections::BTreeMap;

use super::entry::Entry;
use super::violation::Breach;
use crate::file::options::Mode;
use crate::order::lock_id::LockId;

/// A held lock, a wanted one, and the rule between them.
pub(super) type Conflict<'held, 'wanted> = (&'held LockId, &'wanted LockId, Breach);

/// What rules out even trying `wanted`, which are locks of one level.
pub(super) fn against_taking<'held, 'wanted>(
    held: &'held Entry,
    wanted: &'wanted [LockId],
    mode: Mode,
) -> Option<Conflict<'held, 'wanted>> {
    let first = wanted.first()?;
    if held.last().shares_level_with(first) {
        let breach = match (held.mode, mode) {
            (Mode::Shared, Mode::Exclusive) => Breach::Upgrade,
            _ => Breach::AlreadyHeld,
        };
        return wanted.iter().find_map(|lock| Some((&held.find(lock)?.0, lock, breach)));
    }
    let breach = between_levels(held, first, mode)?;
    let held_locks = held.locks.iter().map(|(lock, _)| lock).chain([held.last()]);
    let held_roots: BTreeMap<_, _> = held_locks.map(|lock| (lock.root(), lock)).collect();
    wanted.iter().find_map(|lock| {
        let root = lock.root();
        let around = root.ancestors().find_map(|outer| held_roots.get(outer));
        let inside = || held_roots.range(root..).next().filter(|(it, _)| it.starts_with(root));
        Some((*around.or_else(|| Some(inside()?.1))?, lock, breach))
    })
}

/// What rules out waiting for `wanted`.
pub(super) fn against_waiting(held: &Entry, wanted: &LockId, mode: Mode) -> Option<Breach> {
    if held.last().shares_level_with(wanted) && !wanted.options().reads_anywhere() {
        return held.last().canonical_cmp(wanted).is_ge().then_some(Breach::NotCanonical);
    }
    between_levels(held, wanted, mode)
}

fn between_levels(held: &Entry, wanted: &LockId, mode: Mode) -> Option<Breach> {
    let (order, outer, inner) = (wanted.order, held.last().level, wanted.level);
    if !held.last().shares_order_with(wanted) {
        None
    } else if held.last().options().reads_anywhere() {
        // Its readers wait wherever they like, so its writer must wait for nothing.
        (held.mode == Mode::Exclusive).then_some(Breach::AfterLast)
    } else if wanted.options().reads_anywhere() && mode == Mode::Shared {
        None
    } else if order.precedes(outer, inner) {
        let is_writer = held.mode == Mode::Exclusive;
        (is_writer && order.needs_reader(outer, inner)).then_some(Breach::UnderWriter)
    } else if order.precedes(inner, outer) {
        Some(Breach::Inverted)
    } else {
        Some(Breach::Unrelated)
    }
}
