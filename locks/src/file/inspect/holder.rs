//! Who is behind a claim or a ticket, as a person would want to know.

use std::fmt;
use std::time::{Duration, SystemTime};

use crate::file::claim::record::{MAX_VALUE_BYTES, Record, bounded};
use crate::file::lock_file::LockName;
use crate::sys::{KernelLock, Mode, machine};

/// No real chain of parents is longer.
const MOST_ANCESTORS: usize = 256;

/// A process that holds a lock or waits for it, as far as is known. Its text is safe to print.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Holder {
    /// Its pid, on its own host and in its own container.
    pub pid: Option<u32>,
    /// Its host's name.
    pub host: Option<String>,
    /// Its program's name, without arguments.
    pub program: Option<String>,
    /// What it said it was doing, such as `rebase`.
    pub label: Option<String>,
    /// The `file:line:column` that took the lock, or asked for it.
    pub site: Option<String>,
    /// When it took the lock or began to wait, by its own clock.
    pub since: Option<SystemTime>,
    /// Whether it writes or only reads.
    pub mode: Mode,
    /// It is suspended, as by Ctrl-Z, and gets no further until it is resumed.
    pub is_stopped: bool,
    /// The process has ended, and one that it started keeps the lock.
    pub has_ended: bool,
    /// In a status: the lock that this holder waits for, if that is among those shown.
    pub waiting_for: Option<LockName>,
}

impl Holder {
    /// How long it has held the lock, or waited. `None` if unknown, or if its clock is ahead of ours.
    #[must_use]
    pub fn age(&self) -> Option<Duration> {
        self.since?.elapsed().ok()
    }

    /// Its program, label, pid and host, such as `mkit [rebase] (pid 4242 on alder)`.
    #[must_use]
    pub fn name(&self) -> String {
        let program = self.program.as_deref().unwrap_or("a process");
        let label = self.label.as_ref().map(|label| format!(" [{label}]")).unwrap_or_default();
        match (self.pid, &self.host) {
            (Some(pid), Some(host)) => format!("{program}{label} (pid {pid} on {host})"),
            (Some(pid), None) => format!("{program}{label} (pid {pid})"),
            (None, _) => format!("{program}{label}"),
        }
    }

    pub(in crate::file) fn as_recorded(record: &Record) -> Self {
        let Record { pid, host, program, label, site, since, mode, .. } = record;
        let [host, program, label, site] = [host, program, label, site].map(Clone::clone);
        Self {
            pid: *pid,
            host,
            program,
            label,
            site,
            since: *since,
            mode: *mode,
            ..Self::default()
        }
    }

    /// The author of a record that was judged live, with what the system tells of its process.
    pub(super) fn alive(record: &Record) -> Self {
        let process = record.pid.filter(|_| record.shares_our_pids()).map(machine::process);
        Self {
            is_stopped: matches!(&process, Some(Some(process)) if process.is_stopped),
            has_ended: matches!(process, Some(None)),
            ..Self::as_recorded(record)
        }
    }

    /// A holder that wrote no claim, such as released mkit.
    pub(super) fn of_kernel_lock(lock: KernelLock) -> Self {
        let text = |text: String| bounded(&text, MAX_VALUE_BYTES).into_owned();
        let process = lock.pid.and_then(machine::process).unwrap_or_default();
        Self {
            pid: lock.pid,
            host: machine::host().map(text),
            program: process.program.map(text),
            mode: lock.mode,
            is_stopped: process.is_stopped,
            ..Self::default()
        }
    }
}

/// The pids of the processes that started us, directly or through others.
pub(super) fn our_ancestors() -> Vec<u32> {
    let parent_of = |pid: &u32| machine::process(*pid)?.parent;
    let ancestors = std::iter::successors(parent_of(&std::process::id()), parent_of);
    ancestors.take(MOST_ANCESTORS).collect()
}

impl fmt::Display for Holder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.has_ended {
            f.write_str("a child of ")?;
        }
        f.write_str(&self.name())?;
        if self.mode == Mode::Shared {
            f.write_str(" as a reader")?;
        }
        if let Some(age) = self.age() {
            write!(f, " for {}", rounded(age))?;
        }
        self.site.iter().try_for_each(|site| write!(f, ", taken at {site}"))
    }
}

pub(super) fn rounded(time: Duration) -> String {
    match time.as_secs() {
        0 => format!("{} ms", time.as_millis()),
        1..60 => format!("{:.1} s", time.as_secs_f64()),
        seconds => humantime::format_duration(Duration::from_secs(seconds)).to_string(),
    }
}
