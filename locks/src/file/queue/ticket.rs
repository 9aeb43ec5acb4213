//! Tickets on disk: ours, and those of the other waiters.

use std::io;
use std::sync::Arc;
use std::time::{Duration, Instant, SystemTime};

use super::position::{Tickets, running};
use crate::file::claim::author::{Requester, Signer};
use crate::file::claim::disk::Disk;
use crate::file::claim::files::Files;
use crate::file::claim::judge::{Judge, Verdict};
use crate::file::claim::record::Kind;
use crate::file::claim::witness::nanoseconds;
use crate::file::part::{Part, QUEUE_SUFFIX, TicketName};
use crate::sys::{self, Access, FileKind, Flock, Mode};

/// A waiter that has not touched its ticket for this long is passed over.
pub(in crate::file) const SILENCE: Duration = Duration::from_millis(250);
/// A waiter that is far back dates its ticket ahead by up to this, and sleeps that much longer.
pub(super) const LONGEST_PROMISE: Duration = Duration::from_secs(1);
/// Some file systems keep times in steps of this.
const COARSEST_TIME: Duration = Duration::from_secs(2);

/// A lock's queue, as one process sees it.
#[derive(Debug)]
pub(super) struct Queue<'a> {
    pub(super) files: &'a Files,
    /// How much longer than [`SILENCE`] a ticket may go untouched.
    pub(super) slack: Duration,
}

impl<'a> Queue<'a> {
    pub(super) fn of(files: &'a Files) -> Self {
        Self { files, slack: Duration::ZERO }
    }
}

impl Tickets for Queue<'_> {
    type Witness = sys::File;

    fn list(&self) -> Vec<TicketName> {
        list(self.files)
    }

    fn is_fresh(&self, ticket: TicketName) -> bool {
        let path = self.files.relative(Part::Ticket(ticket));
        let Ok(found) = self.files.open.dir.fresh_metadata(&path) else { return false };
        let has_no_fraction = nanoseconds(found.modified).is_multiple_of(1_000_000_000);
        let longest =
            SILENCE + self.slack + if has_no_fraction { COARSEST_TIME } else { Duration::ZERO };
        let is_near = |now: SystemTime| match now.duration_since(found.modified) {
            Ok(age) => age < longest,
            Err(promised) => promised.duration() < longest + LONGEST_PROMISE,
        };
        // A server stamps files by its own clock, which touching the folder shows.
        let servers_time = || {
            let (dir, folder) = (&self.files.open.dir, self.files.beside(QUEUE_SUFFIX));
            dir.touch(&folder).and_then(|()| dir.fresh_metadata(&folder)).map(|it| it.modified)
        };
        is_near(SystemTime::now()) || (!self.files.is_local() && servers_time().is_ok_and(is_near))
    }

    fn judge(&self, ticket: TicketName) -> Option<(Verdict, Option<sys::File>)> {
        let found = Judge::onlooker(self.files).judge(Part::Ticket(ticket)).transpose()?;
        Some(found.map_or((Verdict::Unknown, None), |found| (found.verdict, found.witness)))
    }

    fn remove(&self, ticket: TicketName) {
        let _ = self.files.remove(Part::Ticket(ticket));
    }
}

/// In order.
pub(in crate::file) fn list(files: &Files) -> Vec<TicketName> {
    let mut tickets = files.list(QUEUE_SUFFIX, TicketName::parse).unwrap_or_default();
    tickets.sort_unstable();
    tickets
}

/// Removes the queue, unless a waiter is running, who will do so later.
pub(in crate::file) fn tidy(files: &Files) {
    let queue = Queue::of(files);
    if !list(files).into_iter().any(|it| running(&queue, it).is_some()) {
        remove_folder(files);
    }
}

/// Removes every ticket that holds nobody up, and the queue if it is then empty.
pub(in crate::file) fn clear(files: &Files) {
    let queue = Queue::of(files);
    for ticket in list(files) {
        running(&queue, ticket);
    }
    remove_folder(files);
}

fn remove_folder(files: &Files) -> bool {
    match files.open.dir.remove_folder(&files.beside(QUEUE_SUFFIX)) {
        Ok(()) => true,
        Err(cause) if cause.kind() == io::ErrorKind::NotADirectory => remove_old_queue(files),
        Err(cause) => cause.kind() == io::ErrorKind::NotFound,
    }
}

/// Version 1 had a FIFO by this name. Its waiters get on without it.
fn remove_old_queue(files: &Files) -> bool {
    let is_fifo = matches!(files.exists(QUEUE_SUFFIX), Ok(Some(it)) if it.kind == FileKind::Other);
    is_fifo && files.open.dir.remove_file(&files.beside(QUEUE_SUFFIX)).is_ok()
}

/// Our own ticket.
#[derive(Debug)]
pub(super) struct Ticket {
    /// A local ticket stays open and locked, and can become the claim.
    pub(super) file: Option<Arc<sys::File>>,
    pub(super) created: Instant,
    pub(super) record: String,
    touched: Instant,
}

impl Ticket {
    /// `None` if the folder has no room or is closed to us. The waiter then looks for itself.
    pub(super) fn create(files: &Files, name: TicketName, requester: &Requester) -> Option<Self> {
        let part = Part::Ticket(name);
        let signer = Signer { is_contended: true, ..Signer::new(requester, name.nonce) };
        let create = || {
            let kind = if files.is_local() { Kind::Local } else { Kind::Remote };
            let file = files.create(part, kind)?.ok_or(io::ErrorKind::AlreadyExists)?;
            let kind =
                match (kind == Kind::Local).then(|| file.try_lock(Mode::Exclusive)).transpose()? {
                    Some(Flock::Taken) => Kind::Local,
                    // A judge is looking at the empty file.
                    Some(Flock::Busy) => return Err(io::ErrorKind::WouldBlock.into()),
                    Some(Flock::Unsupported) | None => Kind::Remote,
                };
            let record = signer.render(files, &file, kind, None);
            file.write(record.as_bytes())?;
            // Until it was locked it looked dead, and may have been removed.
            if kind == Kind::Local && !files.leads_to(part, &file)? {
                return Err(io::ErrorKind::NotFound.into());
            }
            let touched = Instant::now();
            let file = (kind == Kind::Local).then(|| Arc::new(file));
            io::Result::Ok(Self { file, created: touched, record, touched })
        };
        let start_over = |_: &io::Error| drop((files.remove(part), remove_old_queue(files)));
        (0..3).find_map(|_| create().inspect_err(start_over).ok())
    }

    pub(super) fn since_touched(&self) -> Duration {
        self.touched.elapsed()
    }

    /// Shows that we are running. False if the ticket has been removed.
    pub(super) fn touch(&mut self, files: &Files, name: TicketName) -> bool {
        self.touched = Instant::now();
        let touched = files.open.dir.touch(&files.relative(Part::Ticket(name)));
        !matches!(sys::unless_gone(touched), Ok(None))
    }

    /// Dates a local ticket ahead, and says by how much.
    pub(super) fn promise(&self, absence: Duration) -> Duration {
        let date =
            |file: &Arc<sys::File>| file.std().set_modified(SystemTime::now() + absence).is_ok();
        if !absence.is_zero() && self.file.as_ref().is_some_and(date) {
            absence
        } else {
            Duration::ZERO
        }
    }

    /// Replaces what follows the record.
    pub(super) fn set_tail(&self, files: &Files, name: TicketName, tail: &str) -> io::Result<()> {
        let text = [&self.record, tail].concat();
        let write = |file: &sys::File| {
            file.write(text.as_bytes())?;
            file.std().set_len(text.len() as u64)
        };
        match &self.file {
            Some(file) => write(file),
            None => write(
                &files.open.dir.open_file(&files.relative(Part::Ticket(name)), Access::Write)?,
            ),
        }
    }

    /// Wakes whoever follows us, unless the ticket has become our claim.
    pub(super) fn give_up(self, files: &Files, name: TicketName) {
        match self.file.map(Arc::try_unwrap) {
            Some(Err(_claim)) => {}
            file => {
                let _ = files.remove(Part::Ticket(name));
                file.into_iter().flatten().for_each(|file| file.unlock());
                remove_folder(files);
            }
        }
    }
}
