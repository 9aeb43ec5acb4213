//! Runs the real [`super::position::Position`] over simulated tickets, a millisecond at a time.
//!
//! [`board`] is what all clients share, [`waiter`] follows the real waiter's wake-ups, and
//! [`run`] lets clients come, go and fail as a seed decides.

mod board;
mod run;
mod the_queue_is_fair_and_live;
mod waiter;
