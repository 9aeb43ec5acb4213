//! The first release's claims are still shown and broken, and it and this one exclude each other.
//!
//! Its command is built once from this repository's history, and kept in the user's cache.

use std::fs;
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::LazyLock;
use std::thread;

use mkit_locks::{Liveness, Mode, Repo};

use crate::support::*;

const COMMIT: &str = "d191f07";

static BINARY: LazyLock<PathBuf> = LazyLock::new(|| {
    let home_cache = || std::env::home_dir().unwrap().join(".cache");
    let cache = std::env::var_os("XDG_CACHE_HOME").map_or_else(home_cache, PathBuf::from);
    let root = cache.join("mkit-locks").join(COMMIT);
    let binary = root.join("bin/mkit-locks");
    if !binary.exists() {
        let source = tempfile::tempdir().unwrap();
        let mut git = Command::new("git");
        git.current_dir(Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap());
        succeed(git.args(["archive", COMMIT, "-o"]).arg(source.path().join("source.tar")));
        succeed(Command::new("tar").args(["-xf", "source.tar"]).current_dir(&source));
        let mut cargo = Command::new(env!("CARGO"));
        cargo.args(
            "install --debug --locked --features cli --path locks --target-dir target".split(' '),
        );
        succeed(cargo.arg("--root").arg(&root).current_dir(&source));
    }
    binary
});

/// Runs `script` under the ref's lock.
fn run_old(root: &Path, timeout: &str, script: &str) -> Command {
    let mut command = Command::new(&*BINARY);
    command.arg("-C").arg(root).args(["run", "--ref", "refs/heads/main", "--timeout", timeout]);
    command.args(["--", "sh", "-c", script]);
    command
}

/// Dropping it kills it.
struct Old(Child);

impl Old {
    fn asking(root: &Path) -> Self {
        let mut command = run_old(root, "30s", "echo held; read line");
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null());
        Self(command.spawn().unwrap())
    }

    #[track_caller]
    fn once_holding(mut self) -> Self {
        let said = BufReader::new(self.0.stdout.take().unwrap()).lines().next();
        assert_eq!(said.unwrap().unwrap(), "held");
        self
    }

    fn release(mut self) {
        self.0.wait().unwrap();
    }
}

impl Drop for Old {
    fn drop(&mut self) {
        let _ = (self.0.kill(), self.0.wait());
    }
}

#[test]
#[ignore = "needs root, bindfs and the git history"]
fn its_claims_are_shown_while_they_live_and_broken_once_they_are_dead() {
    let mounts = TwoMounts::new();
    let disk = &mounts.backing.root;
    for (here, there) in mounts.pairs() {
        let old = Old::asking(here).once_holding();
        assert!(fs::read(Kind::Ref.claim(disk)).unwrap().starts_with(b"mkit-locks claim 1\n"));
        let (repo, pid) = (Repo::open(there).unwrap(), old.0.id());
        assert_mentions(
            busy(Kind::Ref.take(&repo, BRIEF)).1,
            &[&format!("mkit-locks (pid {pid} ")],
        );
        let status = only_lock(there);
        assert_eq!(status.lock.name, "refs/heads/main");
        assert!(status.holder.as_ref().is_some_and(|it| it.pid == Some(pid) && it.site.is_some()));
        assert!(status.liveness != Liveness::Stale && !status.clear().unwrap());
        drop(old);
        // Its local claims do not say where their disk is, so they need that side, as they always did.
        let healer = if here == disk { disk } else { there };
        assert_eq!(only_lock(healer).liveness, Liveness::Stale);
        Kind::Ref.take(&Repo::open(healer).unwrap(), NOW).unwrap();
        assert_no_other_file_remains(disk);
    }
}

#[test]
#[ignore = "needs root, bindfs and the git history"]
fn it_is_kept_out_by_our_writers_and_readers_on_every_side() {
    let mounts = TwoMounts::new();
    let name = format!("refs-{MAIN_DIGEST}");
    for (here, there) in mounts.pairs() {
        for mode in [Mode::Exclusive, Mode::Shared] {
            let ours = Client::holding(&Item::new(here, &name), mode);
            assert_eq!(run_old(there, "30ms", "true").output().unwrap().status.code(), Some(75));
            ours.release();
            succeed(&mut run_old(there, "0s", "true"));
        }
    }
}

#[test]
#[ignore = "needs the git history"]
fn it_recovers_from_our_crash_on_a_disk() {
    let scratch = Scratch::new();
    crash(&Launch::at(&scratch.root), Kind::Ref);
    succeed(&mut run_old(&scratch.root, "0s", "true"));
    assert_only_sentinels_remain(&scratch.root);
}

#[test]
#[ignore = "needs the git history"]
fn its_waiters_and_ours_are_served_whichever_made_the_queue() {
    let scratch = Scratch::new();
    let (root, sentinel) = (&scratch.root, Kind::Ref.sentinel(&scratch.root));
    for is_old_first in [true, false] {
        let holder = Locker::holding(root, Kind::Ref);
        let early = is_old_first.then(|| Old::asking(root));
        eventually("it waits", || !is_old_first || queue_of(&sentinel).exists());
        let mut ours = Locker::start(root);
        ours.ask(Kind::Ref, LONG);
        ours.dismiss();
        await_waiters(&sentinel, 1);
        let old = early.unwrap_or_else(|| Old::asking(root));
        thread::sleep(3 * BRIEF);
        holder.release();
        old.once_holding().release();
        ours.answer().unwrap();
        ours.wait();
        Kind::Ref.take(&scratch.repo(), NOW).unwrap();
        assert_only_sentinels_remain(root);
    }
}

/// On each side, the old command and a thread of ours add to one counter.
fn assert_no_update_is_lost(sides: &[&Path]) {
    const ROUNDS: usize = 40;

    let file = tempfile::NamedTempFile::new().unwrap();
    let read = || fs::read_to_string(&file).unwrap().trim().parse::<usize>().unwrap();
    let script = format!("read n < {0}; echo $((n + 1)) > {0}", file.path().display());
    fs::write(&file, "0\n").unwrap();
    let add_as_us = |side| {
        let _held = Kind::Ref.take(&Repo::open(side).unwrap().observer(|_| {}), LONG).unwrap();
        let before = read();
        thread::sleep(BRIEF / 30);
        fs::write(&file, format!("{}\n", before + 1)).unwrap();
    };
    LazyLock::force(&BINARY);
    thread::scope(|scope| {
        for side in sides {
            scope.spawn(|| (0..ROUNDS).for_each(|_| add_as_us(*side)));
            scope.spawn(|| {
                (0..ROUNDS).for_each(|_| drop(succeed(&mut run_old(side, "30s", &script))));
            });
        }
    });
    assert_eq!(read(), 2 * ROUNDS * sides.len());
}

#[test]
#[ignore = "needs the git history"]
fn no_update_is_lost_between_the_versions_on_a_disk() {
    let scratch = Scratch::new();
    assert_no_update_is_lost(&[&scratch.root, &scratch.root]);
}

#[test]
#[ignore = "needs root, bindfs and the git history"]
fn no_update_is_lost_between_the_versions_across_mounts() {
    assert_no_update_is_lost(&TwoMounts::new().sides());
}

#[test]
#[ignore = "needs root, bindfs and the git history"]
fn its_claim_with_an_impossible_pid_goes_by_force() {
    let TwoMounts { left, backing, .. } = &TwoMounts::new();
    for pid in [0_u32, 1 << 31] {
        drop(Old::asking(&left.path).once_holding());
        set_field(&Kind::Ref.claim(&backing.root), "pid", pid);
        assert_left_to_a_person(&backing.root);
    }
}
