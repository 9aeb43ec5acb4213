//! Running a function of this test binary in a process of its own.
//!
//! The child is this binary again. It runs the function before `main`, so it has
//! one thread and the test harness never sees it. The two talk in lines, on stdin and stdout.

use std::ffi::OsString;
use std::io::{BufRead, BufReader, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::mpsc::{self, Receiver};

use rustix::event::{PollFd, PollFlags, Timespec};
use rustix::process::{Pid, Signal};

use super::{LONG, Scratch, eventually, succeed};

const BODY: &str = "MKIT_LOCKS_TEST_BODY";
const PREPARE: &str = "MKIT_LOCKS_TEST_PREPARE";
const ROOT: &str = "MKIT_LOCKS_TEST_ROOT";
const ARGUMENT: &str = "MKIT_LOCKS_TEST_ARGUMENT";
const CONTAINER: &str = "MKIT_LOCKS_TEST_CONTAINER_HAS_INIT";

/// What a child runs. It is given the launch's root.
pub(crate) type Body = fn(&Path);

#[used]
#[expect(unsafe_code, reason = "only a constructor runs before the harness")]
#[cfg_attr(target_os = "linux", unsafe(link_section = ".init_array"))]
#[cfg_attr(target_os = "macos", unsafe(link_section = "__DATA,__mod_init_func"))]
static BEFORE_MAIN: extern "C" fn() = run_if_child;

extern "C" fn run_if_child() {
    let Some(body) = function_in(BODY) else { return };
    let root = PathBuf::from(std::env::var_os(ROOT).unwrap());
    let outcome = std::panic::catch_unwind(|| {
        #[cfg(target_os = "linux")]
        if let Ok(has_init) = std::env::var(CONTAINER) {
            super::container::enter(has_init.parse().unwrap());
        }
        function_in(PREPARE).into_iter().chain([body]).for_each(|function| function(&root));
    });
    std::process::exit(i32::from(outcome.is_err()));
}

/// Addresses differ between runs of one binary, but distances do not.
fn distance_to(function: Body) -> String {
    (function as usize).wrapping_sub(BEFORE_MAIN as usize).to_string()
}

#[expect(unsafe_code, reason = "a function cannot be sent to a process otherwise")]
fn function_in(variable: &str) -> Option<Body> {
    let distance: usize = std::env::var(variable).ok()?.parse().unwrap();
    let address = (BEFORE_MAIN as *const ()).wrapping_byte_add(distance);
    // SAFETY: `distance_to` measured a `Body` from the same function, in the same binary.
    Some(unsafe { std::mem::transmute::<*const (), Body>(address) })
}

/// How to start a child.
#[derive(Debug, Clone)]
pub(crate) struct Launch {
    wrapper: Vec<OsString>,
    variables: Vec<(&'static str, OsString)>,
}

impl Launch {
    pub(crate) fn at(root: &Path) -> Self {
        Self { wrapper: Vec::new(), variables: vec![(ROOT, root.into())] }
    }

    /// Starts it through another program, which is given the child's path as its last argument.
    pub(crate) fn under(mut self, wrapper: &[&str]) -> Self {
        self.wrapper = wrapper.iter().map(Into::into).collect();
        self
    }

    /// Has strace change the system calls that `options` select. The child keeps its pid.
    pub(crate) fn under_strace(self, options: &[&str]) -> Self {
        self.under(&[&["strace", "-D", "-f", "-qqq", "-o", "/dev/null"], options].concat())
    }

    /// Makes it pid 1 in pid, mount and host name spaces of its own. Needs root.
    pub(crate) fn in_container(mut self) -> Self {
        self.variables.push((CONTAINER, "false".into()));
        self
    }

    /// As [`in_container`](Self::in_container), but pid 2, so that `SIGINT` ends it.
    pub(crate) fn in_container_with_init(mut self) -> Self {
        self.variables.push((CONTAINER, "true".into()));
        self
    }

    /// Runs `prepare` in the child first, to change its user or its limits.
    pub(crate) fn prepared_by(mut self, prepare: Body) -> Self {
        self.variables.push((PREPARE, distance_to(prepare).into()));
        self
    }

    /// Sets what [`argument`] returns in the child.
    pub(crate) fn with(mut self, argument: impl std::fmt::Display) -> Self {
        self.variables.push((ARGUMENT, argument.to_string().into()));
        self
    }

    pub(crate) fn start(&self, body: Body) -> Process {
        let binary = std::env::current_exe().unwrap().into_os_string();
        let mut words = self.wrapper.iter().chain([&binary]);
        let mut command = Command::new(words.next().unwrap());
        command.args(words).envs(self.variables.clone()).env(BODY, distance_to(body));
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let output = BufReader::new(child.stdout.take().unwrap());
        let (sender, lines) = mpsc::channel();
        std::thread::spawn(move || {
            output.lines().map_while(Result::ok).try_for_each(|line| sender.send(line))
        });
        let mut process = Process { pid: Pid::from_child(&child), child, lines };
        if self.variables.iter().any(|(name, _)| *name == CONTAINER) {
            process.pid = Pid::from_raw(process.next_line().parse().unwrap()).unwrap();
        }
        process
    }

    /// Runs `body` to its end, which must be a success, and returns what it said.
    #[track_caller]
    pub(crate) fn run(&self, body: Body) -> Vec<String> {
        self.start(body).finish()
    }
}

/// Runs a test alone in a process, on a new repository: the observer and descriptors are its own.
#[track_caller]
pub(crate) fn isolated(body: Body) {
    Launch::at(&Scratch::new().root).run(body);
}

/// A running child. Dropping it kills it.
#[derive(Debug)]
pub(crate) struct Process {
    child: Child,
    /// The one that runs the body. In a container that is a descendant of `child`.
    pid: Pid,
    lines: Receiver<String>,
}

impl Process {
    pub(crate) fn pid(&self) -> u32 {
        self.pid.as_raw_pid().cast_unsigned()
    }

    pub(crate) fn tell(&self, line: &str) {
        self.child.stdin.as_ref().unwrap().write_all(format!("{line}\n").as_bytes()).unwrap();
    }

    #[track_caller]
    pub(crate) fn next_line(&self) -> String {
        self.lines.recv_timeout(2 * LONG).expect("the child should have said something")
    }

    pub(crate) fn line_if_any(&self) -> Option<String> {
        self.lines.try_recv().ok()
    }

    pub(crate) fn signal(&self, signal: Signal) {
        rustix::process::kill_process(self.pid, signal).unwrap();
    }

    /// Sends `SIGSTOP`, and returns once that has taken effect.
    pub(crate) fn stop(&self) {
        self.signal(Signal::STOP);
        self.await_state('T');
    }

    /// Waits for the letter with which `ps` shows a state.
    #[track_caller]
    pub(crate) fn await_state(&self, letter: char) {
        let mut ps = Command::new("ps");
        ps.args(["-o", "state=", "-p", &self.pid().to_string()]);
        let state = |stat: String| stat.rsplit_once(") ").unwrap().1.to_owned();
        eventually(&format!("it is in state {letter}"), || {
            let stat = std::fs::read_to_string(format!("/proc/{}/stat", self.pid()));
            stat.map_or_else(|_| succeed(&mut ps), state).starts_with(letter)
        });
    }

    /// Sends `SIGKILL`, and returns once the process is gone.
    pub(crate) fn kill(&mut self) -> ExitStatus {
        self.end_by(Signal::KILL)
    }

    /// Sends a signal that ends it, and returns once it is gone.
    pub(crate) fn end_by(&mut self, signal: Signal) -> ExitStatus {
        // `wait` would close it, and the child might live to see that and release.
        let _stdin = self.child.stdin.take();
        if self.child.try_wait().unwrap().is_none() {
            let _ = rustix::process::kill_process(self.pid, signal);
        }
        self.child.wait().unwrap()
    }

    #[track_caller]
    pub(crate) fn wait(&mut self) -> ExitStatus {
        self.reap();
        self.child.wait().unwrap()
    }

    /// As [`wait`](Self::wait), but its own children can still be told things.
    #[track_caller]
    pub(crate) fn reap(&mut self) {
        eventually("the child ended", || self.child.try_wait().unwrap().is_some());
    }

    /// Closes its stdin, so that it ends once it has done what it was told.
    pub(crate) fn dismiss(&mut self) {
        self.child.stdin = None;
    }

    /// Dismisses it, waits for it to succeed, and returns the rest of what it said.
    #[track_caller]
    pub(crate) fn finish(mut self) -> Vec<String> {
        self.dismiss();
        let said = std::iter::from_fn(|| self.lines.recv_timeout(4 * LONG).ok()).collect();
        assert!(self.wait().success(), "the child failed (see its stderr) after saying {said:?}");
        said
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.kill();
    }
}

/// In a child: the value given to [`Launch::with`].
pub(crate) fn argument<T: std::str::FromStr<Err: std::fmt::Debug>>() -> T {
    std::env::var(ARGUMENT).unwrap().parse().unwrap()
}

/// In a child: sends a line to the test.
pub(crate) fn say(line: impl std::fmt::Display) {
    println!("{line}");
}

/// In a child: waits for a line from the test. `None` once the test has finished with it.
pub(crate) fn hear() -> Option<String> {
    std::io::stdin().lines().next().map(Result::unwrap)
}

/// In a child: whether [`hear`] would return at once.
pub(crate) fn is_dismissed() -> bool {
    let stdin = std::io::stdin();
    let mut input = [PollFd::new(&stdin, PollFlags::IN)];
    rustix::event::poll(&mut input, Some(&Timespec::default())) == Ok(1)
}

/// In a child: lets `SIGINT` end it. A shell starts background jobs with that signal ignored.
#[expect(unsafe_code, reason = "rustix sets no dispositions")]
pub(crate) fn end_on_interrupt() {
    // SAFETY: this installs no handler.
    unsafe { libc::signal(libc::SIGINT, libc::SIG_DFL) };
}
