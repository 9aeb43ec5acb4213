//! NFS 4 grants an exclusive `flock` only on a file that is open for writing.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;

use crate::share::Share;
use crate::support::linux::become_user;
use crate::support::{Launch, NOW, assert_mentions};
use crate::worker::{LOCK, Worker};

#[test]
fn another_users_unwritable_sentinel_gives_an_error_that_names_the_cause() {
    let share = Share::new();
    let set_mode = |path, mode| fs::set_permissions(path, Permissions::from_mode(mode)).unwrap();
    set_mode(share.root().into(), 0o755);
    set_mode(share.root().join(".mkit"), 0o777);
    fs::write(LOCK.sentinel(share.root()), "").unwrap();
    set_mode(LOCK.sentinel(share.root()), 0o644);

    let launch = Launch::at(&share.mounts[0]).prepared_by(|_| become_user(65534, &[], 0o022));
    let message = Worker::start(&launch).take(NOW).unwrap_err();
    let sentinel = LOCK.sentinel(&share.mounts[0]);
    assert_mentions(&message, &[sentinel.to_str().unwrap(), "writ"]);
    assert!(!message.contains("Bad file descriptor"), "{message}");
    share.assert_tidy();
}
