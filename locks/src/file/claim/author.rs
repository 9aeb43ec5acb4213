//! This process as the author of claims and tickets.

use std::fmt::{self, Write};
use std::io;
use std::panic::Location;
use std::sync::{Arc, LazyLock, OnceLock};
use std::time::{Duration, SystemTime};

use percent_encoding::{AsciiSet, CONTROLS, percent_encode};

use super::disk::{Author, Disk};
use super::files::Files;
use super::record::{END, HEADER, Kind, MAX_LOCK_NAME_BYTES, MAX_VALUE_BYTES, Nonce, bounded};
use super::witness::{Witness, identity};
use crate::file::lock_file::LockFile;
use crate::file::part::Part;
use crate::sys::{self, Mode, machine};

const ESCAPED_IN_PATHS: &AsciiSet = &CONTROLS.add(b'%');
/// A ticket this young keeps its time when it becomes the claim, which spares the handover a write.
const TIME_TOLERANCE: Duration = Duration::from_millis(100);

/// What every record of one request has in common.
#[derive(Debug)]
pub(in crate::file) struct Requester {
    pub(in crate::file) mode: Mode,
    pub(in crate::file) site: &'static Location<'static>,
    pub(in crate::file) label: Option<Arc<str>>,
    /// The thread or task.
    pub(in crate::file) holder: u64,
    pub(in crate::file) pid: u32,
    pub(in crate::file) is_batch: bool,
    /// Made for the first remote record.
    pub(in crate::file) witness: OnceLock<Option<Arc<Witness>>>,
}

impl Requester {
    pub(in crate::file) fn new(mode: Mode, site: &'static Location<'static>) -> Self {
        let (pid, witness) = (std::process::id(), OnceLock::new());
        Self { mode, site, label: None, holder: 0, pid, is_batch: false, witness }
    }

    pub(in crate::file) fn witness(&self) -> Option<&Arc<Witness>> {
        self.witness.get()?.as_ref()
    }
}

/// A local record that is written and locked already.
#[derive(Clone, Copy)]
pub(in crate::file) enum Prepared<'a> {
    /// It is moved to the claim's name. It was written this long ago.
    Ticket(Part, &'a Arc<sys::File>, Duration),
    /// This earlier lock's claim gets the name too.
    ClaimOf(&'a Files, &'a Arc<sys::File>),
}

/// The author of one attempt, or of one ticket.
pub(in crate::file) struct Signer<'a> {
    pub(in crate::file) requester: &'a Requester,
    pub(in crate::file) nonce: Nonce,
    /// The later locks of a batch that may share a local claim.
    pub(in crate::file) followers: &'a [Arc<LockFile>],
    pub(in crate::file) prepared: Option<Prepared<'a>>,
    pub(in crate::file) is_contended: bool,
}

impl<'a> Signer<'a> {
    pub(in crate::file) fn new(requester: &'a Requester, nonce: Nonce) -> Self {
        Self { requester, nonce, followers: &[], prepared: None, is_contended: false }
    }

    pub(in crate::file) fn render(
        &self,
        files: &Files,
        file: &sys::File,
        kind: Kind,
        sentinel: Option<&sys::File>,
    ) -> String {
        let mut out = String::with_capacity(640);
        // Writing to a string cannot fail.
        let _ = self.describe(&mut out, files, kind);
        let _ = self.give_evidence(&mut out, files, file, kind, sentinel);
        out.extend([END, "\n"]);
        out
    }

    fn describe(&self, out: &mut String, files: &Files, kind: Kind) -> fmt::Result {
        static PROCESS: LazyLock<String> = LazyLock::new(describe_process);

        let Requester { mode, site, label, holder, pid, .. } = self.requester;
        write!(out, "{HEADER}2\nnonce: {}\n", self.nonce)?;
        line(out, "level", files.lock.name.level);
        let followers = if kind == Kind::Local { self.followers } else { &[] };
        for lock in std::iter::once(&files.lock).chain(followers) {
            out.extend(["lock: ", &bounded(&lock.name.name, MAX_LOCK_NAME_BYTES), "\n"]);
        }
        if *mode == Mode::Shared {
            line(out, "mode", "shared");
        }
        write!(out, "pid: {pid}\nholder: {holder}\n{}", *PROCESS)?;
        if let Some(label) = label {
            line(out, "label", label);
        }
        let file = bounded(site.file(), MAX_VALUE_BYTES);
        writeln!(out, "site: {file}:{}:{}", site.line(), site.column())?;
        let now = SystemTime::now();
        if has_rfc3339_form(now) {
            writeln!(out, "since: {}", humantime::format_rfc3339_millis(now))?;
        }
        Ok(())
    }

    fn give_evidence(
        &self,
        out: &mut String,
        files: &Files,
        file: &sys::File,
        kind: Kind,
        sentinel: Option<&sys::File>,
    ) -> fmt::Result {
        if kind == Kind::Local {
            let folder = files.open.path.as_os_str().as_encoded_bytes();
            out.push_str("kind: local\nfolder: ");
            out.extend(percent_encode(folder, ESCAPED_IN_PATHS));
            return write!(out, "\nidentity: {}\n", identity(files.mount().volume, file));
        }
        line(out, "kind", "remote");
        let new = || Witness::new(&files.open, self.is_contended).map(Arc::new);
        if let Some(witness) = self.requester.witness.get_or_init(new) {
            line(out, "witness", witness.name());
            line(out, "identity", witness.identity());
        }
        if self.requester.is_batch {
            line(out, "batch", "yes");
        }
        let view = sentinel.and_then(|sentinel| files.view_of(sentinel));
        view.iter().try_for_each(|view| writeln!(out, "sentinel: {view}"))
    }
}

impl Author<Files> for Signer<'_> {
    fn nonce(&self) -> Nonce {
        self.nonce
    }

    fn mode(&self) -> Mode {
        self.requester.mode
    }

    fn write(
        &self,
        files: &Files,
        file: &sys::File,
        kind: Kind,
        sentinel: Option<&sys::File>,
    ) -> io::Result<()> {
        let record = self.render(files, file, kind, sentinel);
        self.requester.witness().map_or(Ok(()), |witness| witness.mark_as_named())?;
        file.write(record.as_bytes())
    }

    fn place_prepared(&self, files: &Files) -> Option<io::Result<Arc<sys::File>>> {
        Some(match self.prepared? {
            Prepared::Ticket(ticket, file, age) => {
                files.rename_new(ticket, Part::Claim).map(|()| {
                    // Only the time changes, so a reader never sees the record cut.
                    if age > TIME_TOLERANCE {
                        let _ = self.write(files, file, Kind::Local, None);
                    }
                    Arc::clone(file)
                })
            }
            Prepared::ClaimOf(earlier, file) => {
                files.link_claim_of(earlier).map(|()| Arc::clone(file))
            }
        })
    }
}

fn line(out: &mut String, key: &str, value: &str) {
    out.extend([key, ": ", &bounded(value, MAX_VALUE_BYTES), "\n"]);
}

/// Only `system` is evidence. The rest is for people, so a forked child may repeat it.
fn describe_process() -> String {
    let program =
        || Some(std::env::current_exe().ok()?.file_name()?.to_string_lossy().into_owned());
    let mut out = String::new();
    for (key, value) in [
        ("host", machine::host()),
        ("program", program()),
        ("system", Some(machine::SYSTEM.to_owned())),
        ("boot-id", machine::boot_id()),
        ("pid-namespace", machine::pid_namespace()),
    ] {
        if let Some(value) = value {
            line(&mut out, key, &value);
        }
    }
    out
}

/// A clock set before 1970 or after 9999 must not stop anyone from locking.
fn has_rfc3339_form(time: SystemTime) -> bool {
    const YEAR_10000: u64 = 253_402_300_800;
    time.duration_since(SystemTime::UNIX_EPOCH).is_ok_and(|age| age.as_secs() < YEAR_10000)
}
