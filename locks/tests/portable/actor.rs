//! Another process that takes locks when told to. It is this binary, running the same test.

use std::io::{BufRead, BufReader, Write};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::time::Duration;

use mkit_locks::Error;

use crate::kill_storm;
use crate::orders::{LONG, take};

const ROOT: &str = "MKIT_LOCKS_ACTOR_ROOT";
/// Tells an answer from the test harness's own output.
const ANSWER: &str = "answer: ";

/// Where an actor runs.
#[derive(Debug, Clone, Copy)]
pub(crate) enum System {
    This,
    /// Under wine, started from Linux.
    Windows,
}

/// It is killed when dropped.
pub(crate) struct Actor {
    child: Child,
    answers: Receiver<String>,
    /// As its own system counts.
    pub(crate) pid: u32,
}

impl Actor {
    pub(crate) fn start(system: System, root: &Path) -> Self {
        let start = |_| {
            let mut child = command(system, root).spawn().ok()?;
            let answers = answers_of(&mut child);
            let mut actor = Self { child, answers, pid: 0 };
            actor.pid = actor.answers.recv_timeout(crate::orders::LONG).ok()?.parse().unwrap();
            Some(actor)
        };
        // Once in some thousand starts, wine fails before the program has run.
        (0..3).find_map(start).expect("the actor should start")
    }

    #[track_caller]
    pub(crate) fn holding(mut self, lock: &str) -> Self {
        assert_eq!(self.take(lock, LONG), "taken");
        self
    }

    /// "taken", "busy", "deadlock: ..." or another error.
    #[track_caller]
    pub(crate) fn take(&mut self, lock: &str, timeout: Duration) -> String {
        self.ask_for(lock, timeout);
        self.answer()
    }

    /// As `take`, but it leaves the answer for later.
    pub(crate) fn ask_for(&mut self, lock: &str, timeout: Duration) {
        self.tell(&format!("take {lock} {}", timeout.as_millis()));
    }

    #[track_caller]
    pub(crate) fn release(&mut self) {
        self.tell("release");
        assert_eq!(self.answer(), "released");
    }

    pub(crate) fn tell(&mut self, line: &str) {
        self.child.stdin.as_mut().unwrap().write_all(format!("{line}\n").as_bytes()).unwrap();
    }

    #[track_caller]
    pub(crate) fn answer(&self) -> String {
        self.answers.recv_timeout(LONG * 2).expect("the actor should answer")
    }

    pub(crate) fn answer_within(&self, limit: Duration) -> Option<String> {
        self.answers.recv_timeout(limit).ok()
    }

    /// `SIGKILL` or `TerminateProcess`.
    #[track_caller]
    pub(crate) fn kill(mut self) {
        assert_eq!(self.child.try_wait().unwrap(), None, "the actor ended by itself");
    }
}

impl Drop for Actor {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

/// Runs the calling test again, as an actor.
pub(crate) fn command(system: System, root: &Path) -> Command {
    let mut command = match system {
        System::This => Command::new(std::env::current_exe().unwrap()),
        System::Windows => {
            let given = |name| std::env::var_os(name).expect("`.ci/systems` should run this test");
            let mut wine = Command::new(given("CARGO_TARGET_X86_64_PC_WINDOWS_MSVC_RUNNER"));
            wine.arg(given("MKIT_LOCKS_WINDOWS_TESTS"));
            wine
        }
    };
    let test = std::thread::current().name().unwrap().to_owned();
    command.args([&test, "--exact", "--include-ignored", "--nocapture"]);
    match system {
        System::This => command.env(ROOT, root),
        System::Windows => command.env(ROOT, format!("Z:{}", root.display())),
    };
    command.stdin(Stdio::piped()).stdout(Stdio::piped());
    command
}

/// It ends when every process that has the child's output has ended.
pub(crate) fn answers_of(child: &mut Child) -> Receiver<String> {
    let (sender, answers) = mpsc::channel();
    let lines = BufReader::new(child.stdout.take().unwrap()).lines().map_while(Result::ok);
    std::thread::spawn(move || {
        let mut answers = lines.filter_map(|line| Some(line.split_once(ANSWER)?.1.to_owned()));
        answers.try_for_each(|answer| sender.send(answer))
    });
    answers
}

/// In an actor, obeys each line of input and then exits.
pub(crate) fn play_if_asked() {
    let Some(root) = std::env::var_os(ROOT) else { return };
    let root = Path::new(&root);
    let mut held = Vec::new();
    println!("{ANSWER}{}", std::process::id());
    for line in std::io::stdin().lines() {
        let answer = match line.unwrap().split(' ').collect::<Vec<_>>()[..] {
            ["take", lock, millis] => {
                let taken = take(root, lock, Duration::from_millis(millis.parse().unwrap()));
                describe(taken.map(|guard| held.push(guard)))
            }
            ["release"] => {
                held.drain(..).rev().for_each(drop);
                "released".to_owned()
            }
            ["exit", code] => std::process::exit(code.parse().unwrap()),
            ["work", lock, worker] => kill_storm::work(root, lock, worker.parse().unwrap()),
            ref words => panic!("no such order: {words:?}"),
        };
        println!("{ANSWER}{}", answer.replace('\n', " "));
    }
    drop(held);
    std::process::exit(0);
}

fn describe(taken: Result<(), Error>) -> String {
    match taken {
        Ok(()) => "taken".to_owned(),
        Err(Error::Busy(_)) => "busy".to_owned(),
        Err(error @ Error::Deadlock(_)) => format!("deadlock: {error}"),
        Err(error) => error.to_string(),
    }
}
