//! The ledgers that are in effect on this thread: its own, and those of the scopes and proofs that it is in.

use std::cell::RefCell;
use std::mem::ManuallyDrop;
use std::sync::Arc;

use super::entry::{Entry, next_number};
use super::holder::Ledger;

/// A ledger that is in effect.
#[derive(Clone)]
pub(super) struct Frame {
    pub(super) ledger: Arc<Ledger>,
    /// Only entries with a lower number count. That hides what a lender takes after lending.
    pub(super) before: u64,
}

impl Frame {
    /// A holder's own frame, in which new locks are recorded.
    pub(super) fn own(ledger: &Arc<Ledger>) -> Self {
        Self { ledger: Arc::clone(ledger), before: u64::MAX }
    }

    pub(super) fn is_own(&self) -> bool {
        self.before == u64::MAX
    }
}

struct Stack {
    /// This thread's number as a holder, or 0 until it needs one.
    holder: u64,
    thread: Option<Arc<Ledger>>,
    frames: Vec<Frame>,
}

thread_local! {
    // No destructor, so that it still works while other thread-locals, which may be guards, are dropped.
    // Each part is therefore freed as soon as it is empty.
    static STACK: ManuallyDrop<RefCell<Stack>> = const {
        ManuallyDrop::new(RefCell::new(Stack { holder: 0, thread: None, frames: Vec::new() }))
    };
}

fn read<T>(look: impl FnOnce(&Stack) -> T) -> T {
    STACK.with(|stack| look(&stack.borrow()))
}

fn change<T>(edit: impl FnOnce(&mut Stack) -> T) -> T {
    STACK.with(|stack| edit(&mut stack.borrow_mut()))
}

/// Runs `work` with more ledgers in effect.
pub(super) fn enter<R>(frames: impl IntoIterator<Item = Frame>, work: impl FnOnce() -> R) -> R {
    struct LeaveAt(usize);

    impl Drop for LeaveAt {
        fn drop(&mut self) {
            change(|stack| match self.0 {
                0 => stack.frames = Vec::new(),
                depth => stack.frames.truncate(depth),
            });
        }
    }

    let _leave = LeaveAt(read(|stack| stack.frames.len()));
    change(|stack| stack.frames.extend(frames));
    work()
}

/// The ledger of the innermost scope.
pub(super) fn scope_ledger() -> Option<Arc<Ledger>> {
    read(|stack| {
        let own = stack.frames.iter().rfind(|frame| frame.is_own())?;
        Some(Arc::clone(&own.ledger))
    })
}

/// This thread's ledger. [`record`] puts a new one in effect.
pub(super) fn thread_ledger() -> Arc<Ledger> {
    change(|stack| {
        if stack.holder == 0 {
            stack.holder = next_number();
        }
        stack.thread.clone().unwrap_or_else(|| Ledger::of(stack.holder, true))
    })
}

/// Adds `entry` to `ledger`, and gives the ledger that has it.
pub(super) fn record(ledger: Arc<Ledger>, entry: &Arc<Entry>) -> Arc<Ledger> {
    let ledger = if ledger.is_thread {
        // A callback that ran during the wait may have started or ended this thread's ledger.
        change(|stack| Arc::clone(stack.thread.get_or_insert(ledger)))
    } else {
        ledger
    };
    ledger.add(Arc::clone(entry));
    ledger
}

/// Undoes [`record`]. For a thread's ledger, types keep this on that thread.
pub(super) fn erase(ledger: &Ledger, entry: &Arc<Entry>) {
    if ledger.remove(entry) && ledger.is_thread {
        change(|stack| stack.thread = None);
    }
}

/// Every ledger in effect, outermost first.
pub(super) fn frames() -> Vec<Frame> {
    read(|stack| stack.thread.iter().map(Frame::own).chain(stack.frames.iter().cloned()).collect())
}

/// The first answer that `look` gives for an entry in effect, or in `also`.
pub(super) fn find<T>(
    also: Option<&Ledger>,
    mut look: impl FnMut(&Entry) -> Option<T>,
) -> Option<T> {
    find_in_frames(also, &mut look).or_else(|| read(|stack| stack.thread.as_ref()?.find(&mut look)))
}

/// As [`find`], but leaves out what this thread itself holds.
pub(super) fn find_in_frames<T>(
    also: Option<&Ledger>,
    look: &mut dyn FnMut(&Entry) -> Option<T>,
) -> Option<T> {
    read(|stack| {
        let is_apart = |ledger: &&Ledger| {
            !ledger.is_thread
                && !stack
                    .frames
                    .iter()
                    .any(|frame| frame.is_own() && std::ptr::eq(&raw const *frame.ledger, *ledger))
        };
        also.filter(is_apart).and_then(|ledger| ledger.find(look)).or_else(|| {
            stack.frames.iter().rev().find_map(|Frame { ledger, before }| {
                ledger.find(&mut |entry| if entry.number < *before { look(entry) } else { None })
            })
        })
    })
}
