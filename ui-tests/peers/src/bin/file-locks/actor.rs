//! A child process that takes and releases locks when it is told to.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Write};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::thread;
use std::time::Duration;

use crate::library::{Library, Request};

pub const HELD: &str = "held";
pub const JOURNAL: &str = "journal";
const ASKING: &str = "asking";

/// Dropping it kills the process.
pub struct Actor {
    child: Child,
    answers: Receiver<String>,
}

impl Actor {
    pub fn start(library: Library) -> Self {
        let mut command = Command::new(std::env::current_exe().unwrap());
        command.arg(library.name()).stdin(Stdio::piped()).stdout(Stdio::piped());
        let mut child = command.spawn().unwrap();
        let lines = BufReader::new(child.stdout.take().unwrap()).lines();
        let (sender, answers) = mpsc::channel();
        thread::spawn(move || lines.map_while(Result::ok).try_for_each(|line| sender.send(line)));
        Self { child, answers }
    }

    pub fn pid(&self) -> String {
        self.child.id().to_string()
    }

    /// Sends `orders`, whose last line takes the lock at `path`, and returns as that take starts.
    pub fn begin(&mut self, orders: &str, path: &Path) {
        let text = format!("{orders} {}\n", path.display());
        self.child.stdin.as_ref().unwrap().write_all(text.as_bytes()).unwrap();
        assert_eq!(self.answer(), ASKING);
    }

    /// Returns [`HELD`] or the library's error.
    pub fn ask(&mut self, order: &str, path: &Path) -> String {
        self.begin(order, path);
        self.answer()
    }

    pub fn holding(mut self, path: &Path) -> Self {
        assert_eq!(self.ask("write", path), HELD);
        self
    }

    pub fn answer(&self) -> String {
        self.answer_within(Duration::from_secs(60)).expect("the process did not answer")
    }

    pub fn answer_within(&self, timeout: Duration) -> Option<String> {
        self.answers.recv_timeout(timeout).ok()
    }
}

impl Drop for Actor {
    fn drop(&mut self) {
        self.child.kill().unwrap();
        self.child.wait().unwrap();
    }
}

/// The child's side. It calls itself under each lock, so `release` ends the innermost hold.
pub fn obey(library: Library) {
    loop {
        let mut line = String::new();
        io::stdin().read_line(&mut line).unwrap();
        let Some((order, path)) = line.trim_end().split_once(' ') else { return };
        let path = Path::new(path);
        let keep = || {
            println!("{HELD}");
            obey(library);
        };
        println!("{ASKING}");
        let outcome = match order {
            "write" => library.with_lock(Request::Write, path, &keep),
            "try-write" => library.with_lock(Request::TryWrite, path, &keep),
            "read" => library.with_lock(Request::Read, path, &keep),
            "sign" => library.with_lock(Request::Write, path, &|| sign_journal(path)),
            _ => panic!("unknown order: {order}"),
        };
        if let Err(error) = outcome {
            println!("{}", error.to_string().replace('\n', " "));
        }
    }
}

fn sign_journal(lock: &Path) {
    let journal = File::options().append(true).create(true).open(lock.with_file_name(JOURNAL));
    writeln!(journal.unwrap(), "{}", std::process::id()).unwrap();
    println!("{HELD}");
}
