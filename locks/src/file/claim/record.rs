//! The text in a claim or a ticket, as it is read. `docs/on-disk.md` specifies it.

use std::borrow::Cow;
use std::path::PathBuf;
use std::time::{Duration, SystemTime};
use std::{fmt, io};

use crate::sys::{Mode, machine};
use crate::text::{Printable, clip, is_plain};

pub(super) const HEADER: &str = "mkit-locks claim ";
pub(super) const END: &str = "end";

/// A reader takes no more than this from a file.
pub(in crate::file) const MAX_RECORD_BYTES: usize = 64 * 1024;
pub(super) const MAX_LOCK_NAME_BYTES: usize = 4096;
pub(in crate::file) const MAX_VALUE_BYTES: usize = 1024;
/// Two readings of the boot time on one machine differ by less, unless its clock was set.
const BOOT_TIME_TOLERANCE: Duration = Duration::from_micros(500);

/// Tells one claim from every other.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Nonce(pub(in crate::file) u128);

impl Nonce {
    pub(in crate::file) fn fresh() -> io::Result<Self> {
        machine::random().map(Self)
    }

    pub(in crate::file) fn parse(text: &str) -> Option<Self> {
        let is_digit = |byte| matches!(byte, b'0'..=b'9' | b'a'..=b'f');
        let is_whole = text.len() == 32 && text.bytes().all(is_digit);
        u128::from_str_radix(text, 16).ok().filter(|_| is_whole).map(Self)
    }
}

impl fmt::Display for Nonce {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:032x}", self.0)
    }
}

/// What a record's author saw the folder as, which decides the evidence of its death.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
pub(in crate::file) enum Kind {
    /// It keeps this very file locked.
    Local,
    /// It keeps a witness locked, on a disk of its own machine.
    Remote,
    /// Version 1, off a local disk. It has only its pid.
    OldRemote,
    /// The record is empty, cut or damaged.
    #[default]
    Incomplete,
    /// A version or a kind that this release does not know.
    Unknown,
}

/// The sentinel that an author had locked, and the kernel and mount that it went through.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub(in crate::file) struct SentinelView {
    /// A digest of the boot id, the device, the path within the mount and the inode.
    pub(in crate::file) file: String,
    /// When the machine started, since 1970. Clones of one snapshot differ only in this.
    pub(in crate::file) booted: Duration,
    /// When the file was created, since inode numbers are reused. `None` if that cannot be told.
    pub(in crate::file) born: Option<u128>,
}

impl SentinelView {
    pub(super) fn matches(&self, other: &Self) -> bool {
        self.file == other.file
            && self.booted.abs_diff(other.booted) <= BOOT_TIME_TOLERANCE
            && self.born.zip(other.born).is_none_or(|(ours, theirs)| ours == theirs)
    }

    fn parse(text: &str) -> Option<Self> {
        let mut words = text.split(' ');
        let file = bounded(words.next()?, MAX_VALUE_BYTES).into_owned();
        let booted = Duration::from_micros(words.next()?.parse().ok()?);
        Some(Self { file, booted, born: words.next().map(str::parse).transpose().ok()? })
    }
}

impl fmt::Display for SentinelView {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", self.file, self.booted.as_micros())?;
        self.born.iter().try_for_each(|born| write!(f, " {born}"))
    }
}

/// Any field can be missing, since a file can be cut anywhere. Text is safe to print.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub(in crate::file) struct Record {
    pub(in crate::file) kind: Kind,
    pub(in crate::file) nonce: Option<Nonce>,
    pub(in crate::file) mode: Mode,
    pub(in crate::file) level: Option<String>,
    /// The locks of a batch can share one file.
    pub(in crate::file) locks: Vec<String>,
    pub(in crate::file) pid: Option<u32>,
    /// The thread or task, within that process.
    pub(in crate::file) holder: Option<u64>,
    pub(in crate::file) host: Option<String>,
    pub(in crate::file) program: Option<String>,
    pub(in crate::file) label: Option<String>,
    pub(in crate::file) site: Option<String>,
    pub(in crate::file) since: Option<SystemTime>,
    pub(in crate::file) system: Option<String>,
    pub(in crate::file) boot_id: Option<String>,
    pub(in crate::file) pid_namespace: Option<String>,
    /// Local: the folder that the author opened, by its canonical path.
    pub(in crate::file) folder: Option<PathBuf>,
    /// Remote: the witness's name.
    pub(in crate::file) witness: Option<String>,
    /// Remote: other claims name the same witness.
    pub(in crate::file) is_in_batch: bool,
    /// Tells the file that the author keeps locked from any copy of it.
    pub(in crate::file) identity: Option<String>,
    pub(in crate::file) sentinel: Option<SentinelView>,
    /// The lines after the end marker, unescaped. A ticket has its deadlock report there.
    pub(in crate::file) tail: Vec<String>,
}

impl Record {
    /// Never fails: what cannot be read is missing.
    pub(in crate::file) fn parse(bytes: &[u8], is_writable: bool) -> Self {
        let text =
            String::from_utf8_lossy(bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes));
        // A line without its newline may be cut, and half a pid is someone else's.
        let mut lines = text[..text.rfind('\n').map_or(0, |last| last + 1)].lines();
        let version = lines.next().and_then(|line| line.strip_prefix(HEADER));
        let (mut record, mut kind) = (Self::default(), Kind::Unknown);
        let is_complete = lines.any(|line| {
            match line.split_once(": ") {
                Some(("kind", "local")) => kind = Kind::Local,
                Some(("kind", "remote")) => kind = Kind::Remote,
                Some((key, value)) => record.set(key, value),
                None => {}
            }
            line == END
        });
        record.tail = lines.map(str::to_owned).collect();
        record.kind = match version {
            Some("1") if is_complete => record.kind_in_version_1(is_writable),
            Some("2") if is_complete && record.nonce.is_some() => kind,
            Some("1" | "2") if !is_complete => Kind::Incomplete,
            None => Kind::Incomplete,
            Some(_) => Kind::Unknown,
        };
        record
    }

    fn set(&mut self, key: &str, value: &str) {
        let text = || Some(bounded(value, MAX_VALUE_BYTES).into_owned());
        match key {
            "nonce" => self.nonce = Nonce::parse(value),
            "mode" if value == "shared" => self.mode = Mode::Shared,
            "level" => self.level = text(),
            "lock" => self.locks.push(bounded(value, MAX_LOCK_NAME_BYTES).into_owned()),
            "pid" => self.pid = value.parse().ok(),
            "holder" => self.holder = value.parse().ok(),
            "host" => self.host = text(),
            "program" => self.program = text(),
            "label" => self.label = text(),
            "site" => self.site = text(),
            "since" => self.since = humantime::parse_rfc3339(value).ok(),
            "system" => self.system = text(),
            "boot-id" => self.boot_id = text(),
            "pid-namespace" => self.pid_namespace = text(),
            "folder" => {
                let bytes: Vec<u8> = percent_encoding::percent_decode_str(value).collect();
                self.folder = Some(machine::path_from_bytes(&bytes));
            }
            "witness" => self.witness = text(),
            "batch" => self.is_in_batch = true,
            "identity" => self.identity = text(),
            "sentinel" => self.sentinel = SentinelView::parse(value),
            _ => {}
        }
    }

    /// Version 1 wrote a boot id only off a local disk. Without `/proc` it wrote no namespace
    /// either, and then only a read-only mode shows that the claim is local.
    fn kind_in_version_1(&self, is_writable: bool) -> Kind {
        match (&self.boot_id, &self.pid_namespace) {
            (Some(_), _) => Kind::OldRemote,
            (None, None) if is_writable => Kind::Unknown,
            (None, _) => Kind::Local,
        }
    }

    /// Whether its pid names the same process to us as it did to its author.
    pub(in crate::file) fn shares_our_pids(&self) -> bool {
        let escaped = |text: String| bounded(&text, MAX_VALUE_BYTES).into_owned();
        self.system.as_deref().is_none_or(|system| system == machine::SYSTEM)
            && self.pid_namespace.is_some()
            && self.pid_namespace == machine::pid_namespace()
            && self.host == machine::host().map(escaped)
            && (self.boot_id.is_none() || self.boot_id == machine::boot_id())
    }

    /// The rule of version 1 for its own remote claims. `None` if the pid tells nothing.
    pub(super) fn is_old_author_alive(&self) -> Option<bool> {
        let pid = self.pid.filter(|pid| (1..=i32::MAX.cast_unsigned()).contains(pid))?;
        if !self.shares_our_pids() {
            return None;
        }
        match machine::process(pid) {
            None => Some(false),
            // A restarted container reuses the number of its namespace, and so these pids.
            Some(_) if pid == 1 || pid == std::process::id() => None,
            Some(_) => Some(true),
        }
    }
}

/// `value`, escaped and cut to `bytes`.
pub(in crate::file) fn bounded(value: &str, bytes: usize) -> Cow<'_, str> {
    let value = clip(value, bytes);
    if is_plain(value) {
        return value.into();
    }
    clip(&Printable(value).to_string(), bytes).to_owned().into()
}

#[cfg(test)]
mod tests;
