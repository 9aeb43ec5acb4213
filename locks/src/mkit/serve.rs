//! Section 3.1: servers and local commands detect each other.

use std::path::PathBuf;

use super::repo::Repo;
use crate::{Detached, Error, Event, Folder, Lock, LockOrder, LockStatus, Unlocked};

/// These locks last as long as a server, and stand outside mkit's order.
#[derive(LockOrder)]
#[lock_order(crate = crate)]
pub(super) enum Servers {
    #[level(file = "serve.lock", shared)]
    Serve,
    #[level(file = "server.lock", try_only)]
    Server,
}

/// Looks for a server of one repository.
pub(super) struct ServerProbe {
    lock: Lock<Serve>,
    common_dir: PathBuf,
}

impl ServerProbe {
    pub(super) fn new(common: &Folder) -> Self {
        Self { lock: Serve::at(common), common_dir: common.path().into() }
    }

    pub(super) fn warning(&self) -> Option<Event> {
        self.lock.has_readers().then(|| Event::Served { common_dir: self.common_dir.clone() })
    }
}

/// Shows that a server is up, until it is dropped. It can move between threads.
#[derive(Debug)]
#[must_use = "keep this for as long as the server runs"]
pub struct Serving {
    _hold: Detached,
    commands_in_flight: Vec<LockStatus>,
}

impl Serving {
    /// The registry and worktree locks that were held when the server started.
    ///
    /// Their holders began before the server, so they have not been warned of it.
    #[must_use]
    pub fn commands_in_flight(&self) -> &[LockStatus] {
        &self.commands_in_flight
    }
}

/// The right to be a repository's only `mkit-server`, until it is dropped. It can move between threads.
#[derive(Debug)]
#[must_use = "keep this for as long as the server runs"]
pub struct SoleServer {
    _hold: Detached,
}

impl Repo {
    /// Holds `serve.lock`, shared with other servers.
    ///
    /// First, if no other server is up, `sweep` runs under an exclusive hold that is
    /// never waited for. Local commands already at work are reported to the
    /// observer and in [`Serving::commands_in_flight`].
    ///
    /// # Errors
    /// [`Error::Busy`] if another server's sweep outlasts the default timeout,
    /// [`Error::OrderViolation`] if the caller would wait for it while holding another lock,
    /// [`Error::Cancelled`], [`Error::ReadOnly`] or [`Error::Io`].
    #[track_caller]
    pub fn serve(&self, sweep: impl FnOnce()) -> Result<Serving, Error> {
        // A sweep may take any lock, so no one who holds one may wait for it.
        let lock = self.with_options(Serve::at(&self.common)).outermost();
        match Unlocked::new().into_lock(lock.clone().try_once()) {
            Ok(alone) => {
                let _alone = alone.detach();
                sweep();
            }
            // Only the shared hold is needed, and it reports what is wrong with the file.
            Err(Error::Busy(_) | Error::ReadOnly { .. }) => {}
            Err(other) => return Err(other),
        }
        let hold = Unlocked::new().into_lock(lock.clone().shared())?.detach();
        // After the hold: a command either sees it in its probe, or is seen here.
        let commands_in_flight = self.commands_in_flight()?;
        if !commands_in_flight.is_empty() {
            lock.report(&Event::CommandsInFlight(commands_in_flight.clone()));
        }
        Ok(Serving { _hold: hold, commands_in_flight })
    }

    /// Holds `server.lock` exclusively. It does not wait, since a server holds it for life.
    ///
    /// # Errors
    /// [`Error::Busy`], which names the other server, [`Error::ReadOnly`] or [`Error::Io`].
    #[track_caller]
    pub fn sole_server(&self) -> Result<SoleServer, Error> {
        let lock = self.with_options(Server::at(&self.common)).try_once();
        Ok(SoleServer { _hold: Unlocked::new().into_lock(lock)?.detach() })
    }

    /// Whether a server is up. Registry and worktree locks ask this by themselves.
    #[must_use]
    pub fn is_served(&self) -> bool {
        self.probe.lock.has_readers()
    }
}
