//! Waits and releases in unusual company: crowds of tasks, odd signal settings, abrupt ends.

use std::fs::{self, File};
use std::future::poll_fn;
use std::os::unix::fs::symlink;
use std::pin::pin;
use std::sync::Arc;
use std::task::{Context, Wake, Waker};
use std::time::{Duration, SystemTime};

use mkit_locks::Mode::{Exclusive, Shared};
use mkit_locks::{Batch, Folder, Lock, LockOrder, Repo, Scope, Unlocked};

use crate::support::linux::{open_descriptors, running_threads};
use crate::support::*;

#[test]
fn tasks_that_outnumber_the_helpers_do_not_spin() {
    isolated(|root| {
        let items: Vec<_> = (0..10).map(|number| Item::new(root, number)).collect();
        let _holders: Vec<_> = items.iter().map(|it| Client::holding(it, Exclusive)).collect();
        let runtime = tokio::runtime::Builder::new_current_thread().build().unwrap();
        let count_polls = |item: &Item| {
            let lock = item.first().timeout(Duration::from_millis(900));
            runtime.spawn(Scope::new().run(async move {
                let (mut request, mut polls) = (pin!(Unlocked::new().into_lock_async(lock)), 0);
                let counted = poll_fn(|cx| {
                    polls += 1;
                    request.as_mut().poll(cx)
                });
                assert!(counted.await.is_err());
                polls
            }))
        };
        for task in items.iter().map(count_polls).collect::<Vec<_>>() {
            let polls = runtime.block_on(task).unwrap();
            assert!(polls < 150, "{polls} polls");
        }
    });
}

#[test]
fn helpers_that_cannot_be_called_back_do_not_pile_up() {
    for holder in [Locker::holding, Locker::holding_as_mkit] {
        let scratch = Scratch::new();
        let holder = holder(&scratch.root, Kind::Ref);
        let deaf = Launch::at(&scratch.root).under(&["sh", "-c", r#"trap '' URG; exec "$0""#]);
        let waiter = deaf.start(|root| {
            let (repo, before) = (Repo::open(root).unwrap(), open_descriptors());
            for _ in 0..30 {
                busy(Kind::Ref.take(&repo, BRIEF));
            }
            assert!(running_threads() < 6, "{} threads", running_threads());
            say("waiting");
            drop(Kind::Ref.take(&repo, LONG).unwrap());
            eventually("the helpers end", || running_threads() == 1);
            assert_eq!(open_descriptors(), before);
        });
        assert_eq!(waiter.next_line(), "waiting");
        holder.release();
        waiter.finish();
    }
}

#[test]
fn a_waker_that_panics_stops_no_other_task() {
    struct OfEndedExecutor;
    impl Wake for OfEndedExecutor {
        fn wake(self: Arc<Self>) {
            say("woken");
            panic!("the executor is gone");
        }
    }

    let scratch = Scratch::new();
    let _holder = Client::holding(&Item::new(&scratch.root, "a"), Exclusive);
    let waiter = Launch::at(&scratch.root).start(|root| {
        let request = |timeout| {
            let lock = Item::new(root, "a").first().timeout(timeout);
            Scope::new().run(async { Unlocked::new().into_lock_async(lock).await.is_ok() })
        };
        let (orphan, waker) = (pin!(request(LONG)), Waker::from(Arc::new(OfEndedExecutor)));
        assert!(orphan.poll(&mut Context::from_waker(&waker)).is_pending());
        hear();
        let runtime = tokio::runtime::Builder::new_current_thread().build().unwrap();
        say(runtime.block_on(request(10 * BRIEF)));
    });
    assert_eq!(waiter.next_line(), "woken");
    waiter.tell("go on");
    assert_eq!(waiter.next_line(), "false");
}

#[test]
fn a_damaged_ticket_with_the_highest_number_does_not_upset_the_order() {
    let scratch = Scratch::new();
    let item = Item::new(&scratch.root, "a");
    let _holder = Client::holding(&item, Exclusive);
    let damaged = queue_of(&item.sentinel).join(format!("{}-{}.writer", u64::MAX, "f".repeat(32)));
    fs::create_dir(queue_of(&item.sentinel)).unwrap();
    File::create(damaged).unwrap().set_modified(SystemTime::UNIX_EPOCH).unwrap();
    let arrive = |count| {
        let waiter = Client::asking(&item, Exclusive, LONG);
        item.await_waiters(count);
        waiter
    };
    let waiters: Vec<_> = (1..=6).map(arrive).collect();
    let [status] = item.folder().status().unwrap().try_into().unwrap();
    let served: Vec<_> = status.waiters.iter().map(|waiter| waiter.pid.unwrap()).collect();
    assert_eq!(served, waiters.iter().map(|it| it.process.pid()).collect::<Vec<_>>());
}

#[test]
fn a_batch_across_folders_shows_each_lock_by_its_own_name() {
    #[derive(LockOrder)]
    enum Order {
        #[level(file = "<name>.lock")]
        Page,
    }

    let scratches = [(); 2].map(|()| Scratch::empty());
    let [one, other] = scratches.each_ref().map(|it| Folder::open(&it.root).unwrap());
    let pages = [(&one, "a"), (&one, "b"), (&other, "c"), (&other, "d")];
    let batch: Lock<Batch<Page>> =
        pages.map(|(folder, name)| Page::at(folder, name)).into_iter().collect();
    let _held = Unlocked::new().into_lock(batch).unwrap();
    let shown = [one, other].into_iter().flat_map(|folder| folder.status().unwrap());
    let names: Vec<_> = shown.map(|it| it.lock.name.replace(".lock", "")).collect();
    assert_eq!(names, ["a", "b", "c", "d"]);
}

#[test]
fn a_lock_that_was_passed_on_leaves_no_claim_when_another_has_the_sentinel() {
    isolated(|root| {
        let item = Item::new(root, "a");
        let other = Client::holding(&item, Shared);
        let guard = Unlocked::new().into_lock(item.first().shared()).unwrap();
        guard.pass_to_children().unwrap();
        drop(guard);
        other.release();
        assert_only_sentinels_remain(root);
    });
}

#[test]
fn a_holder_in_a_folder_that_was_replaced_is_in_nobodys_way() {
    let (old, new) = (Scratch::new(), Scratch::new());
    let current = old.beside("current");
    symlink(&old.root, &current).unwrap();
    let item = Item::new(&current, "a");
    let _holder = Client::holding(&item, Exclusive);
    let opened_before = item.first();
    let waiter = Client::asking(&item, Exclusive, LONG);
    item.await_waiters(1);
    symlink(&new.root, old.beside("next")).unwrap();
    fs::rename(old.beside("next"), &current).unwrap();
    waiter.answer().unwrap();
    waiter.release();
    drop(Unlocked::new().into_lock(opened_before.timeout(NOW)).unwrap());
    assert!(tickets_of(&Item::new(&old.root, "a").sentinel).is_empty());
}

#[test]
fn what_clear_would_leave_makes_no_idle_lock_stale() {
    for stray in ["a.lock.queue", "a.lock.queue/.DS_Store", "a.lock.claims/.DS_Store"] {
        let scratch = Scratch::new();
        let stray = scratch.common_dir().join(stray);
        fs::create_dir_all(stray.parent().unwrap()).unwrap();
        for file in [File::create(&stray), File::open(stray.parent().unwrap())] {
            file.unwrap().set_modified(SystemTime::UNIX_EPOCH).unwrap();
        }
        assert!(Item::new(&scratch.root, "a").folder().status().unwrap().is_empty(), "{stray:?}");
    }
}

#[test]
fn a_hook_is_told_of_its_parent_among_other_readers() {
    let scratch = Scratch::new();
    let item = Item::new(&scratch.root, "a");
    let _first = Client::holding(&item, Shared);
    let _ours = item.take(Shared, NOW).unwrap();
    let message = Client::asking(&item, Exclusive, NOW).answer().unwrap_err();
    assert_mentions(message, &["parent process", &format!("pid {} ", std::process::id())]);
}

#[test]
fn a_process_is_not_told_to_stop_itself() {
    let scratch = Scratch::new();
    let item = Item::new(&scratch.root, "a");
    let _ours = item.take(Exclusive, NOW).unwrap();
    let other_thread = std::thread::spawn(move || busy(item.take(Exclusive, NOW)).1);
    assert_mentions(other_thread.join().unwrap(), &["another thread or task of this process"]);
}

#[test]
#[ignore = "needs root and bindfs"]
fn witnesses_that_no_claim_names_are_swept_soon_and_others_stay() {
    let TwoMounts { left, right, .. } = &TwoMounts::new();
    Launch::at(&left.path).run(|root| {
        let repo = Repo::open(root).unwrap();
        drop(Kind::Ref.take(&repo, NOW).unwrap());
        std::mem::forget(repo);
    });
    // Its second take reuses the witness of its first.
    let mut holder = Locker::holding(&left.path, Kind::Ref);
    holder.release();
    holder.take(Kind::Ref, NOW).unwrap();
    let mut waiter = Locker::start(&left.path);
    waiter.ask(Kind::Ref, LONG);
    await_waiters(&Kind::Ref.claim(&left.path).with_extension(""), 1);
    waiter.kill();
    holder.kill();

    let an_hour_ago = SystemTime::now() - Duration::from_hours(1);
    for witness in witnesses_of(&left.path).iter().flat_map(File::open) {
        witness.set_modified(an_hour_ago).unwrap();
    }
    eventually("only the holder's is left", || {
        drop(Item::new(&right.path, "other").take(Exclusive, NOW).unwrap());
        witnesses_of(&left.path).len() <= 1
    });
    Kind::Ref.take(&Repo::open(&right.path).unwrap(), NOW).unwrap();
}
