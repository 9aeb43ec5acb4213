//! Waiting without blocking, under the smallest of executors.

use std::pin::pin;
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, Sender};
use std::task::{Context, Poll, Wake, Waker};
use std::time::Duration;

use mkit_locks::{Error, Folder, lock_level};

use crate::orders::{BRIEF, Index, LONG, busy};
use crate::scratch::{Scratch, eventually};

#[lock_level(entry(locks), acquires(Index))]
async fn visit(folder: Folder, timeout: Duration) -> Result<(), Error> {
    locks.lock_async(Index::at(&folder).timeout(timeout)).await.map(drop)
}

struct Bell(Sender<()>);

impl Wake for Bell {
    fn wake(self: Arc<Self>) {
        let _ = self.0.send(());
    }
}

fn waker() -> (Waker, Receiver<()>) {
    let (sender, woken) = mpsc::channel();
    (Arc::new(Bell(sender)).into(), woken)
}

/// Polls again only when woken.
fn block_on<T>(task: impl Future<Output = T>, mut when_pending: impl FnMut()) -> T {
    let (mut task, (waker, woken)) = (pin!(task), waker());
    loop {
        match task.as_mut().poll(&mut Context::from_waker(&waker)) {
            Poll::Ready(output) => return output,
            Poll::Pending => when_pending(),
        }
        woken.recv_timeout(LONG / 2).expect("the task should be woken");
    }
}

#[test]
fn a_task_leaves_its_thread_free_and_is_woken_by_a_release() {
    let scratch = Scratch::new();
    let mut holder = scratch.holder("index");
    block_on(visit(scratch.folder(), LONG), || holder.release()).unwrap();
    scratch.assert_only_sentinels_remain();
}

#[test]
fn a_task_is_woken_at_its_deadline() {
    let scratch = Scratch::new();
    let _holder = scratch.holder("index");
    assert!(busy(block_on(visit(scratch.folder(), BRIEF), || {})).waited >= BRIEF);
}

#[test]
fn a_dropped_task_gives_up_its_place() {
    let scratch = Scratch::new();
    let mut holder = scratch.holder("index");
    let mut task = Box::pin(visit(scratch.folder(), LONG));
    eventually("the task is in the queue", || {
        assert!(task.as_mut().poll(&mut Context::from_waker(Waker::noop())).is_pending());
        scratch.waiters() == 1
    });
    let next = scratch.waiter("index");
    drop(task);
    holder.release();
    assert_eq!(next.answer(), "taken");
}
