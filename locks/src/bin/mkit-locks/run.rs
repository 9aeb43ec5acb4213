//! `mkit-locks run`: which locks to hold.

use std::ffi::OsString;
use std::path::Path;
use std::time::Duration;

use mkit_locks::level::{GitRemote, Registry, TransportRefs, Worktree};
use mkit_locks::{Batch, Detached, Error, Guard, Lock, Repo, Token, Unlocked, lock_level};

use crate::failure::Failure;
use crate::job::Supervisor;

const LOCAL_CHAIN: [&str; 5] = ["gc", "registry", "worktree", "linked_worktree", "history"];

#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    /// How long to wait for each level: `0`, `500ms`, `2m` or `never` [default: 5s, or 60s for the transport]
    #[arg(long, value_name = "TIME", value_parser = parse_timeout)]
    timeout: Option<Duration>,
    /// Say what the locks are for, in `status` and to those who wait
    #[arg(long, value_name = "TEXT")]
    label: Option<String>,
    /// The command and its arguments
    #[arg(required = true, trailing_var_arg = true)]
    command: Vec<OsString>,
    #[command(flatten)]
    set: LockSet,
}

#[derive(Debug, clap::Args)]
#[group(required = true, multiple = true)]
#[command(next_help_heading = "Locks")]
#[expect(clippy::struct_excessive_bools, reason = "each is a flag")]
struct LockSet {
    /// gc's set: the registry and every tree
    #[arg(long)]
    gc: bool,
    /// The registry of worktrees
    #[arg(long)]
    registry: bool,
    /// The current tree
    #[arg(long)]
    worktree: bool,
    /// A linked tree, by its id
    #[arg(long, value_name = "ID")]
    linked_worktree: Vec<OsString>,
    /// A branch's history, by the branch's name, such as main
    #[arg(long, value_name = "BRANCH", value_parser = parse_branch)]
    history: Vec<String>,
    /// A ref, by its full path, such as refs/heads/main
    #[arg(long = "ref", value_name = "REF", value_parser = parse_ref)]
    refs: Vec<String>,
    /// A git bridge remote; it nests only with the import key and refs
    #[arg(long, value_name = "NAME", conflicts_with_all = LOCAL_CHAIN)]
    git_remote: Vec<String>,
    /// The git bridge's import key; it nests only with remotes and refs
    #[arg(long, conflicts_with_all = LOCAL_CHAIN)]
    git_import_key: bool,
    /// The file transport's refs; it nests with nothing
    #[arg(long, conflicts_with_all = LOCAL_CHAIN, conflicts_with_all = ["refs", "git_remote", "git_import_key"])]
    transport_refs: bool,
}

fn parse_timeout(text: &str) -> Result<Duration, String> {
    let longest_number = text.split(|it: char| !it.is_ascii_digit()).map(str::len).max();
    if text == "never" {
        Ok(Duration::MAX)
    } else if text.len() > 100 || longest_number > Some(10) {
        // `humantime` panics on a sum just past the longest `Duration`, which these limits keep far off.
        Err("a time has at most 100 characters, and 10 digits to a number; for no limit, say `never`".into())
    } else {
        humantime::parse_duration(text).map_err(|error| error.to_string())
    }
}

// Either mistake would name a valid lock, but one that no mkit command takes.
fn parse_branch(text: &str) -> Result<String, &'static str> {
    if text.starts_with("refs/heads/") { Err("leave out `refs/heads/`") } else { Ok(text.into()) }
}

fn parse_ref(text: &str) -> Result<String, &'static str> {
    if text.starts_with("refs/") {
        Ok(text.into())
    } else {
        Err("give the full path, such as refs/heads/main")
    }
}

impl Args {
    pub(crate) fn run(&self, start: &Path) -> Result<(), Failure> {
        let repo = Repo::discover(start)?;
        self.label.iter().for_each(mkit_locks::set_label);
        let mut supervisor = Supervisor::start()?;
        let repo = repo.cancel_when(supervisor.interruption());
        let held = self.take(Unlocked::new().token(), &repo).map_err(Failure::from);
        let ended = held.and_then(|locks| supervisor.run(&self.command, &locks));
        // Only now that the locks are released may a signal end this process.
        supervisor.finish(ended)
    }

    #[lock_level(acquires(Registry, GitRemote, TransportRefs))]
    fn take(&self, locks: Token, repo: &Repo) -> Result<Detached, Error> {
        let set = &self.set;
        let histories = self.timed(repo.histories(&set.history));
        let refs = self.timed(repo.references(&set.refs));
        if set.transport_refs {
            locks.lock(self.timed(repo.transport_refs())).map(Guard::detach)
        } else if set.git_import_key || !set.git_remote.is_empty() {
            let remotes: Lock<Batch<_>> =
                set.git_remote.iter().map(|name| repo.git_remote(name)).collect();
            let key = set.git_import_key.then(|| self.timed(repo.git_import_key()));
            locks.lock((self.timed(remotes), key, refs)).map(Guard::detach)
        } else if set.gc {
            let (registry, trees) = (self.timed(repo.registry()), self.timed(repo.all_worktrees()));
            locks.lock((registry, trees, histories, refs)).map(Guard::detach)
        } else {
            let registry = set.registry.then(|| self.timed(repo.registry()));
            let linked = set.linked_worktree.iter().map(|id| repo.linked_worktree(id));
            let trees: Lock<Batch<Worktree>> =
                linked.chain(set.worktree.then(|| repo.worktree())).collect();
            locks.lock((registry, self.timed(trees), histories, refs)).map(Guard::detach)
        }
    }

    fn timed<T>(&self, lock: Lock<T>) -> Lock<T> {
        match self.timeout {
            Some(timeout) => lock.timeout(timeout),
            None => lock,
        }
    }
}
