//! State that a forked child must not inherit, since it has none of its parent's threads.

use std::sync::{Mutex, MutexGuard, OnceLock, PoisonError};

/// A value for each process in a line of forks.
pub(super) struct PerProcess<T>(OnceLock<Box<(u32, T, PerProcess<T>)>>);

impl<T: Default> PerProcess<T> {
    pub(super) const fn new() -> Self {
        Self(OnceLock::new())
    }

    pub(super) fn get(&self) -> &T {
        let us = std::process::id();
        let (owner, value, next) = &**self.0.get_or_init(|| (us, T::default(), Self::new()).into());
        if *owner == us { value } else { next.get() }
    }
}

/// A waker that panics leaves our state whole, so poison means nothing here.
pub(super) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
