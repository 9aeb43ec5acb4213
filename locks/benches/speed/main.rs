//! Measures this library beside `mkit_core::repo_lock` and gix-lock, in one run.
//!
//! `cargo bench -p mkit-locks --features cli --bench speed -- [SECTION].. [--dir FOLDER] [--chart FILE]`

#![expect(
    clippy::unwrap_used,
    clippy::cast_precision_loss,
    reason = "a benchmark may stop, and rounds"
)]

mod chart;
mod contended;
mod death;
mod handover;
mod measure;
mod peers;
mod readers;
mod scale;
mod tokens;
mod uncontended;
mod worker;

use std::path::PathBuf;

use clap::{Parser, ValueEnum};

#[derive(Debug, Parser)]
struct Options {
    /// The sections to run; all of them if none is given
    sections: Vec<Section>,
    /// Put the scratch repositories on this folder's file system
    #[arg(long, default_value = env!("CARGO_TARGET_TMPDIR"))]
    dir: PathBuf,
    /// Write the chart of the wait distribution to this SVG file
    #[arg(long)]
    chart: Option<PathBuf>,
    /// Cargo passes this
    #[arg(long, hide = true)]
    bench: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, ValueEnum)]
enum Section {
    Retake,
    Variants,
    Mixed,
    Idle,
    Death,
    Handover,
    Uncontended,
    Batch,
    Readers,
    Scale,
    Tokens,
}

fn main() {
    if worker::serve_if_asked() {
        return;
    }
    let Options { sections, dir, chart, .. } = Options::parse();
    let sections = if sections.is_empty() { Section::value_variants() } else { &sections };
    for section in sections {
        println!("\n## {section:?}\n");
        match section {
            Section::Retake => contended::retake(&dir, chart.as_deref()),
            Section::Variants => contended::variants(&dir),
            Section::Mixed => contended::mixed(&dir),
            Section::Idle => death::idle(&dir),
            Section::Death => death::run(&dir),
            Section::Uncontended => uncontended::run(&dir),
            Section::Handover => handover::run(&dir),
            Section::Readers => readers::run(&dir),
            Section::Batch => uncontended::batch(&dir),
            Section::Scale => scale::run(&dir),
            Section::Tokens => tokens::run(),
        }
    }
}
