//! The tickets, the witnesses and the lock itself.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};

use crate::file::claim::judge::Verdict;
use crate::file::part::TicketName;
use crate::file::queue::position::Tickets;
use crate::file::queue::{ticket, waiter};
use crate::sys::Mode;

pub(super) type Millis = u128;

pub(super) const SILENCE: Millis = ticket::SILENCE.as_millis();
pub(super) const TICK: Millis = waiter::TICK.as_millis();

/// Each request goes by the name of its ticket, whether or not it has one.
#[derive(Debug, Default)]
pub(super) struct Board {
    pub(super) now: Millis,
    /// When each was last touched.
    pub(super) tickets: RefCell<BTreeMap<TicketName, Millis>>,
    /// The requests whose witnesses are locked.
    pub(super) alive: BTreeSet<TicketName>,
    /// The requests from other machines, who see no witness and whose own nobody sees.
    pub(super) afar: BTreeSet<TicketName>,
    pub(super) holders: Vec<TicketName>,
}

pub(super) fn conflicts(one: TicketName, other: TicketName) -> bool {
    one.mode == Mode::Exclusive || other.mode == Mode::Exclusive
}

impl Board {
    pub(super) fn holder_in_the_way(&self, of: TicketName) -> Option<TicketName> {
        self.holders.iter().copied().find(|holder| conflicts(*holder, of))
    }

    pub(super) fn witness(&self, of: TicketName, seen_by: TicketName) -> Option<TicketName> {
        (!self.afar.contains(&of) && !self.afar.contains(&seen_by)).then_some(of)
    }
}

/// The board as one waiter sees it.
pub(super) struct View<'a> {
    pub(super) board: &'a Board,
    pub(super) waiter: TicketName,
}

impl Tickets for View<'_> {
    type Witness = TicketName;

    fn list(&self) -> Vec<TicketName> {
        self.board.tickets.borrow().keys().copied().collect()
    }

    fn is_fresh(&self, ticket: TicketName) -> bool {
        self.board
            .tickets
            .borrow()
            .get(&ticket)
            .is_some_and(|touched| self.board.now - touched < SILENCE)
    }

    fn judge(&self, ticket: TicketName) -> Option<(Verdict, Option<TicketName>)> {
        let witness = self.board.witness(ticket, self.waiter);
        let verdict = match witness {
            Some(_) if self.board.alive.contains(&ticket) => Verdict::Live,
            Some(_) => Verdict::Dead,
            None => Verdict::Unknown,
        };
        self.board.tickets.borrow().contains_key(&ticket).then_some((verdict, witness))
    }

    fn remove(&self, ticket: TicketName) {
        self.board.tickets.borrow_mut().remove(&ticket);
    }
}
