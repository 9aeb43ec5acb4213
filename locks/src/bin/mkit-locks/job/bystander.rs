//! Telling a signal that was sent to our process group from one that was sent to us alone.
//!
//! The job is in our group, so that the terminal and the shell treat it as usual. It then has the
//! first kind already, and needs only the second passed on. No system says which kind arrived,
//! so a third process stands by in the group, and is asked whether it got the signal too.

use std::ffi::c_int;
use std::io::{self, Read, Write};
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Stdio};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use signal_hook::consts::{SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2};

pub(super) const PASSED_ON: [c_int; 6] = [SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2];
/// Not our own name, or `pkill mkit-locks` would look like a signal to the group.
const NAME: &str = "signal-watch";
/// A bystander that is silent for this long has been stopped.
const ANSWER_TIME: Duration = Duration::from_secs(2);

pub(super) struct Bystander {
    process: Child,
    channel: UnixStream,
}

impl Bystander {
    /// Call it before any lock is passed to children, so that it keeps none.
    pub(super) fn start() -> io::Result<Self> {
        let (channel, theirs) = UnixStream::pair()?;
        channel.set_read_timeout(Some(ANSWER_TIME))?;
        let mut command = Command::new(std::env::current_exe()?);
        command.arg0(NAME).stdin(OwnedFd::from(theirs)).stdout(Stdio::null()).stderr(Stdio::null());
        let mut bystander = Self { process: command.spawn()?, channel };
        drop(command);
        // The first answer shows that it is listening.
        bystander.take_signals().map(|_| bystander)
    }

    /// The signals that it has received since it was last asked.
    pub(super) fn take_signals(&mut self) -> io::Result<Vec<c_int>> {
        let mut answer = [0; PASSED_ON.len()];
        self.channel.write_all(b"?")?;
        self.channel.read_exact(&mut answer)?;
        let signals = PASSED_ON.into_iter().zip(answer);
        Ok(signals.filter_map(|(signal, has_come)| (has_come == 1).then_some(signal)).collect())
    }
}

impl Drop for Bystander {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}

pub(crate) fn is_this_process() -> bool {
    std::env::args_os().next().is_some_and(|name| name == NAME)
}

/// The bystander's side. It ends when `run` does.
pub(crate) fn stand_by() -> io::Result<()> {
    #[cfg(target_os = "linux")]
    let _ = std::fs::write("/proc/self/comm", NAME);
    let received = PASSED_ON.map(|_| Arc::new(AtomicBool::new(false)));
    for (signal, flag) in PASSED_ON.into_iter().zip(&received) {
        signal_hook::flag::register(signal, Arc::clone(flag))?;
    }
    let mut channel = UnixStream::from(io::stdin().as_fd().try_clone_to_owned()?);
    // With one thread, the handler of a signal that came before the question has run by the answer.
    while channel.read_exact(&mut [0]).is_ok() {
        let answer = received.each_ref().map(|flag| u8::from(flag.swap(false, Ordering::SeqCst)));
        channel.write_all(&answer)?;
    }
    Ok(())
}
