//! Clients that take one lock again and again, and what is measured meanwhile.

use super::board::{Board, Millis, SILENCE, View, conflicts};
use super::waiter::Waiter;
use crate::file::claim::record::Nonce;
use crate::file::part::TicketName;
use crate::file::queue::position::Tickets;
use crate::sys::Mode;

/// The longest that a sleeper takes to run once its witness is unlocked.
pub(super) const WAKE_UP: Millis = 2;
const LENGTH: Millis = 6000;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Fault {
    Kill,
    /// A waiter stands still for a while.
    Stop,
    /// A waiter's time is up. It tries once more, out of turn.
    GiveUp,
}

#[derive(Debug, Clone, Copy)]
pub(super) struct Plan {
    pub(super) writers: usize,
    pub(super) readers: usize,
    /// Whether some clients are on other machines, and so must poll.
    pub(super) has_clients_afar: bool,
    pub(super) faults: &'static [Fault],
    pub(super) longest_hold: Millis,
    pub(super) longest_pause: Millis,
}

/// The worst of a run.
#[derive(Debug, Default)]
pub(super) struct Outcome {
    /// How many who came later, and conflict with it, were served before one running waiter.
    pub(super) overtakers: usize,
    /// The same, less one for each fault during its wait.
    pub(super) overtakers_beyond_faults: usize,
    /// How long the lock was free while a waiter ran, counted from the last fault.
    pub(super) idle: Millis,
    /// The fewest holds that any client had.
    pub(super) holds: usize,
    pub(super) readers_at_once: usize,
}

#[derive(Debug)]
enum State {
    Pausing { until: Millis },
    Waiting { waiter: Waiter, overtakers: usize, faults: usize },
    Holding { name: TicketName, until: Millis },
}

#[derive(Debug)]
struct Client {
    mode: Mode,
    is_afar: bool,
    stopped_until: Millis,
    state: State,
    holds: usize,
}

struct Run {
    plan: Plan,
    random: fastrand::Rng,
    board: Board,
    clients: Vec<Client>,
    requests: u64,
    busy_until: Millis,
    outcome: Outcome,
}

pub(super) fn run(plan: Plan, mut random: fastrand::Rng) -> Outcome {
    let client = |index| Client {
        mode: if index < plan.writers { Mode::Exclusive } else { Mode::Shared },
        is_afar: plan.has_clients_afar && random.u8(..4) == 0,
        stopped_until: 0,
        state: State::Pausing { until: 0 },
        holds: 0,
    };
    let clients: Vec<_> = (0..plan.writers + plan.readers).map(client).collect();
    let mut order: Vec<_> = (0..clients.len()).collect();
    let (board, outcome) = (Board::default(), Outcome::default());
    let mut run = Run { plan, random, board, clients, requests: 0, busy_until: 0, outcome };
    for now in 1..LENGTH {
        run.board.now = now;
        run.random.shuffle(&mut order);
        if run.random.u32(..300) == 0
            && let Some(&fault) = run.random.choice(plan.faults)
        {
            run.strike(order[0], fault);
        }
        for &index in &order {
            run.step(index);
        }
        run.note_idleness();
    }
    Outcome {
        holds: run.clients.iter().map(|client| client.holds).min().unwrap_or(0),
        ..run.outcome
    }
}

impl Run {
    fn step(&mut self, index: usize) {
        let (client, now) = (&mut self.clients[index], self.board.now);
        match &mut client.state {
            _ if now < client.stopped_until => {}
            State::Pausing { until } if *until <= now => self.arrive(index),
            State::Holding { name, until } if *until <= now => {
                let name = *name;
                self.leave(index, name);
            }
            State::Waiting { waiter, .. } => {
                if waiter.watch.is_some_and(|watched| !self.board.alive.contains(&watched)) {
                    waiter.wake_at = waiter.wake_at.min(now + self.random.u128(..WAKE_UP));
                }
                if waiter.wake_at <= now && waiter.wake(&self.board) {
                    let name = waiter.name;
                    self.hold(index, name);
                }
            }
            _ => {}
        }
    }

    fn arrive(&mut self, index: usize) {
        self.requests += 1;
        let Client { mode, is_afar, .. } = self.clients[index];
        let name = TicketName { number: self.requests, nonce: Nonce(0), mode, is_holding: false };
        self.board.alive.insert(name);
        self.board.afar.extend(is_afar.then_some(name));
        let waiter = Waiter::new(name, self.board.now);
        self.clients[index].state = State::Waiting { waiter, overtakers: 0, faults: 0 };
        self.step(index);
    }

    fn hold(&mut self, index: usize, name: TicketName) {
        let now = self.board.now;
        self.remove_ticket(name);
        self.board.holders.push(name);
        self.outcome.readers_at_once = self.outcome.readers_at_once.max(self.board.holders.len());
        let until = now + self.random.u128(1..=self.plan.longest_hold);
        self.clients[index].state = State::Holding { name, until };
        self.clients[index].holds += 1;
        // One that was stopped may need this long to put its ticket back.
        let is_back = |client: &&mut Client| {
            client.stopped_until == 0 || client.stopped_until + 2 * SILENCE < now
        };
        for client in self.clients.iter_mut().filter(is_back) {
            if let State::Waiting { waiter, overtakers, faults } = &mut client.state
                && waiter.name < name
                && conflicts(waiter.name, name)
            {
                *overtakers += 1;
                let Outcome { overtakers: most, overtakers_beyond_faults: most_beyond, .. } =
                    &mut self.outcome;
                *most = (*most).max(*overtakers);
                *most_beyond = (*most_beyond).max(overtakers.saturating_sub(*faults));
            }
        }
    }

    fn remove_ticket(&self, name: TicketName) {
        View { board: &self.board, waiter: name }.remove(name);
    }

    /// Any ticket stays.
    fn leave(&mut self, index: usize, name: TicketName) {
        self.board.alive.remove(&name);
        self.board.holders.retain(|holder| *holder != name);
        let until = self.board.now + self.random.u128(..=self.plan.longest_pause);
        self.clients[index].state = State::Pausing { until };
    }

    fn strike(&mut self, index: usize, fault: Fault) {
        let now = self.board.now;
        match (fault, &self.clients[index].state) {
            _ if now < self.clients[index].stopped_until => return,
            (
                Fault::Kill,
                &(State::Holding { name, .. } | State::Waiting { waiter: Waiter { name, .. }, .. }),
            ) => {
                self.leave(index, name);
            }
            (Fault::Stop, State::Waiting { .. }) => {
                self.clients[index].stopped_until = now + self.random.u128(1..4 * SILENCE);
            }
            (Fault::GiveUp, &State::Waiting { waiter: Waiter { name, .. }, .. }) => {
                if self.board.holder_in_the_way(name).is_none() {
                    self.hold(index, name);
                } else {
                    self.remove_ticket(name);
                    self.leave(index, name);
                }
            }
            _ => return,
        }
        self.busy_until = now;
        for client in &mut self.clients {
            if let State::Waiting { faults, .. } = &mut client.state {
                *faults += 1;
            }
        }
    }

    fn note_idleness(&mut self) {
        let now = self.board.now;
        let is_waiting = |client: &Client| {
            matches!(client.state, State::Waiting { .. }) && client.stopped_until < now
        };
        if !self.board.holders.is_empty() || !self.clients.iter().any(is_waiting) {
            self.busy_until = now;
        }
        self.outcome.idle = self.outcome.idle.max(now - self.busy_until);
    }
}
