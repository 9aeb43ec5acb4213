//! `status`, as a table, as JSON and as a check.

use std::fs;
use std::path::Path;

use rustix::process::Signal;
use serde_json::{Value, json};

use crate::invoke::{
    Running, await_waiters, command, leave_foreign_claim, outcome, rows, status_json,
};
use crate::support::{
    Kind, LONG, Launch, Locker, Scratch, assert_mentions, eventually, files_under, hear, say,
    succeed,
};

fn pids(processes: &Value) -> Vec<u64> {
    processes.as_array().unwrap().iter().map(|it| it["pid"].as_u64().unwrap()).collect()
}

#[test]
fn status_shows_live_stale_and_unknown_locks_and_writes_nothing() {
    let scratch = Scratch::new();
    let root = &scratch.root;
    assert_eq!(succeed(&mut command(root, "status")), "no locks are held\n");
    assert_eq!(succeed(&mut command(root, "status --json")), "[]\n");

    let live = Locker::holding(root, Kind::Registry);
    Locker::holding(root, Kind::History).kill();
    leave_foreign_claim(root, Kind::Ref);
    let below = root.join("src/déjà vu");
    fs::create_dir_all(&below).unwrap();
    let before = files_under(root);

    let table = succeed(&mut command(&below, "status"));
    let lines: Vec<_> = table.lines().collect();
    assert_mentions(lines[1], &["live", "Registry", &format!("pid {}", live.pid()), "taken at"]);
    assert_mentions(lines[2], &["stale", "History", "refs/heads/main"]);
    assert_mentions(lines[3], &["unknown", "Ref", "refs/heads/main", r"far\u{1b}[2J"]);

    let json = rows(&succeed(command(Path::new("/"), "status --json -C").arg(root)));
    assert_eq!(
        json.iter().map(|row| &row["state"]).collect::<Vec<_>>(),
        ["live", "stale", "unknown"]
    );
    assert_eq!(json[0]["holder"]["pid"].to_string(), live.pid().to_string());
    assert!(json[0]["holder"]["age_seconds"].is_f64());
    assert_eq!(files_under(root), before);
}

#[test]
fn waiters_are_listed_in_order_with_a_holders_fields() {
    let scratch = Scratch::new();
    let root = &scratch.root;
    let _holder = Locker::holding(root, Kind::Worktree);
    // They arrive in another order than that of their pids.
    let mut waiters: Vec<_> = (0..3).map(|_| Locker::start(root)).collect();
    waiters.swap(0, 2);
    for (count, waiter) in (1..).zip(&waiters) {
        waiter.ask(Kind::Worktree, LONG);
        await_waiters(root, count);
    }

    let table = succeed(&mut command(root, "status --check"));
    assert_eq!(table.lines().count(), 5, "{table}");
    for ((place, waiter), line) in (1..).zip(&waiters).zip(table.lines().skip(2)) {
        assert!(line.starts_with("waiting  Worktree"), "{table}");
        assert_mentions(
            line,
            &[&format!("#{place} "), &format!("pid {} ", waiter.pid()), "asked at"],
        );
    }
    let lock = &status_json(root)[0];
    assert_eq!(
        pids(&lock["waiters"]),
        waiters.iter().map(|it| u64::from(it.pid())).collect::<Vec<_>>()
    );
    let keys = |process: &Value| process.as_object().unwrap().keys().cloned().collect::<Vec<_>>();
    assert_eq!(keys(&lock["waiters"][0]), keys(&lock["holder"]));
    assert!(lock["waiters"][0]["site"].is_string());
}

#[test]
fn a_holder_shows_its_label_and_what_it_waits_for() {
    let scratch = Scratch::new();
    let root = &scratch.root;
    let _rebase = Locker::holding(root, Kind::Worktree);
    let _gc = Running::start(&mut command(
        root,
        "run --gc --label nightly\u{1b}[2J --timeout never true",
    ));
    await_waiters(root, 1);

    let table = succeed(&mut command(root, "status --check"));
    let registry = table.lines().nth(1).unwrap();
    assert_mentions(registry, &["Registry", r"[nightly\u{1b}[2J]"]);
    assert!(registry.ends_with("; waits for the Worktree lock `worktree.lock`"), "{table}");
    let json = status_json(root);
    assert_eq!(
        json[0]["holder"]["waiting_for"],
        json!({"level": "Worktree", "lock": "worktree.lock"})
    );
    assert_eq!(json[1]["waiters"][0]["label"], r"nightly\u{1b}[2J");
    assert_eq!(
        (&json[0]["in_cycle"], &json[1]["holder"]["waiting_for"]),
        (&json!(false), &Value::Null)
    );
}

#[test]
fn every_server_is_listed() {
    let scratch = Scratch::new();
    let root = &scratch.root;
    let serve = |root: &Path| {
        let _serving = mkit_locks::Repo::open(root).unwrap().serve(|| {}).unwrap();
        say("up");
        hear();
    };
    let servers = [(); 3].map(|()| {
        let server = Launch::at(root).start(serve);
        assert_eq!(server.next_line(), "up");
        server
    });
    let table = succeed(&mut command(root, "status"));
    assert_eq!(table.lines().count(), 4, "{table}");
    for (server, line) in servers.iter().zip(table.lines().skip(1)) {
        assert_mentions(
            line,
            &["live", "serve.lock", &format!("pid {} ", server.pid()), "as a reader"],
        );
    }
    let lock = &status_json(root)[0];
    assert_eq!(pids(&lock["holders"]), servers.each_ref().map(|it| u64::from(it.pid())));
    assert_eq!(lock["holder"]["pid"], servers[0].pid());
    assert_eq!(lock["holder"]["mode"], "shared");
}

#[test]
#[cfg(target_os = "linux")]
fn a_stopped_holder_is_called_so_and_fails_the_check() {
    let scratch = Scratch::new();
    let root = &scratch.root;
    let holder = Locker::holding(root, Kind::Worktree);
    holder.signal(Signal::STOP);
    eventually("the holder stopped", || status_json(root)[0]["holder"]["stopped"] == true);
    assert_eq!(status_json(root)[0]["state"], "live");
    assert_mentions(succeed(&mut command(root, "status")), &["\nstopped  Worktree"]);
    let (status, text) = outcome(&mut command(root, "status --check"));
    assert_mentions(text, &["a person is needed", "which is stopped"]);
    assert_eq!(status, 1);

    holder.signal(Signal::CONT);
    eventually("the check passed", || outcome(&mut command(root, "status --check")).0 == 0);
}

#[test]
fn the_check_passes_a_stale_claim_and_fails_an_unknown_one() {
    let scratch = Scratch::new();
    let root = &scratch.root;
    Locker::holding(root, Kind::Worktree).kill();
    succeed(&mut command(root, "status --check"));

    leave_foreign_claim(root, Kind::Ref);
    let output = command(root, "status --check --json").output().unwrap();
    assert_eq!(output.status.code(), Some(1));
    assert_eq!(rows(str::from_utf8(&output.stdout).unwrap()).len(), 2);
    assert_mentions(String::from_utf8_lossy(&output.stderr), &["refs/heads/main", "clear --force"]);
}

#[test]
#[cfg(target_os = "linux")]
fn a_name_is_printed_as_text_and_can_be_typed_back() {
    let scratch = Scratch::new();
    let (quoted, hostile) = (scratch.link("it's"), scratch.link("a\u{9b}\u{202e}"));
    let _live = Locker::holding(&hostile, Kind::Worktree);
    Locker::holding(&quoted, Kind::Worktree).kill();
    let table = succeed(&mut command(&scratch.root, "status"));
    let json = succeed(&mut command(&scratch.root, "status --json"));
    assert!(table.is_ascii() && json.is_ascii(), "{table}{json}");
    assert_mentions(rows(&json)[0]["path"].as_str().unwrap(), &["a\u{9b}\u{202e}"]);
    assert_mentions(table, &["worktrees/it's/worktree.lock"]);
    succeed(&mut command(&scratch.root, "clear worktrees/it's/worktree.lock"));
}
