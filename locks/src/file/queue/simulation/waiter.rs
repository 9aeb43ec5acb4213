//! What a waiter does at each wake-up. It follows `Waiter::is_turn` and `Waiter::note_failure`.

use super::board::{Board, Millis, SILENCE, TICK, View};
use crate::file::part::TicketName;
use crate::file::queue::position::Position;

pub(super) const LONGEST_POLL: Millis = 25;

#[derive(Debug)]
pub(super) struct Waiter {
    pub(super) name: TicketName,
    position: Position,
    /// The witness that it sleeps on.
    pub(super) watch: Option<TicketName>,
    pub(super) wake_at: Millis,
    /// When to make a ticket, if it has none.
    ticket_due: Option<Millis>,
    last_progress: Millis,
}

impl Waiter {
    pub(super) fn new(name: TicketName, now: Millis) -> Self {
        let (position, ticket_due) = (Position::Unknown, Some(now));
        Self { name, position, watch: None, wake_at: now, ticket_due, last_progress: now }
    }

    /// Says whether it gets the lock. Otherwise it has chosen its next wake-up.
    pub(super) fn wake(&mut self, board: &Board) -> bool {
        let has_left = self.watch.take_if(|watched| !board.alive.contains(watched)).is_some();
        if has_left {
            self.last_progress = board.now;
        }
        self.keep_ticket(board);
        self.update_position(board, has_left);
        if matches!(self.position, Position::First | Position::LikelyFirst) {
            let Some(holder) = board.holder_in_the_way(self.name) else { return true };
            self.update_position(board, false);
            if self.position == Position::First {
                self.watch = board.witness(holder, self.name);
            }
        }
        let poll = ((board.now - self.last_progress) / 8).clamp(1, LONGEST_POLL);
        self.wake_at = board.now + if self.watch.is_some() { TICK } else { poll };
        false
    }

    fn keep_ticket(&mut self, board: &Board) {
        let mut tickets = board.tickets.borrow_mut();
        if tickets.contains_key(&self.name)
            || self.ticket_due.take_if(|due| *due <= board.now).is_some()
        {
            tickets.insert(self.name, board.now);
        } else {
            self.ticket_due.get_or_insert(board.now + SILENCE);
        }
    }

    fn update_position(&mut self, board: &Board, has_left: bool) {
        let before = self.position;
        let witness = self.position.update(self.name, has_left, &View { board, waiter: self.name });
        if witness.is_some() || (self.position != before && self.position != Position::First) {
            self.watch = witness;
        }
        if self.position != before {
            self.last_progress = board.now;
        }
    }
}
