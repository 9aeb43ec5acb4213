//! What the library has to tell a person, and the observer that hears it.

use std::fmt;
use std::io::Write;
use std::path::PathBuf;
use std::sync::{Arc, PoisonError, RwLock};

use crate::file::inspect::contention::Contention;
use crate::file::inspect::status::LockStatus;
use crate::text::{Printable, printable_path};

/// Something that a person should know. It displays as one line.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub enum Event {
    /// A request has waited for about a second. Sent once per request.
    Waiting(Box<Contention>),
    /// A registry or worktree lock was taken while a server is up. Sent once per nest of locks.
    Served {
        /// The repository's common dir.
        common_dir: PathBuf,
    },
    /// A server started while local commands held these registry or worktree locks.
    CommandsInFlight(Vec<LockStatus>),
    /// What an order's own check found after a take.
    Warning(String),
}

impl fmt::Display for Event {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Waiting(contention) => contention.fmt(f),
            // mkit's users and tests search for "is currently being served by `mkit serve`".
            Self::Served { common_dir } => write!(
                f,
                "warning: {} is currently being served by `mkit serve`; \
                 its writes do not wait for this command's locks",
                printable_path(common_dir)
            ),
            Self::Warning(text) => write!(f, "warning: {}", Printable(text)),
            Self::CommandsInFlight(locks) => {
                f.write_str("warning: serving while local commands are at work")?;
                locks.iter().try_for_each(|lock| write!(f, "; {lock}"))
            }
        }
    }
}

pub(crate) type Observer = Arc<dyn Fn(&Event) + Send + Sync>;

static OBSERVER: RwLock<Option<Observer>> = RwLock::new(None);

/// Replaces the process's observer. The default one writes each [`Event`] to stderr.
///
/// The observer runs on the thread that is taking a lock.
///
/// ```
/// mkit_locks::set_observer(|event| eprintln!("mkit: {event}"));
/// mkit_locks::set_observer(|_| {}); // silence
/// ```
pub fn set_observer(observer: impl Fn(&Event) + Send + Sync + 'static) {
    *OBSERVER.write().unwrap_or_else(PoisonError::into_inner) = Some(Arc::new(observer));
}

/// `own` is the observer of one request, which takes the place of the process's.
pub(crate) fn emit(own: Option<&Observer>, event: &Event) {
    #[cfg(feature = "tracing")]
    tracing::warn!("{event}");
    // Cloned out, so that an observer may replace itself.
    let of_process = || OBSERVER.read().unwrap_or_else(PoisonError::into_inner).clone();
    match own.cloned().or_else(of_process) {
        Some(observer) => observer(event),
        // One write keeps the line whole. A closed stderr must not fail the lock.
        None => drop(std::io::stderr().write_all(format!("{event}\n").as_bytes())),
    }
}
