//! Runs the compiler as `cargo check` does, without a cargo run for each program.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};
use std::sync::LazyLock;
use std::{env, fs};

use serde_json::Value;
use tempfile::TempDir;

/// An error or a warning.
#[derive(Debug)]
pub struct Diagnostic {
    /// Whether it stops the build.
    pub is_error: bool,
    /// The line that it points at, from 1.
    pub line: usize,
    /// Its first line.
    pub headline: String,
    /// All that the compiler prints for it.
    pub rendered: String,
}

/// The checked or built library, and the folders of its dependencies.
struct Library {
    metadata: PathBuf,
    folders: BTreeSet<PathBuf>,
}

static LIBRARY: LazyLock<Library> = LazyLock::new(|| library("check"));
static BUILT_LIBRARY: LazyLock<Library> = LazyLock::new(|| library("build"));

fn library(cargo_command: &str) -> Library {
    let output = tool("cargo")
        .args([cargo_command, "--offline", "--package=mkit-locks", "--message-format=json"])
        .output()
        .expect("cargo runs");
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    let mut library = Library { metadata: PathBuf::new(), folders: BTreeSet::new() };
    for artifact in json_lines(&output.stdout) {
        let Some(file) = artifact["filenames"][0].as_str().map(Path::new) else { continue };
        library.folders.extend(file.parent().map(Path::to_owned));
        if artifact["target"]["name"] == "mkit_locks" {
            library.metadata = file.into();
        }
    }
    library
}

/// A library crate whose one dependency is `mkit-locks`, or a crate built on it.
#[derive(Debug)]
pub struct Crate {
    folder: TempDir,
    dependency: (&'static str, PathBuf),
}

#[expect(clippy::missing_panics_doc, reason = "each fails the test if its tool cannot run")]
impl Crate {
    /// A crate with this `lib.rs`.
    #[must_use]
    pub fn new(source: &str) -> Self {
        let folder = tempfile::tempdir().expect("a temporary folder");
        fs::write(folder.path().join("case.rs"), source).expect("a source file");
        Self { folder, dependency: ("mkit_locks", LIBRARY.metadata.clone()) }
    }

    /// Knows its dependency by another name.
    #[must_use]
    pub fn renaming_dependency(mut self, name: &'static str) -> Self {
        self.dependency.0 = name;
        self
    }

    /// Depends on `other`, which has been checked, and not on `mkit-locks`.
    #[must_use]
    pub fn depending_on(mut self, name: &'static str, other: &Self) -> Self {
        self.dependency = (name, other.folder.path().join(format!("lib{}.rmeta", other.name())));
        self
    }

    /// Every error and warning, with no code generated.
    #[must_use]
    pub fn check(&self) -> Vec<Diagnostic> {
        let output = self
            .command("rustc")
            .args(["--emit=metadata", "--error-format=json"])
            .output()
            .expect("rustc runs");
        let found: Vec<_> = json_lines(&output.stderr).filter_map(|json| parse(&json)).collect();
        let stderr = String::from_utf8_lossy(&output.stderr);
        assert!(output.status.success() || !found.is_empty(), "{stderr}");
        found
    }

    /// The errors alone.
    #[must_use]
    pub fn errors(&self) -> Vec<Diagnostic> {
        self.check().into_iter().filter(|found| found.is_error).collect()
    }

    /// Fails the test on any error or warning.
    #[track_caller]
    pub fn assert_clean(&self) {
        let found: String = self.check().into_iter().map(|found| found.rendered).collect();
        assert!(found.is_empty(), "{found}");
    }

    /// Builds it as a program, and runs that in a folder of its own.
    #[must_use]
    pub fn run(mut self) -> Output {
        self.dependency.1.clone_from(&BUILT_LIBRARY.metadata);
        let built = self.command_for("rustc", "bin", &BUILT_LIBRARY).arg("-Awarnings").output();
        let built = built.expect("rustc runs");
        assert!(built.status.success(), "{}", String::from_utf8_lossy(&built.stderr));
        let program = self.folder.path().join(self.name());
        Command::new(program).current_dir(&self.folder).output().expect("the program runs")
    }

    /// One page of its documentation, such as `fn.commit.html`.
    #[must_use]
    pub fn doc_page(&self, page: &str) -> String {
        assert!(self.command("rustdoc").arg("-Dwarnings").status().is_ok_and(|end| end.success()));
        fs::read_to_string(self.folder.path().join(self.name()).join(page)).expect("the page")
    }

    /// Differs from that of the crate it depends on.
    fn name(&self) -> &'static str {
        if self.dependency.1 == LIBRARY.metadata { "case" } else { "dependent" }
    }

    fn command(&self, name: &str) -> Command {
        self.command_for(name, "lib", &LIBRARY)
    }

    fn command_for(&self, name: &str, crate_type: &str, library: &Library) -> Command {
        let mut command = tool(name);
        command.args(["--edition=2024", "--crate-type", crate_type, "--crate-name", self.name()]);
        command.arg(self.folder.path().join("case.rs")).arg("--out-dir").arg(self.folder.path());
        command.arg("--extern").arg(format!(
            "{}={}",
            self.dependency.0,
            self.dependency.1.display()
        ));
        for folder in &library.folders {
            command.arg("-L").arg(format!("dependency={}", folder.display()));
        }
        command
    }
}

/// Whether the compiler's version starts with `version`.
#[must_use]
pub fn rustc_is(version: &str) -> bool {
    let start = format!("rustc {version}");
    tool("rustc").arg("-V").output().is_ok_and(|output| output.stdout.starts_with(start.as_bytes()))
}

/// The tool that cargo itself would run.
fn tool(name: &str) -> Command {
    Command::new(env::var_os(name.to_uppercase()).unwrap_or_else(|| OsString::from(name)))
}

fn json_lines(output: &[u8]) -> impl Iterator<Item = Value> {
    output.split(|&byte| byte == b'\n').filter_map(|line| serde_json::from_slice(line).ok())
}

/// Leaves out the closing counts, which point nowhere.
fn parse(json: &Value) -> Option<Diagnostic> {
    let span = json["spans"].as_array()?.iter().find(|span| span["is_primary"] == true)?;
    Some(Diagnostic {
        is_error: json["level"] == "error",
        line: span["line_start"].as_u64()?.try_into().ok()?,
        headline: json["message"].as_str()?.to_owned(),
        rendered: json["rendered"].as_str()?.to_owned(),
    })
}
