//! Printing, so that a name cannot act on the terminal.

use std::fmt::Write as _;
use std::io::Write;

use crate::failure::{self, Failure};

pub(crate) fn print(text: &str) -> Result<(), Failure> {
    match std::io::stdout().write_all(text.as_bytes()) {
        // A reader such as `head` has seen all that it wants.
        Err(cause) if cause.kind() != std::io::ErrorKind::BrokenPipe => {
            Err(Failure::new(failure::IO, format!("cannot write the output: {cause}")))
        }
        _ => Ok(()),
    }
}

/// Escapes what does not print. Quotes and backslashes stay, so that a name can be typed back.
pub(crate) fn printable(text: &str) -> String {
    let escape =
        |piece: &str| piece.escape_debug().to_string().replace("\\'", "'").replace("\\\"", "\"");
    text.split('\\').map(escape).collect::<Vec<_>>().join("\\")
}

/// `serde_json` escapes only the ASCII control characters, and there are others.
pub(crate) fn ascii_json(value: &serde_json::Value) -> String {
    value.to_string().encode_utf16().fold(String::new(), |mut text, unit| {
        match u8::try_from(unit) {
            Ok(byte @ b' '..=b'~') => text.push(byte.into()),
            _ => write!(text, "\\u{unit:04x}").unwrap_or_default(),
        }
        text
    })
}
