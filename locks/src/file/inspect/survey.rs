//! Finding the locks in a folder that show any sign of use, and judging their files.

use std::collections::{BTreeMap, HashMap};
use std::io;

use super::holder::Holder;
use crate::file::claim::files::Files;
use crate::file::claim::judge::{Judge, Verdict};
use crate::file::claim::record::{Nonce, Record};
use crate::file::folder::{Folder, OpenDir};
use crate::file::lock_file::digest;
use crate::file::part::{
    EXTRAS_SUFFIX, Extra, MAX_FILE_NAME_BYTES, OLD_BREAK_INFIX, Part, Role, SUFFIXES,
};
use crate::sys::{FileKind, KernelLocks, unless_gone};

/// One file of a lock, as it was judged.
#[derive(Debug, Clone)]
pub(super) struct Seen {
    pub(super) part: Part,
    pub(super) record: Record,
    pub(super) verdict: Verdict,
}

impl Seen {
    /// `None` if the file is not there.
    pub(super) fn at(files: &Files, part: Part) -> Option<Self> {
        // A file that went while it was judged may have a successor.
        let judge = || Judge::onlooker(files).judge(part).transpose();
        let is_there = || files.open.dir.metadata(&files.relative(part)).is_ok();
        let (record, verdict) = match judge().or_else(|| is_there().then(judge)?)? {
            Ok(found) => (found.record, found.verdict),
            Err(_) => (Record::default(), Verdict::Unknown),
        };
        // In a folder that is closed to us, nothing says that there is a file at all.
        (verdict != Verdict::Unknown || is_there()).then_some(Self { part, record, verdict })
    }

    /// Whether it stands for a hold, and not for a step towards one.
    pub(super) fn is_hold(&self) -> bool {
        matches!(self.part, Part::Claim | Part::Extra(Extra { role: Role::Reader, .. }))
    }

    pub(super) fn holder(&self) -> Holder {
        match self.verdict {
            Verdict::Live => Holder::alive(&self.record),
            _ => Holder::as_recorded(&self.record),
        }
    }
}

/// The claim, the further readers' claims and the break files.
pub(super) fn claims_of(files: &Files) -> impl Iterator<Item = Seen> {
    let extras =
        std::iter::once_with(|| files.list(EXTRAS_SUFFIX, Extra::parse).unwrap_or_default());
    let extras = extras.flatten().filter(|extra| matches!(extra.role, Role::Reader | Role::Break));
    std::iter::once(Part::Claim)
        .chain(extras.map(Part::Extra))
        .filter_map(|part| Seen::at(files, part))
}

/// The name of each sentinel that has a kernel lock or a file beside it, with its break files of version 1.
pub(super) fn sentinels_in_use(
    folder: &Folder,
    open: &OpenDir,
    kernel: &KernelLocks,
) -> io::Result<BTreeMap<String, Vec<Nonce>>> {
    let mut in_use = BTreeMap::<String, Vec<Nonce>>::new();
    let mut long_names = HashMap::new();
    unless_gone(open.dir.list(&folder.relative("."), &mut |entry| {
        let Some(name) = entry.name.to_str() else { return };
        let break_file = name.rsplit_once(OLD_BREAK_INFIX);
        if let Some(sentinel) = SUFFIXES.iter().find_map(|suffix| name.strip_suffix(suffix)) {
            in_use.entry(sentinel.to_owned()).or_default();
        } else if let Some((sentinel, Some(nonce))) = break_file.map(|(a, b)| (a, Nonce::parse(b)))
        {
            in_use.entry(sentinel.to_owned()).or_default().push(nonce);
        } else {
            if entry.kind != Some(FileKind::Folder) && kernel.may_be_locked(entry.inode) {
                in_use.entry(name.to_owned()).or_default();
            }
            if name.len() + OLD_BREAK_INFIX.len() + 32 > MAX_FILE_NAME_BYTES {
                long_names.insert(digest(name), name.to_owned());
            }
        }
    }))?;
    for (digest, name) in long_names {
        if let Some(break_files) = in_use.remove(&digest) {
            in_use.entry(name).or_default().extend(break_files);
        }
    }
    Ok(in_use)
}
