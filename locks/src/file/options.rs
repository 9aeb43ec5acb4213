//! The caller's terms for one request.

use std::fmt;
use std::sync::{Arc, PoisonError, RwLock};
use std::time::Duration;

use crate::event::{self, Event, Observer};
pub use crate::sys::Mode;

/// How long a request waits unless it says otherwise.
pub const DEFAULT_TIMEOUT: Duration = Duration::from_secs(5);

pub(crate) type Cancel = Arc<dyn Fn() -> bool + Send + Sync>;

#[derive(Clone)]
pub(crate) struct Options {
    /// `Duration::MAX` is no deadline.
    pub(crate) timeout: Duration,
    pub(crate) cancel: Option<Cancel>,
    pub(crate) observer: Option<Observer>,
    pub(crate) label: Option<Arc<str>>,
}

static LABEL: RwLock<Option<Arc<str>>> = RwLock::new(None);

/// Says what this process is doing, for every later request that has no label of its own.
///
/// `status` and the messages of waiters show the label beside the program's name. Anyone who
/// can read the folder can read it, so leave secrets out.
///
/// ```
/// mkit_locks::set_label("rebase");
/// ```
pub fn set_label(label: impl AsRef<str>) {
    *LABEL.write().unwrap_or_else(PoisonError::into_inner) = Some(label.as_ref().into());
}

impl Options {
    /// Tells this request's observer, or else the process's.
    pub(crate) fn emit(&self, event: &Event) {
        event::emit(self.observer.as_ref(), event);
    }

    pub(super) fn label(&self) -> Option<Arc<str>> {
        self.label.clone().or_else(|| LABEL.read().unwrap_or_else(PoisonError::into_inner).clone())
    }
}

impl Default for Options {
    fn default() -> Self {
        Self { timeout: DEFAULT_TIMEOUT, cancel: None, observer: None, label: None }
    }
}

impl fmt::Debug for Options {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { timeout, label, .. } = self;
        f.debug_struct("Options")
            .field("timeout", timeout)
            .field("label", label)
            .finish_non_exhaustive()
    }
}
