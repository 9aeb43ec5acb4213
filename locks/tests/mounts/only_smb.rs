//! Linux's SMB client lets opens of one file share a handle, and a close unlocks the handle.

use crate::share::{FUTILE, Share};
use crate::support::NOW;
use crate::worker::LOCK;

#[test]
fn a_waiter_that_gives_up_does_not_let_released_mkit_in_from_another_client() {
    let share = Share::new();
    // The first holder creates the sentinel, and the second opens it.
    for _ in 0..2 {
        let holder = share.ways[0].holder();
        share.ways[0].worker().take(FUTILE).unwrap_err();
        assert!(LOCK.take_as_mkit(&share.mounts[1], NOW).is_err(), "two holders");
        holder.release();
        drop(LOCK.take_as_mkit(&share.mounts[1], NOW).unwrap());
    }
}
