//! Claims as crashes leave them, and what the library says about them.

use std::fmt::Debug;
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::sync::{Arc, Mutex};

use mkit_locks::{Contention, Error, Event, Liveness, LockStatus, Repo};

use super::{Kind, LONG, Launch, NOW, assert_no_other_file_remains};

/// The mode of each kind of claim.
pub(crate) const LOCAL: u32 = 0o444;
pub(crate) const REMOTE: u32 = 0o644;

/// Kills a process that holds `kind`, and returns the pid that it had.
#[track_caller]
pub(crate) fn crash(launch: &Launch, kind: Kind) -> u32 {
    let mut holder = launch.locker();
    holder.take(kind, LONG).unwrap();
    holder.kill();
    holder.pid()
}

pub(crate) fn plant(claim: &Path, mode: u32, content: impl AsRef<[u8]>) {
    let _ = fs::remove_file(claim);
    fs::write(claim, content).unwrap();
    fs::set_permissions(claim, fs::Permissions::from_mode(mode)).unwrap();
}

#[track_caller]
pub(crate) fn field(claim: &Path, key: &str) -> String {
    let text = fs::read_to_string(claim).unwrap();
    text.lines().find_map(|line| line.strip_prefix(key)?.strip_prefix(": ")).unwrap().into()
}

/// Changes one line of a claim in place, so that it keeps its mode and any `flock`.
#[track_caller]
pub(crate) fn set_field(claim: &Path, key: &str, value: impl std::fmt::Display) {
    let old = format!("\n{key}: {}\n", field(claim, key));
    let text = fs::read_to_string(claim).unwrap().replace(&old, &format!("\n{key}: {value}\n"));
    let mode = fs::metadata(claim).unwrap().permissions();
    fs::set_permissions(claim, fs::Permissions::from_mode(0o600)).unwrap();
    fs::write(claim, text).unwrap();
    fs::set_permissions(claim, mode).unwrap();
}

/// What a request that must have timed out found in its way, and its message.
#[track_caller]
#[expect(clippy::needless_pass_by_value, reason = "it reads better at every call")]
pub(crate) fn busy(outcome: Result<impl Debug, Error>) -> (Contention, String) {
    match &outcome {
        Err(error @ Error::Busy(contention)) => (Contention::clone(contention), error.to_string()),
        other => panic!("expected a busy lock, got {other:?}"),
    }
}

/// Replaces the observer. The result gives the events since it was last called.
pub(crate) fn record_events() -> impl Fn() -> Vec<Event> {
    let events = Arc::new(Mutex::new(Vec::new()));
    let sink = Arc::clone(&events);
    mkit_locks::set_observer(move |event| sink.lock().unwrap().push(event.clone()));
    move || std::mem::take(&mut *events.lock().unwrap())
}

/// The status of the one lock that is in use.
#[track_caller]
pub(crate) fn only_lock(root: &Path) -> LockStatus {
    let [status] = Repo::open(root).unwrap().status().unwrap().try_into().unwrap();
    status
}

/// Checks that the ref's claim blocks, is named, and goes only by force.
#[track_caller]
pub(crate) fn assert_left_to_a_person(root: &Path) {
    let (repo, claim) = (Repo::open(root).unwrap(), Kind::Ref.claim(root));
    let (contention, message) = busy(Kind::Ref.take(&repo, NOW));
    assert_eq!(contention.removable.as_ref(), Some(&claim), "{message}");
    assert!(message.ends_with(&format!("remove {}", claim.display())), "{message}");
    let status = only_lock(root);
    assert_eq!(status.liveness, Liveness::Unknown);
    assert!(!status.clear().unwrap() && claim.exists());
    assert!(status.force_clear().unwrap());
    Kind::Ref.take(&repo, NOW).unwrap();
    assert_no_other_file_remains(root);
}
