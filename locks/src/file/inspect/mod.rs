//! Looking at locks on a person's behalf: status, messages, and clearing what they show.

pub(super) mod clear;
pub(crate) mod contention;
mod cycles;
pub(crate) mod holder;
pub(crate) mod readers;
pub(crate) mod status;
mod survey;
