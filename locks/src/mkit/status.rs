//! Every lock of a repository, as a person wants to see them.

use std::collections::HashMap;
use std::fs;

use super::level::{History, Mkit, Ref, Registry, TransportRefs, Worktree};
use super::repo::{REFS_DIR, Repo, linked_lock_name};
use super::serve::Servers;
use crate::{Error, Folder, Level, LevelInfo, Liveness, LockName, LockOrder, LockStatus};

impl Repo {
    /// Every lock in the repository that is held or claimed, in the lock order.
    ///
    /// It takes and writes nothing, so it disturbs no one and works on a read-only repository.
    ///
    /// # Errors
    /// [`Error::Io`] if a folder cannot be listed.
    pub fn status(&self) -> Result<Vec<LockStatus>, Error> {
        let mut found = self.survey(|_| true)?;
        self.resolve_digests(&mut found);
        Ok(found)
    }

    pub(super) fn commands_in_flight(&self) -> Result<Vec<LockStatus>, Error> {
        let mut found = self.survey(|lock| is::<Registry>(lock) || is::<Worktree>(lock))?;
        found.retain(|status| status.liveness != Liveness::Stale);
        Ok(found)
    }

    fn survey(&self, is_wanted: fn(&LockName) -> bool) -> Result<Vec<LockStatus>, Error> {
        let refs = self.common.child(REFS_DIR);
        let mut folders = self.linked_dirs()?;
        folders.extend([self.common.clone(), refs.clone()]);
        let identify = |folder: &Folder, file: &str, claimed: Option<&str>| {
            let mut orders = [Mkit::ORDER, Servers::ORDER].into_iter();
            let mut lock = orders.find_map(|order| order.identify(file, claimed))?;
            let belongs_here = if folder.path() == self.common_dir() {
                !is::<TransportRefs>(&lock)
            } else if folder.path() == refs.path() {
                is::<TransportRefs>(&lock)
            } else {
                lock.name = linked_lock_name(folder.path().file_name()?);
                is::<Worktree>(&lock)
            };
            (belongs_here && is_wanted(&lock)).then_some(lock)
        };
        let mut found = LockStatus::survey(&folders, &identify)?;
        sort(&mut found);
        Ok(found)
    }

    /// Names the locks whose holder wrote no record, by hashing the refs that exist.
    fn resolve_digests(&self, found: &mut [LockStatus]) {
        let mut unnamed: HashMap<String, Vec<&mut String>> = HashMap::new();
        for LockStatus { lock, .. } in &mut *found {
            let is_digest =
                lock.name.len() == 64 && lock.name.bytes().all(|it| it.is_ascii_hexdigit());
            if is_digest && (is::<Ref>(lock) || is::<History>(lock)) {
                // Both levels use one digest, so the file of the ref's lock stands for either.
                let file = info::<Ref>().file.replace("<digest>", &lock.name);
                unnamed.entry(file).or_default().push(&mut lock.name);
            }
        }
        let mut folders = vec![REFS_DIR.to_owned()];
        while let Some(folder) = folders.pop().filter(|_| !unnamed.is_empty()) {
            let entries = fs::read_dir(self.common_dir().join(&folder));
            for entry in entries.into_iter().flatten().flatten() {
                let name = format!("{folder}/{}", entry.file_name().display());
                if entry.file_type().is_ok_and(|kind| kind.is_dir()) {
                    folders.push(name);
                } else {
                    for slot in unnamed.remove(&info::<Ref>().file_for(&name)).into_iter().flatten()
                    {
                        slot.clone_from(&name);
                    }
                }
            }
        }
        sort(found);
    }
}

fn info<L: Level>() -> &'static LevelInfo {
    &L::Order::ORDER.levels()[L::INDEX]
}

fn is<L: Level>(lock: &LockName) -> bool {
    lock.level == info::<L>().name
}

/// By level, with the servers' locks last, and then by name.
fn sort(found: &mut [LockStatus]) {
    found.sort_by_cached_key(|LockStatus { lock, .. }| {
        let mut levels = Mkit::ORDER.levels().iter().chain(Servers::ORDER.levels());
        (levels.position(|level| level.name == lock.level), lock.name.clone())
    });
}
