//! Shows, clears and holds the locks of an mkit repository.

// Where no process can be started, what only `run` uses is never reached.
#![cfg_attr(not(any(unix, windows)), allow(dead_code))]

mod clear;
mod failure;
#[cfg(any(unix, windows))]
mod job;
mod output;
mod place;
#[cfg(any(unix, windows))]
mod run;
mod status;

use std::path::PathBuf;
use std::process::ExitCode;

use clap::{Parser, Subcommand};
use mkit_locks::LockOrder;
use mkit_locks::level::Mkit;

use failure::Failure;
use output::print;

/// Shows, clears and holds the locks of an mkit repository
#[derive(Debug, Parser)]
#[command(name = "mkit-locks", version)]
struct Cli {
    /// Find the repository, or a relative --folder, from this folder
    #[arg(short = 'C', value_name = "FOLDER", default_value = ".", global = true)]
    start: PathBuf,
    #[command(subcommand)]
    command: Command,
}

#[derive(Debug, Subcommand)]
enum Command {
    /// List every lock with its holders and waiters, without taking or writing anything
    Status(status::Args),
    /// Remove the files of holders and waiters that are provably gone
    Clear(clear::Args),
    /// Hold locks, in order, while a command runs
    #[cfg(any(unix, windows))]
    Run(run::Args),
    /// Print the lock order
    Order {
        /// Print it as a Mermaid flowchart
        #[arg(long)]
        mermaid: bool,
    },
}

fn main() -> ExitCode {
    #[cfg(unix)]
    if job::bystander::is_this_process() {
        return job::bystander::stand_by().map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS);
    }
    let cli = match Cli::try_parse() {
        Ok(cli) => cli,
        Err(error) => {
            let _ = error.print();
            return ExitCode::from(if error.use_stderr() { failure::USAGE } else { 0 });
        }
    };
    let outcome = match &cli.command {
        Command::Status(args) => args.show(&cli.start),
        Command::Clear(args) => args.clear(&cli.start),
        #[cfg(any(unix, windows))]
        Command::Run(args) => args.run(&cli.start),
        Command::Order { mermaid: true } => print(&Mkit::ORDER.to_mermaid()),
        Command::Order { mermaid: false } => print(&order()),
    };
    ExitCode::from(outcome.map_or_else(Failure::report, |()| 0))
}

fn order() -> String {
    let chains = Mkit::ORDER.to_string().replace("; ", "\n");
    let files =
        Mkit::ORDER.levels().iter().map(|level| format!("{:<14} {}", level.name, level.file));
    format!("{chains}\n\n{}\n", files.collect::<Vec<_>>().join("\n"))
}
