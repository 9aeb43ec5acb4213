//! A snapshot repeats the inode numbers of its subvolume, and copies its claims.

use std::fs;
use std::process::Command;

use crate::share::{Way, mount_point};
use crate::support::{NOW, assert_mentions, succeed};

#[test]
fn a_snapshot_of_a_held_repository_is_not_held() {
    let [original, snapshot] = ["original", "snapshot"].map(|name| mount_point("first").join(name));
    succeed(Command::new("btrfs").args(["subvolume", "create"]).arg(&original));
    fs::create_dir(original.join(".mkit")).unwrap();
    let holder = Way::Guest(original.clone()).holder();
    holder.serve();
    succeed(Command::new("btrfs").args(["subvolume", "snapshot"]).args([&original, &snapshot]));

    let [in_original, in_snapshot] = [original, snapshot].map(|root| Way::Guest(root).worker());
    let status = in_snapshot.status();
    assert!(status.split_terminator("; ").all(|row| row.contains("is stale")), "{status}");
    assert!(!in_snapshot.sees_a_server());
    in_snapshot.take(NOW).unwrap();

    assert_mentions(in_original.status(), &["is live"]);
    assert!(in_original.sees_a_server());
    assert_mentions(in_original.take(NOW).unwrap_err(), &["is busy"]);
}
