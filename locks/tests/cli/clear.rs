//! `clear`, with and without force.

use std::fs;

use crate::invoke::{await_waiters, command, leave_foreign_claim, outcome};
use crate::support::{
    Kind, LONG, Locker, Scratch, assert_mentions, field, files_under, leftovers, queue_of, succeed,
};

#[test]
fn clear_removes_only_what_is_provably_stale() {
    let scratch = Scratch::new();
    let root = &scratch.root;
    assert_eq!(outcome(&mut command(root, "clear")), (0, "nothing to clear\n".into()));
    let _live = Locker::holding(root, Kind::Registry);
    Locker::holding(root, Kind::Worktree).kill();
    let foreign = leave_foreign_claim(root, Kind::Ref);

    let (status, text) = outcome(&mut command(root, "clear"));
    assert_mentions(text, &["cleared the Worktree lock", "kept the Ref lock", "--force"]);
    assert_eq!(status, 75);
    assert_eq!(leftovers(root), [foreign, Kind::Registry.claim(root)]);
}

#[test]
fn a_claim_that_cannot_be_judged_goes_only_when_named_and_forced() {
    let scratch = Scratch::new();
    let root = &scratch.root;
    let _live = Locker::holding(root, Kind::Registry);
    let foreign = leave_foreign_claim(root, Kind::Ref);
    for (words, status) in [
        ("clear --force", 64),
        ("clear refs/heads/main", 75),
        ("clear --force refs/heads/main refs/heads/typo", 64),
        ("clear --force worktrees.lock", 75),
    ] {
        assert_eq!(outcome(&mut command(root, words)).0, status, "{words}");
        assert_eq!(leftovers(root).len(), 2, "{words}");
    }

    let history = leave_foreign_claim(root, Kind::History);
    assert_mentions(
        outcome(&mut command(root, "clear --force refs/heads/main")).1,
        &["several locks"],
    );
    succeed(command(root, "clear --force").arg(&history));
    assert!(foreign.exists() && !history.exists());
    succeed(&mut command(root, "clear --force refs/heads/main"));
    assert_eq!(leftovers(root), [Kind::Registry.claim(root)]);
}

#[test]
fn clear_goes_on_past_a_claim_that_it_cannot_read() {
    let scratch = Scratch::new();
    let root = &scratch.root;
    fs::create_dir(Kind::Registry.claim(root)).unwrap();
    Locker::holding(root, Kind::Ref).kill();
    let (status, text) = outcome(&mut command(root, "clear"));
    assert_mentions(text, &["a folder stands", "cleared the Ref lock"]);
    assert_eq!(status, 74);
}

#[test]
fn a_killed_waiters_ticket_goes_whether_the_lock_is_still_held_or_not() {
    for is_still_held in [true, false] {
        let scratch = Scratch::new();
        let root = &scratch.root;
        let mut holder = Locker::holding(root, Kind::Worktree);
        let mut waiter = Locker::start(root);
        waiter.ask(Kind::Worktree, LONG);
        await_waiters(root, 1);
        waiter.kill();
        if !is_still_held {
            holder.kill();
        }
        let queue = queue_of(&Kind::Worktree.sentinel(root));
        assert_eq!(files_under(&queue).len(), 1);

        let said =
            if is_still_held { "what killed processes left" } else { "cleared the Worktree" };
        assert_mentions(succeed(&mut command(root, "clear")), &[said]);
        assert!(!queue.exists());
        assert_eq!(Kind::Worktree.claim(root).exists(), is_still_held);
    }
}

#[test]
fn a_live_waiter_keeps_its_place() {
    let scratch = Scratch::new();
    let root = &scratch.root;
    let _holder = Locker::holding(root, Kind::Worktree);
    let waiter = Locker::start(root);
    waiter.ask(Kind::Worktree, LONG);
    await_waiters(root, 1);
    let before = files_under(root);
    assert_eq!(succeed(&mut command(root, "clear")), "nothing to clear\n");
    assert_eq!(files_under(root), before);
}

#[test]
fn a_killed_breakers_file_goes() {
    let scratch = Scratch::new();
    let root = &scratch.root;
    // A break file is a claim under another name. Each of these outlived the claim that it broke.
    Locker::holding(root, Kind::Worktree).kill();
    let claim = Kind::Worktree.claim(root);
    let extras = Kind::Worktree.sentinel(root).with_added_extension("claims");
    fs::create_dir(&extras).unwrap();
    fs::rename(&claim, extras.join(format!("{}.break", field(&claim, "nonce")))).unwrap();
    let of_version_1 = format!("worktrees.lock.holder.break-{:032x}", 7);
    fs::write(scratch.common_dir().join(of_version_1), "").unwrap();

    let text = succeed(&mut command(root, "clear"));
    assert_mentions(text, &["cleared the Registry lock", "cleared the Worktree lock"]);
    assert!(leftovers(root).is_empty() && !extras.exists());
}
