//! One file lock: where it lives, and how it is taken, waited for and inspected.
//! Nothing here knows about orders or mkit.

pub(crate) mod acquire;
mod claim;
pub(crate) mod folder;
pub(crate) mod hold;
pub(crate) mod inspect;
pub(crate) mod lock_file;
pub(crate) mod options;
mod part;
pub(crate) mod queue;
mod take;
mod target;
mod wait;
