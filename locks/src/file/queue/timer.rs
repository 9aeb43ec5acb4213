//! Waking tasks at a set time, on one thread that runs only while some are waiting.

use std::collections::BTreeMap;
use std::io;
use std::sync::{Condvar, Mutex, PoisonError};
use std::task::Waker;
use std::time::Instant;

use super::per_process::{PerProcess, lock};
use super::watch::{IDLE_THREAD_LIFE, wake};

static TIMER: PerProcess<Timer> = PerProcess::new();

#[derive(Default)]
struct Timer {
    state: Mutex<State>,
    changed: Condvar,
}

#[derive(Default)]
struct State {
    alarms: BTreeMap<(Instant, u64), Waker>,
    count: u64,
    /// When the thread looks next. `None` if there is no thread.
    next_look: Option<Instant>,
}

/// Wakes a task once, unless it is dropped first.
#[derive(Debug)]
pub(in crate::file) struct Alarm((Instant, u64));

impl Alarm {
    /// Fails if no thread can be started.
    pub(in crate::file) fn set(time: Instant, waker: Waker) -> io::Result<Self> {
        let timer = TIMER.get();
        let mut state = lock(&timer.state);
        match state.next_look {
            None => {
                drop(std::thread::Builder::new().name("lock-timer".into()).spawn(|| timer.run())?);
            }
            Some(next_look) if time < next_look => timer.changed.notify_one(),
            Some(_) => {}
        }
        state.next_look = Some(state.next_look.map_or(time, |next_look| next_look.min(time)));
        state.count += 1;
        let key = (time, state.count);
        state.alarms.insert(key, waker);
        Ok(Self(key))
    }
}

impl Drop for Alarm {
    fn drop(&mut self) {
        // Dropped outside the mutex: a waker's last copy can take a task, and its alarm, with it.
        let _waker = lock(&TIMER.get().state).alarms.remove(&self.0);
    }
}

impl Timer {
    fn run(&self) {
        let (mut state, mut was_idle) = (lock(&self.state), false);
        loop {
            let now = Instant::now();
            if let Some(due) = state.alarms.first_entry().filter(|alarm| alarm.key().0 <= now) {
                let waker = due.remove();
                drop(state);
                wake(waker);
                state = lock(&self.state);
                continue;
            }
            let first = state.alarms.keys().next().map(|(time, _)| *time);
            if first.is_none() && was_idle {
                state.next_look = None;
                return;
            }
            was_idle = first.is_none();
            let latest = now + IDLE_THREAD_LIFE;
            let next_look = first.map_or(latest, |first| first.min(latest));
            state.next_look = Some(next_look);
            let woken = self.changed.wait_timeout(state, next_look - now);
            state = woken.unwrap_or_else(PoisonError::into_inner).0;
        }
    }
}
