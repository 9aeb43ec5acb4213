//! Workers on qemu's host, which the guest steers through a virtio serial port.
//!
//! The guest sends one line, `VERB PID REST`, and the host answers with one line.

use std::collections::HashMap;
use std::fs::File;
use std::io::{BufRead, BufReader, Read, Write};
use std::path::Path;
use std::sync::{LazyLock, Mutex};

use rustix::process::Signal;

use crate::support::{Launch, Process};
use crate::worker::{Steer, obey};

/// The guest's handle. Dropping it kills the process.
pub(crate) struct HostProcess {
    pid: u32,
}

impl HostProcess {
    pub(crate) fn start(repository: &Path) -> Self {
        Self { pid: call("start", 0, repository.to_str().unwrap()).parse().unwrap() }
    }
}

impl Steer for HostProcess {
    fn pid(&self) -> u32 {
        self.pid
    }

    fn tell(&self, line: &str) {
        call("tell", self.pid, line);
    }

    fn next_line(&self) -> String {
        call("next-line", self.pid, "")
    }

    fn line_if_any(&self) -> Option<String> {
        Some(call("line-if-any", self.pid, "")).filter(|line| !line.is_empty())
    }

    fn signal(&self, signal: Signal) {
        call("signal", self.pid, &signal.as_raw().to_string());
    }
}

impl Drop for HostProcess {
    fn drop(&mut self) {
        call("kill", self.pid, "");
    }
}

fn call(verb: &str, pid: u32, rest: &str) -> String {
    static PORT: LazyLock<Mutex<BufReader<File>>> = LazyLock::new(|| {
        let devices = std::fs::read_dir("/sys/class/virtio-ports").unwrap();
        let name = devices.last().unwrap().unwrap().file_name();
        let port = File::options().read(true).write(true).open(Path::new("/dev").join(name));
        Mutex::new(BufReader::new(port.unwrap()))
    });
    let mut port = PORT.lock().unwrap();
    port.get_mut().write_all(format!("{verb} {pid} {rest}\n").as_bytes()).unwrap();
    port.by_ref().lines().next().unwrap().unwrap()
}

#[test]
#[ignore = "the host's half of the tests on 9p, which `.ci/mounts` starts"]
fn work_for_the_guest() {
    let variable = |name| std::env::var(name).expect("`.ci/mounts` runs this");
    let (channel, export) = (variable("MOUNTS_CHANNEL"), variable("MOUNTS_EXPORT"));
    let calls = BufReader::new(File::open(format!("{channel}.out")).unwrap());
    let mut answers = File::create(format!("{channel}.in")).unwrap();
    let mut processes = HashMap::new();
    for call in calls.lines().map(Result::unwrap) {
        // A worker that died must fail one test, not leave the guest waiting.
        let answer = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| {
            answer(&call, Path::new(&export), &mut processes)
        }));
        let answer = answer.unwrap_or_else(|_| format!("`{call}` failed: see host.log"));
        answers.write_all(format!("{answer}\n").as_bytes()).unwrap();
    }
    assert!(processes.is_empty(), "the guest ended in the middle of a test");
}

fn answer(call: &str, export: &Path, processes: &mut HashMap<String, Process>) -> String {
    match call.splitn(3, ' ').collect::<Vec<_>>()[..] {
        ["start", _, repository] => {
            let process = Launch::at(&export.join(repository)).start(obey);
            let pid = process.pid().to_string();
            processes.insert(pid.clone(), process);
            return pid;
        }
        ["next-line", pid, _] => return processes[pid].next_line(),
        ["line-if-any", pid, _] => return processes[pid].line_if_any().unwrap_or_default(),
        ["tell", pid, line] => processes[pid].tell(line),
        ["signal", pid, number] => {
            processes[pid].signal(Signal::from_named_raw(number.parse().unwrap()).unwrap());
        }
        ["kill", pid, _] => drop(processes.remove(pid)),
        _ => panic!("unknown call `{call}`"),
    }
    String::new()
}
