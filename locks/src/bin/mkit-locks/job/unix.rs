//! On Unix the job inherits the locks, and signals and its exit status pass through us.

use std::collections::BTreeSet;
use std::ffi::{OsString, c_int};
use std::io::{self, ErrorKind};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Child, Command, ExitStatus};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use mkit_locks::Detached;
use rustix::process::{Pid, Signal, getpgid, getpgrp, kill_process};
use signal_hook::consts::SIGCHLD;
use signal_hook::iterator::Signals;

use super::bystander::{Bystander, PASSED_ON};
use super::cannot_run;
use crate::failure::{Failure, IO};

/// Time for a sender that goes from process to process, as `timeout` and systemd do, to reach all.
const SENDING_TIME: Duration = Duration::from_millis(20);

pub(crate) struct Supervisor {
    signals: Signals,
    handled: Vec<c_int>,
    /// The last signal received, or 0.
    received: Arc<AtomicUsize>,
    /// Without one every signal is passed on: twice is better than never.
    bystander: Option<Bystander>,
}

impl Supervisor {
    pub(crate) fn start() -> Result<Self, Failure> {
        let listen = || -> io::Result<Self> {
            // Were `SIGCHLD` left ignored or blocked, we would never learn that the job has ended.
            let signals = Signals::new([SIGCHLD])?;
            unblock(SIGCHLD);
            // A signal that we inherited as ignored, as under `nohup`, stays so for the job.
            let handled: Vec<_> = PASSED_ON.into_iter().filter(|it| !is_ignored(*it)).collect();
            let received = Arc::new(AtomicUsize::new(0));
            for &signal in &handled {
                let number = signal.unsigned_abs() as usize;
                signal_hook::flag::register_usize(signal, Arc::clone(&received), number)?;
                signals.add_signal(signal)?;
            }
            Ok(Self { signals, handled, received, bystander: Bystander::start().ok() })
        };
        listen().map_err(|cause| Failure::new(IO, format!("cannot listen for signals: {cause}")))
    }

    /// Tells whether a signal has arrived.
    pub(crate) fn interruption(&self) -> impl Fn() -> bool + Send + Sync + use<> {
        let received = Arc::clone(&self.received);
        move || received.load(Ordering::SeqCst) != 0
    }

    pub(crate) fn run(
        &mut self,
        words: &[OsString],
        locks: &Detached,
    ) -> Result<ExitStatus, Failure> {
        locks.pass_to_children()?;
        let ended = self.spawn(words).and_then(|job| self.wait_for(job));
        ended.map_err(|cause| cannot_run(&words[0], &cause))
    }

    /// A signal either keeps the job from starting or finds it there, with no moment in between.
    #[expect(unsafe_code, reason = "`pre_exec` is the only way to run code in the child")]
    fn spawn(&self, words: &[OsString]) -> io::Result<Child> {
        let (handled, is_interrupted) = (self.handled.clone(), self.interruption());
        let last_look = move || {
            for &signal in &handled {
                // SAFETY: the default action runs no code of ours.
                unsafe { libc::signal(signal, libc::SIG_DFL) };
            }
            if is_interrupted() { Err(ErrorKind::Interrupted.into()) } else { Ok(()) }
        };
        let mut command = Command::new(&words[0]);
        // SAFETY: between `fork` and `exec` the closure neither allocates nor locks.
        unsafe { command.args(&words[1..]).pre_exec(last_look) }.spawn()
    }

    /// One thread reaps and signals, so no signal can go to another process with the job's pid.
    fn wait_for(&mut self, mut job: Child) -> io::Result<ExitStatus> {
        loop {
            if let Some(status) = job.try_wait()? {
                return Ok(status);
            }
            let mut arrived: BTreeSet<c_int> = self.signals.wait().collect();
            if arrived.iter().any(|signal| *signal != SIGCHLD) {
                std::thread::sleep(SENDING_TIME);
                arrived.extend(self.signals.pending());
                arrived.remove(&SIGCHLD);
                self.pass_on(arrived, Pid::from_child(&job));
            }
        }
    }

    fn pass_on(&mut self, mut signals: BTreeSet<c_int>, job: Pid) {
        match self.bystander.as_mut().map(Bystander::take_signals) {
            Some(Ok(to_group)) if getpgid(Some(job)) == Ok(getpgrp()) => {
                signals.retain(|signal| !to_group.contains(signal));
            }
            Some(Err(_)) => self.bystander = None,
            _ => {}
        }
        for signal in signals.into_iter().filter_map(Signal::from_named_raw) {
            let _ = kill_process(job, signal);
        }
    }

    /// Ends as the job did, or by the signal that kept it from starting.
    pub(crate) fn finish(self, ended: Result<ExitStatus, Failure>) -> Result<(), Failure> {
        drop(self.bystander);
        let received = c_int::try_from(self.received.load(Ordering::SeqCst)).unwrap_or(0);
        let code = match ended {
            Ok(status) => status.code().unwrap_or_else(|| die_by(status.signal().unwrap_or(0))),
            Err(_) if received != 0 => die_by(received),
            Err(failure) => return Err(failure),
        };
        std::process::exit(code)
    }
}

/// Returns the status that a shell would report, should the signal not end us.
fn die_by(signal: c_int) -> c_int {
    let _ = signal_hook::low_level::emulate_default_handler(signal);
    128 + signal
}

#[expect(unsafe_code, reason = "no safe interface reads a signal's action")]
fn is_ignored(signal: c_int) -> bool {
    // SAFETY: all zeroes is a valid `sigaction`, and with no new action the call only writes to it.
    unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        libc::sigaction(signal, std::ptr::null(), &raw mut action) == 0
            && action.sa_sigaction == libc::SIG_IGN
    }
}

#[expect(unsafe_code, reason = "no safe interface changes the signal mask")]
fn unblock(signal: c_int) {
    // SAFETY: `sigemptyset` initialises the set, and the signal has a handler by now.
    unsafe {
        let mut set: libc::sigset_t = std::mem::zeroed();
        libc::sigemptyset(&raw mut set);
        libc::sigaddset(&raw mut set, signal);
        libc::pthread_sigmask(libc::SIG_UNBLOCK, &raw const set, std::ptr::null_mut());
    }
}
