//! Starting the command, and reading what it prints.

use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, ChildStdin, ChildStdout, Command, ExitStatus, Stdio};

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::process::{Pid, Signal, kill_process, kill_process_group};
use serde_json::Value;

use crate::support::{Kind, LONG, eventually, succeed};

pub(crate) const PROGRAM: &str = env!("CARGO_BIN_EXE_mkit-locks");

/// Spaces separate the arguments.
pub(crate) fn command(folder: &Path, words: &str) -> Command {
    let mut command = Command::new(PROGRAM);
    command.current_dir(folder).args(words.split(' '));
    command
}

/// The exit status, and all that was printed.
pub(crate) fn outcome(command: &mut Command) -> (i32, String) {
    let output = command.output().unwrap();
    let text = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
    (output.status.code().unwrap(), text)
}

pub(crate) fn rows(json: &str) -> Vec<Value> {
    serde_json::from_str(json).unwrap()
}

pub(crate) fn status_json(root: &Path) -> Vec<Value> {
    rows(&succeed(&mut command(root, "status --json")))
}

/// Returns once this many wait, for all the repository's locks together.
pub(crate) fn await_waiters(root: &Path, count: usize) {
    let repo = mkit_locks::Repo::open(root).unwrap();
    let waiters = || repo.status().unwrap().iter().map(|lock| lock.waiters.len()).sum::<usize>();
    eventually("the waiters queued", || waiters() == count);
}

pub(crate) fn leave_foreign_claim(root: &Path, kind: Kind) -> PathBuf {
    let record = "mkit-locks claim 1\nlock: refs/heads/main\npid: 7\nhost: far\u{1b}[2J\nend\n";
    fs::write(kind.claim(root), record).unwrap();
    kind.claim(root)
}

/// A `run` in a process group of its own. Dropping it closes the input of whatever it started.
pub(crate) struct Running {
    process: Child,
    input: ChildStdin,
    output: BufReader<ChildStdout>,
}

impl Running {
    #[expect(unsafe_code, reason = "no safe interface resets a signal's action")]
    pub(crate) fn start(command: &mut Command) -> Self {
        // Under `nohup`, or in a shell's background job, the tests inherit these as ignored.
        let reset = || {
            for signal in [libc::SIGHUP, libc::SIGINT, libc::SIGQUIT] {
                // SAFETY: this installs no handler.
                unsafe { libc::signal(signal, libc::SIG_DFL) };
            }
            Ok(())
        };
        // SAFETY: between `fork` and `exec` the closure only makes system calls.
        unsafe { command.pre_exec(reset) };
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).process_group(0);
        let mut process = command.spawn().unwrap();
        let (input, output) = (process.stdin.take().unwrap(), process.stdout.take().unwrap());
        Self { process, input, output: BufReader::new(output) }
    }

    /// `run --worktree`, around a shell script that has printed `ready`.
    pub(crate) fn script(root: &Path, script: &str) -> Self {
        let mut run = Self::start(command(root, "run --worktree sh -c").arg(script));
        assert_eq!(run.next_line(), "ready");
        run
    }

    pub(crate) fn pid(&self) -> u32 {
        self.process.id()
    }

    pub(crate) fn next_line(&mut self) -> String {
        let mut pipe = [PollFd::new(self.output.get_ref(), PollFlags::IN)];
        let limit = Timespec::try_from(LONG).unwrap();
        assert!(
            !self.output.buffer().is_empty() || poll(&mut pipe, Some(&limit)) == Ok(1),
            "the job said nothing"
        );
        (&mut self.output).lines().next().unwrap().unwrap()
    }

    /// Ends one `read` of the job's.
    pub(crate) fn nudge(&mut self) {
        self.input.write_all(b"\n").unwrap();
    }

    pub(crate) fn signal(&self, signal: Signal) {
        kill_process(Pid::from_child(&self.process), signal).unwrap();
    }

    pub(crate) fn signal_group(&self, signal: Signal) {
        kill_process_group(Pid::from_child(&self.process), signal).unwrap();
    }

    pub(crate) fn wait(&mut self) -> ExitStatus {
        eventually("run ended", || self.process.try_wait().unwrap().is_some());
        self.process.wait().unwrap()
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        // Once it is reaped, the group's number may be another's.
        if let Ok(None) = self.process.try_wait() {
            let _ = kill_process_group(Pid::from_child(&self.process), Signal::KILL);
            let _ = self.process.wait();
        }
    }
}
