//! Whose turn it is. The simulation runs this code in virtual time.
//!
//! A waiter follows the nearest earlier ticket that it conflicts with and whose owner is running,
//! and sleeps until that one has been served and has released. So a release wakes one writer.

use crate::file::claim::judge::Verdict;
use crate::file::part::TicketName;
use crate::sys::Mode;

/// One waiter's view of a lock's tickets.
pub(super) trait Tickets {
    /// The file that a ticket's owner keeps locked.
    type Witness;

    /// In order.
    fn list(&self) -> Vec<TicketName>;
    /// Whether the ticket is there, and its owner has touched it lately.
    fn is_fresh(&self, ticket: TicketName) -> bool;
    /// `None` if it is gone.
    fn judge(&self, ticket: TicketName) -> Option<(Verdict, Option<Self::Witness>)>;
    fn remove(&self, ticket: TicketName);
}

/// Two of the earlier tickets, as they were at the last listing.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) struct Ahead {
    /// The one that we follow.
    nearest: TicketName,
    /// If it still waits when the nearest has gone, it has been overtaken.
    oldest: TicketName,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Position {
    /// It has to be looked up.
    Unknown,
    Behind(Ahead),
    /// The writer that we followed has gone, which nearly always makes us first. Trying at
    /// once keeps the listing out of the handover.
    LikelyFirst,
    First,
}

impl Position {
    /// Brings the position up to date. `has_left` says that the one whom we followed has
    /// released, died or given up. The result is the witness of a new one to follow.
    pub(super) fn update<T: Tickets>(
        &mut self,
        ours: TicketName,
        has_left: bool,
        tickets: &T,
    ) -> Option<T::Witness> {
        let is_writer = |ticket: TicketName| ticket.mode == Mode::Exclusive;
        match *self {
            Self::First => return None,
            Self::Behind(Ahead { nearest, oldest })
                if has_left
                    && is_writer(nearest)
                    && is_writer(ours)
                    && (oldest == nearest || !tickets.is_fresh(oldest)) =>
            {
                *self = Self::LikelyFirst;
                return None;
            }
            Self::Behind(ahead) if !has_left && tickets.is_fresh(ahead.nearest) => return None,
            _ => {}
        }
        let mut earlier = tickets.list();
        earlier.retain(|other| *other < ours && (is_writer(*other) || is_writer(ours)));
        let found = earlier.iter().rev().find_map(|&it| Some((it, running(tickets, it)?)));
        *self = found.as_ref().map_or(Self::First, |&(nearest, _)| {
            let oldest = earlier.iter().find(|it| **it == nearest || tickets.is_fresh(**it));
            Self::Behind(Ahead { nearest, oldest: *oldest.unwrap_or(&nearest) })
        });
        found.and_then(|(_, witness)| witness)
    }
}

/// `None` if the ticket holds nobody up. It is then removed, unless its owner is only stopped.
#[expect(clippy::option_option, reason = "an owner that runs may have no witness that we can see")]
pub(super) fn running<T: Tickets>(tickets: &T, ticket: TicketName) -> Option<Option<T::Witness>> {
    let (verdict, witness) = tickets.judge(ticket)?;
    if verdict != Verdict::Dead && tickets.is_fresh(ticket) {
        return Some(witness.filter(|_| verdict == Verdict::Live));
    }
    // An owner that we cannot see puts its ticket back if it wakes.
    if verdict != Verdict::Live {
        tickets.remove(ticket);
    }
    None
}
