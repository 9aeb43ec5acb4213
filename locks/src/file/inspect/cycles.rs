//! Who waits for whom, among the locks of one status.

use std::collections::HashMap;

use super::status::LockStatus;
use crate::file::claim::record::Record;

/// One thread or task, on any machine.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub(super) struct Party {
    machine: [Option<String>; 3],
    pid: u32,
    holder: u64,
}

impl Party {
    pub(super) fn of(record: &Record) -> Option<Self> {
        let machine = [&record.host, &record.boot_id, &record.pid_namespace].map(Clone::clone);
        Some(Self { machine, pid: record.pid?, holder: record.holder? })
    }
}

/// Says what each holder waits for, and marks the locks that are in a cycle.
pub(super) fn mark(locks: &mut [LockStatus]) {
    let mut wanted_by: HashMap<Party, usize> = HashMap::new();
    for (index, lock) in locks.iter().enumerate() {
        wanted_by.extend(lock.parties.1.iter().map(|party| (party.clone(), index)));
    }
    let mut edges = Vec::new();
    for held in 0..locks.len() {
        for place in 0..locks[held].holders.len() {
            let party = locks[held].parties.0[place].as_ref();
            // A lock that was handed over while we looked can show one party on both sides.
            if let Some(&wanted) = party.and_then(|it| wanted_by.get(it)).filter(|it| **it != held)
            {
                locks[held].holders[place].waiting_for = Some(locks[wanted].lock.clone());
                edges.push((held, wanted));
            }
        }
        locks[held].holder = locks[held].holders.first().cloned();
    }
    let reversed: Vec<_> = edges.iter().map(|&(from, to)| (to, from)).collect();
    let (before, after) =
        (lead_to_cycle(locks.len(), &edges), lead_to_cycle(locks.len(), &reversed));
    for (index, lock) in locks.iter_mut().enumerate() {
        lock.is_in_cycle = before[index] && after[index];
    }
}

/// For each node, whether a walk from it can go on for ever. Dead ends are peeled off one by one.
fn lead_to_cycle(nodes: usize, edges: &[(usize, usize)]) -> Vec<bool> {
    let (mut ways_out, mut sources) = (vec![0_usize; nodes], vec![Vec::new(); nodes]);
    for &(from, to) in edges {
        ways_out[from] += 1;
        sources[to].push(from);
    }
    let mut dead_ends: Vec<_> = (0..nodes).filter(|node| ways_out[*node] == 0).collect();
    while let Some(node) = dead_ends.pop() {
        for &source in &sources[node] {
            ways_out[source] -= 1;
            dead_ends.extend((ways_out[source] == 0).then_some(source));
        }
    }
    ways_out.into_iter().map(|count| count > 0).collect()
}
