//! The tasks of this process that wait for one lock, so that only the first few cost anything.

use std::collections::{BTreeMap, HashMap};
use std::path::PathBuf;
use std::sync::Mutex;
use std::task::Waker;

use super::per_process::{PerProcess, lock};
use crate::file::part::TicketName;

/// This many tasks of a lock watch a file. The second is then ready when the first is served.
const WATCHING: usize = 2;
/// This many have a ticket. The others get theirs later, with the number that they drew on arrival.
const WITH_TICKETS: usize = 16;
/// The most tickets for all locks together, since each can cost a descriptor.
const ALL_TICKETS: usize = 64;

static GATE: PerProcess<Mutex<Gate>> = PerProcess::new();

#[derive(Default)]
struct Gate {
    by_lock: HashMap<PathBuf, BTreeMap<TicketName, Waker>>,
    tickets: usize,
}

/// What a waiter may spend.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Allowance {
    Everything,
    Ticket,
    /// It looks for itself, at a pace that suits this many locks with waiting tasks.
    Looks(usize),
    /// It is woken when its allowance grows.
    Nothing,
}

#[derive(Debug)]
pub(super) struct Pass {
    sentinel: PathBuf,
    name: TicketName,
    has_ticket: bool,
}

impl Pass {
    pub(super) fn enter(sentinel: PathBuf, name: TicketName, waker: &Waker) -> Self {
        lock(GATE.get()).by_lock.entry(sentinel.clone()).or_default().insert(name, waker.clone());
        Self { sentinel, name, has_ticket: false }
    }

    pub(super) fn allowance(&mut self, waker: &Waker) -> Allowance {
        let mut gate = lock(GATE.get());
        let locks = gate.by_lock.len();
        let Some(tasks) = gate.by_lock.get_mut(&self.sentinel) else {
            return Allowance::Everything;
        };
        tasks.entry(self.name).and_modify(|known| known.clone_from(waker));
        let ahead = tasks.range(..self.name).take(WITH_TICKETS + 1).count();
        // A task that holds locks has descriptors anyway, and needs its ticket to report a deadlock.
        let gets_ticket =
            self.name.is_holding || (ahead < WITH_TICKETS && gate.tickets < ALL_TICKETS);
        if gets_ticket && !std::mem::replace(&mut self.has_ticket, true) {
            gate.tickets += 1;
        }
        match ahead {
            0..WATCHING if self.has_ticket => Allowance::Everything,
            _ if self.has_ticket => Allowance::Ticket,
            // The last of these gets on even if nobody polls the tasks before it.
            0..=WITH_TICKETS => Allowance::Looks(locks),
            _ => Allowance::Nothing,
        }
    }
}

impl Drop for Pass {
    fn drop(&mut self) {
        let mut gate = lock(GATE.get());
        gate.tickets = gate.tickets.saturating_sub(self.has_ticket.into());
        let Some(tasks) = gate.by_lock.get_mut(&self.sentinel) else { return };
        let ahead = tasks.range(..self.name).take(WITH_TICKETS + 1).count();
        let _ours = tasks.remove(&self.name);
        let promoted = [0, WATCHING - 1, WITH_TICKETS - 1, WITH_TICKETS]
            .map(|place| tasks.values().nth(place).filter(|_| place >= ahead).cloned());
        if tasks.is_empty() {
            gate.by_lock.remove(&self.sentinel);
        }
        drop(gate);
        promoted.into_iter().flatten().for_each(Waker::wake);
    }
}
