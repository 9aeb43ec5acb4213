//! Runs the real protocol over a simulated disk, in every order of its steps.
//!
//! A process is the list of answers that its calls have had. To learn its next call, [`program`]
//! runs the real code again over [`replay`], which gives those answers. [`kernel`] answers the
//! call, [`world`] chooses who moves or which fault strikes, and [`search`] checks the
//! [`promises`] in each state.

mod call;
mod every_rule_is_needed;
mod kernel;
mod program;
mod promises;
mod replay;
mod rule;
mod scenario;
mod search;
mod the_protocol_is_safe;
mod world;
