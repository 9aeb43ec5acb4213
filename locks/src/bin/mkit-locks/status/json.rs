//! A status for scripts.

use std::time::SystemTime;

use mkit_locks::{Holder, LockStatus, Mode};
use serde_json::{Value, json};

use crate::output::ascii_json;

/// One lock to a line.
pub(super) fn array(locks: &[LockStatus]) -> String {
    let rows: Vec<String> =
        locks.iter().map(|status| format!("\n  {}", ascii_json(&lock(status)))).collect();
    format!("[{}{}]\n", rows.join(","), if rows.is_empty() { "" } else { "\n" })
}

fn lock(status: &LockStatus) -> Value {
    json!({
        "state": status.liveness.to_string(),
        "level": status.lock.level,
        "lock": status.lock.name,
        "path": status.path.to_string_lossy(),
        "claim": status.claim.as_ref().map(|path| path.to_string_lossy()),
        "holder": status.holder.as_ref().map(process),
        "holders": status.holders.iter().map(process).collect::<Value>(),
        "waiters": status.waiters.iter().map(process).collect::<Value>(),
        "in_cycle": status.is_in_cycle,
    })
}

fn process(holder: &Holder) -> Value {
    let time = |since: SystemTime| humantime::format_rfc3339_millis(since).to_string();
    json!({
        "pid": holder.pid,
        "host": holder.host,
        "program": holder.program,
        "label": holder.label,
        "site": holder.site,
        "since": holder.since.map(time),
        "age_seconds": holder.age().map(|age| age.as_secs_f64()),
        "mode": if holder.mode == Mode::Shared { "shared" } else { "exclusive" },
        "stopped": holder.is_stopped,
        "ended": holder.has_ended,
        "waiting_for": holder.waiting_for.as_ref().map(|lock| {
            json!({ "level": lock.level, "lock": lock.name })
        }),
    })
}
