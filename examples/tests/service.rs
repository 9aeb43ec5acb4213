//! The tokio service counts exactly, and goes on serving while a request waits.

#![cfg(test)]

use std::fs::File;
use std::io::{BufRead, BufReader, Write};
use std::net::TcpStream;
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::thread;
use std::time::Duration;

struct Service {
    process: Child,
    address: String,
}

impl Service {
    fn start(folder: &Path) -> Self {
        let mut command = Command::new(env!("CARGO_BIN_EXE_service"));
        let mut process = command.arg(folder).stdout(Stdio::piped()).spawn().unwrap();
        let output = BufReader::new(process.stdout.take().unwrap());
        Self { process, address: output.lines().next().unwrap().unwrap() }
    }

    fn ask(&self, line: &str) -> String {
        let mut client = TcpStream::connect(&self.address).unwrap();
        client.set_read_timeout(Some(Duration::from_secs(30))).unwrap();
        client.write_all(format!("{line}\n").as_bytes()).unwrap();
        BufReader::new(client).lines().next().unwrap().unwrap()
    }
}

impl Drop for Service {
    fn drop(&mut self) {
        self.process.kill().unwrap();
        self.process.wait().unwrap();
    }
}

#[test]
fn two_services_with_many_clients_lose_no_update() {
    let folder = tempfile::tempdir().unwrap();
    let services = [Service::start(folder.path()), Service::start(folder.path())];
    let mut counts: Vec<u64> = thread::scope(|scope| {
        let clients = services.iter().cycle().take(40);
        let clients: Vec<_> = clients.map(|it| scope.spawn(|| it.ask("add visits"))).collect();
        clients.into_iter().map(|client| client.join().unwrap().parse().unwrap()).collect()
    });
    counts.sort_unstable();
    assert_eq!(counts, (1..=40).collect::<Vec<_>>());
    assert_eq!(services[0].ask("add other"), "1");
    assert_eq!(services[1].ask("total"), "41");
}

#[test]
fn a_request_that_waits_holds_up_no_other() {
    let folder = tempfile::tempdir().unwrap();
    let service = Service::start(folder.path());
    let outsider = File::create(folder.path().join("counter-slow.lock")).unwrap();
    outsider.lock().unwrap();
    let locks = mkit_locks::Folder::open(&folder).unwrap();
    thread::scope(|scope| {
        let slow = scope.spawn(|| service.ask("add slow"));
        while locks.status().unwrap().iter().all(|lock| lock.waiters.is_empty()) {
            assert!(!slow.is_finished(), "the request did not wait");
            thread::sleep(Duration::from_millis(1));
        }
        assert_eq!(service.ask("add quick"), "1");
        outsider.unlock().unwrap();
        assert_eq!(slow.join().unwrap(), "1");
    });
}

#[test]
fn a_bad_request_gets_its_cause() {
    let folder = tempfile::tempdir().unwrap();
    let service = Service::start(folder.path());
    assert!(service.ask("add ../outside").starts_with("error: invalid lock name"));
    assert_eq!(service.ask("subtract"), "error: say `add NAME` or `total`");
}
