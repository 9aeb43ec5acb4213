//! A request for one or more locks, which a thread waits for and a task polls.

use std::panic::Location;
use std::sync::{Arc, Condvar, Mutex, PoisonError};
use std::task::{Context, Poll, Wake, Waker};
use std::time::{Duration, Instant};

use super::claim::author::Requester;
use super::hold::{Fingerprint, Hold};
use super::lock_file::LockFile;
use super::options::{Mode, Options};
use super::queue::timer::Alarm;
use super::take::{Progress, Request};
use super::wait::Wait;
use crate::error::Error;

/// What a request needs to know of the thread or task that makes it.
pub(crate) trait Caller {
    /// Tells the holders in this process apart.
    fn id(&self) -> u64;
    /// Asked once, when member `index` proves busy. `taken` are the members before it.
    ///
    /// With an error the lock is taken only if it is free, and otherwise the request ends with that error.
    fn may_wait(&self, index: usize, found: Fingerprint, taken: &[Hold]) -> Result<(), Error>;
    /// Every other lock that cannot be released until this request ends.
    fn held(&self) -> Vec<(Arc<LockFile>, Mode)>;
}

/// Takes locks in the order given, under one deadline, all or nothing.
///
/// Dropping it gives up its place in the queue, and whatever it has taken.
#[derive(Debug)]
pub(crate) struct Acquire {
    wait: Option<Box<Wait>>,
    alarm: Option<Alarm>,
    request: Request,
}

impl Acquire {
    pub(crate) fn new(
        files: Vec<Arc<LockFile>>,
        mode: Mode,
        options: Options,
        site: &'static Location<'static>,
    ) -> Self {
        let requester = Requester {
            label: options.label(),
            is_batch: files.len() > 1,
            ..Requester::new(mode, site)
        };
        Self { wait: None, alarm: None, request: Request::new(files, options, requester) }
    }

    /// Blocks this thread until the request ends.
    pub(crate) fn wait(mut self, caller: &dyn Caller) -> Result<Vec<Hold>, Error> {
        let bell = std::cell::LazyCell::new(Arc::<Bell>::default);
        while let Some(nap) = self.advance(caller, &|| Arc::clone(&bell).into())? {
            bell.sleep(nap);
        }
        Ok(std::mem::take(&mut self.request.taken))
    }

    /// Never sleeps. The library's own threads wake the task, so any executor will do.
    pub(crate) fn poll(
        &mut self,
        cx: &mut Context<'_>,
        caller: &dyn Caller,
    ) -> Poll<Result<Vec<Hold>, Error>> {
        self.request.is_task = true;
        self.alarm = None;
        let outcome = match self.advance(caller, &|| cx.waker().clone()) {
            Ok(None) => Ok(std::mem::take(&mut self.request.taken)),
            Ok(Some(nap)) => match Alarm::set(Instant::now() + nap, cx.waker().clone()) {
                Ok(alarm) => {
                    self.alarm = Some(alarm);
                    return Poll::Pending;
                }
                Err(cause) => Err(Error::io(self.request.current().path(), cause)),
            },
            Err(error) => Err(error),
        };
        self.wait = None;
        self.request.release_all();
        Poll::Ready(outcome)
    }

    /// Takes what it can. The result is how long to sleep unless woken, or `None` once all is taken.
    fn advance(
        &mut self,
        caller: &dyn Caller,
        waker: &dyn Fn() -> Waker,
    ) -> Result<Option<Duration>, Error> {
        self.request.requester.holder = caller.id();
        while !self.request.is_done() {
            let progress = match &mut self.wait {
                Some(wait) => wait.resume(&mut self.request, caller, &waker())?,
                None => self.request.first_try(caller, &mut self.wait)?,
            };
            match progress {
                Progress::Taken(hold) => {
                    self.wait = None;
                    self.request.add(hold);
                }
                Progress::Sleep(Duration::ZERO) => {}
                Progress::Sleep(nap) => return Ok(Some(nap)),
            }
        }
        Ok(None)
    }
}

/// Wakes a waiting thread. Parking it instead could swallow an `unpark` that was meant for the caller.
#[derive(Default)]
struct Bell {
    has_rung: Mutex<bool>,
    changed: Condvar,
}

impl Bell {
    fn sleep(&self, longest: Duration) {
        let has_rung = self.has_rung.lock().unwrap_or_else(PoisonError::into_inner);
        let woken = self.changed.wait_timeout_while(has_rung, longest, |has_rung| !*has_rung);
        *woken.unwrap_or_else(PoisonError::into_inner).0 = false;
    }
}

impl Wake for Bell {
    fn wake(self: Arc<Self>) {
        *self.has_rung.lock().unwrap_or_else(PoisonError::into_inner) = true;
        self.changed.notify_one();
    }
}
