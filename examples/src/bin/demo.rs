//! A commit and a gc contend as real processes, and then a holder is killed.
//!
//! It works on a scratch repository, or on the worktree named by its argument,
//! where it takes locks and changes nothing else.

use std::error::Error;
use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::{Child, ChildStdout, Command, ExitCode, Stdio};
use std::time::Instant;
use std::{env, fs};

use mkit_locks::{Repo, Unlocked};
use mkit_locks_examples::{Work, local, trees};

type Outcome<T = ()> = Result<T, Box<dyn Error>>;

/// Set in a child, to the command that it plays.
const ROLE: &str = "MKIT_LOCKS_DEMO_ROLE";

fn main() -> ExitCode {
    let given = env::args_os().nth(1);
    let outcome = match (env::var(ROLE), given.as_deref().map(Path::new)) {
        (Ok(role), Some(root)) => play(&role, root),
        (_, Some(root)) => direct(root),
        (_, None) => on_scratch_repository(),
    };
    outcome.map_or_else(
        |error| {
            eprintln!("demo: {error}");
            ExitCode::FAILURE
        },
        |()| ExitCode::SUCCESS,
    )
}

fn on_scratch_repository() -> Outcome {
    let root = tempfile::tempdir()?;
    fs::create_dir(root.path().join(".mkit"))?;
    direct(root.path())
}

fn direct(root: &Path) -> Outcome {
    let repo = Repo::open(root)?;

    println!("1. A slow commit takes its locks.");
    let commit = Player::start("commit", root)?.until_it_speaks()?;
    show(&repo)?;

    println!("\n2. A gc needs the same tree, so it waits, and says for whom.");
    let gc = Player::start("gc", root)?.until_it_speaks()?;

    println!("\n3. Anyone can see who waits for whom.");
    show(&repo)?;
    commit.finish()?;
    gc.finish()?;

    println!("\n4. Another commit is killed with SIGKILL while it holds its locks.");
    let mut commit = Player::start("commit", root)?.until_it_speaks()?;
    commit.process.kill()?;
    commit.process.wait()?;
    show(&repo)?;

    println!("\n5. The next commit recovers them unaided.");
    Player::start("quick commit", root)?.finish()?;
    show(&repo)
}

fn show(repo: &Repo) -> Outcome {
    let locks = repo.status()?;
    if locks.is_empty() {
        println!("   no locks are held");
    }
    for lock in locks {
        println!("   {lock}");
        for wanted in lock.holders.iter().filter_map(|holder| holder.waiting_for.as_ref()) {
            println!("      its holder waits for {wanted}");
        }
        for waiter in &lock.waiters {
            println!("      wanted by {}", waiter.name());
        }
    }
    Ok(())
}

/// A child process that runs one command.
struct Player {
    process: Child,
    output: BufReader<ChildStdout>,
}

impl Player {
    fn start(role: &str, root: &Path) -> Outcome<Self> {
        let mut command = Command::new(env::current_exe()?);
        let mut process = command
            .arg(root)
            .env(ROLE, role)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()?;
        let output = BufReader::new(process.stdout.take().ok_or("the child has no output")?);
        Ok(Self { process, output })
    }

    /// Waits for its first line, which says that it has its locks or that it waits.
    fn until_it_speaks(mut self) -> Outcome<Self> {
        let mut line = String::new();
        if self.output.read_line(&mut line)? == 0 {
            return Err("a command ended early".into());
        }
        print!("{line}");
        Ok(self)
    }

    fn finish(mut self) -> Outcome {
        self.process.stdin = None;
        for line in self.output.lines() {
            println!("{}", line?);
        }
        if self.process.wait()?.success() { Ok(()) } else { Err("a command failed".into()) }
    }
}

fn play(role: &str, root: &Path) -> Outcome {
    let name = format!("   {role} (pid {})", std::process::id());
    let prefix = name.clone();
    mkit_locks::set_label(role);
    mkit_locks::set_observer(move |event| println!("{prefix}: {event}"));
    let started = Instant::now();
    let on_step = |step: &str| {
        if step != "record" {
            println!("{name}: has its locks after {:.1?}", started.elapsed());
            if role == "commit" {
                // It lasts until the director closes its input.
                let _ = std::io::stdin().read_line(&mut String::new());
            }
        }
    };
    let work = Work { repo: &Repo::open(root)?, keeps_history: true, on_step: &on_step };
    let mut locks = Unlocked::new();
    match role {
        "gc" => trees::gc(locks.token(), &work)?,
        _ => local::commit(locks.token(), &work, "main")?,
    }
    Ok(())
}
