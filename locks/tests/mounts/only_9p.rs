//! The two sides of 9p are two machines, and `flock` does not pass between them.

use std::fs;

use crate::share::{FUTILE, Share};
use crate::support::assert_mentions;
use crate::worker::LOCK;

#[test]
fn a_claim_from_the_other_side_is_only_waited_for_and_the_message_names_the_file() {
    let share = Share::new();
    let (guest, host) = (&share.ways[0], &share.ways[2]);
    let file = LOCK.claim(share.root().file_name().unwrap().as_ref());
    for (holders_way, waiters_way) in [(guest, host), (host, guest)] {
        holders_way.holder().kill();
        let (claim, waiter) = (share.claim(), waiters_way.worker());
        assert_mentions(waiter.take(FUTILE).unwrap_err(), &["is busy", file.to_str().unwrap()]);
        assert_mentions(waiter.status(), &["is unknown"]);
        assert_eq!(share.claim(), claim);

        fs::remove_file(LOCK.claim(share.root())).unwrap();
        waiter.take(FUTILE).unwrap();
        waiter.release();
        share.assert_tidy();
    }
}
