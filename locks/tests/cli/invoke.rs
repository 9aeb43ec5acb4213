//! Starting the command, and reading what it prints.

use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, ChildStdin, ChildStdout, Command, ExitStatus, Stdio};

use rustix::process::{Pid, Signal, kill_process, kill_process_group};
use serde_json::Value;

use crate::support::{Kind, eventually, succeed};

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
    pub(crate) fn start(command: &mut Command) -> Self {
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
