//! What may be taken under what, for each pair of levels in each mode.

use super::graph::Graph;
use super::messages::{self, Message};

/// A level, by its index in the graph, as a writer or a reader has it.
#[derive(Clone, Copy)]
pub(super) struct InMode {
    pub(super) level: usize,
    pub(super) is_shared: bool,
}

/// Why `wanted` may not be taken while `held` is held.
pub(super) fn against_nesting(graph: &Graph<'_>, held: InMode, wanted: InMode) -> Option<Message> {
    let (outer, inner) = (graph.nodes[held.level].level, graph.nodes[wanted.level].level);
    let is_same = held.level == wanted.level;
    if is_same && held.is_shared && !wanted.is_shared {
        Some(messages::upgrade(outer))
    } else if outer.reads_anywhere() {
        (!held.is_shared).then(|| messages::after_last(outer, inner))
    } else if wanted.is_shared && inner.reads_anywhere() {
        None
    } else if is_same {
        Some(messages::repeated(outer))
    } else if graph.precedes(held.level, wanted.level) {
        let is_barred = !held.is_shared && graph.needs_reader(held.level, wanted.level);
        is_barred.then(|| messages::under_writer(outer, inner))
    } else if graph.precedes(wanted.level, held.level) {
        Some(messages::inverted(outer, inner))
    } else {
        Some(messages::unrelated(outer, inner))
    }
}

/// Why `acquires(declared)` does not allow `wanted`.
pub(super) fn against_reaching(
    graph: &Graph<'_>,
    declared: InMode,
    wanted: InMode,
) -> Option<Message> {
    let (outer, inner) = (graph.nodes[declared.level].level, graph.nodes[wanted.level].level);
    let is_same = declared.level == wanted.level;
    if wanted.is_shared && (is_same || inner.reads_anywhere()) {
        None
    } else if declared.is_shared && (is_same || outer.reads_anywhere()) {
        Some(messages::beyond_reader(outer, inner))
    } else {
        let is_reached = is_same || graph.precedes(declared.level, wanted.level);
        (!is_reached).then(|| messages::unreached(outer, inner))
    }
}
