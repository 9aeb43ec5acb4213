//! Compiling and running one program.

use std::path::Path;
use std::process::Command;
use std::{fmt, fs};

use serde_json::Value;

/// Unresolved names: a program with one of these is mistyped, and shows nothing about a library.
const TYPOS: [&str; 6] = ["E0405", "E0412", "E0425", "E0432", "E0433", "E0601"];

pub enum Outcome {
    /// The library has no way to write this.
    Absent,
    /// rustc's errors, as JSON.
    Rejected(Vec<Value>),
    /// Its stderr.
    Stopped(String),
    Ran,
}

impl Outcome {
    pub fn of(example: &str, case: &str) -> Self {
        let root = Path::new(env!("CARGO_MANIFEST_DIR"));
        let source = fs::read_to_string(root.join(format!("examples/{example}.rs"))).unwrap();
        if !source.contains(&format!("#[cfg({case})]")) {
            return Self::Absent;
        }
        let build = Command::new(env!("CARGO"))
            .args(["rustc", "--message-format=json", "--example", example, "--", "--cfg", case])
            .current_dir(root)
            .output()
            .unwrap();
        let lines = serde_json::Deserializer::from_slice(&build.stdout).into_iter::<Value>();
        let ours = lines.map(Result::unwrap).filter(|line| line["target"]["kind"][0] == "example");
        let mut errors = Vec::new();
        for line in ours {
            if let Some(program) = line["executable"].as_str() {
                return Self::run(Path::new(program));
            }
            let message = &line["message"];
            if message["level"] == "error" {
                assert!(
                    !TYPOS.contains(&text(&message["code"]["code"])),
                    "{}",
                    message["rendered"]
                );
                errors.push(message.clone());
            }
        }
        assert!(!errors.is_empty(), "{}", String::from_utf8_lossy(&build.stderr));
        Self::Rejected(errors)
    }

    fn run(program: &Path) -> Self {
        let mut command = Command::new(program);
        command.current_dir(program.parent().unwrap()).env_remove("RUST_BACKTRACE");
        let output = command.output().unwrap();
        if output.status.success() {
            Self::Ran
        } else {
            Self::Stopped(String::from_utf8_lossy(&output.stderr).into_owned())
        }
    }

    /// All that the user is shown.
    pub fn output(&self) -> String {
        match self {
            Self::Rejected(errors) => errors.iter().map(|error| text(&error["rendered"])).collect(),
            Self::Stopped(stderr) => stderr.clone(),
            Self::Absent | Self::Ran => String::new(),
        }
    }

    /// The first error's notes that the library wrote. rustc's own have a span or say "required".
    pub fn notes(&self) -> Vec<&str> {
        let Self::Rejected(errors) = self else { return Vec::new() };
        let children = errors[0]["children"].as_array().unwrap().iter();
        children
            .filter(|child| child["level"] == "note" && child["spans"][0].is_null())
            .map(|child| text(&child["message"]))
            .filter(|note| errors[0]["code"]["code"] == "E0277" && !note.starts_with("required"))
            .collect()
    }
}

impl fmt::Display for Outcome {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Absent => "n/a",
            Self::Rejected(_) => "compile error",
            Self::Stopped(_) => "run-time error",
            Self::Ran => "**accepted**",
        })
    }
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}
