//! Shared holds, and the mode as part of what is held.

use std::time::Duration;
use std::{fs, thread};

use futures::executor::block_on;
use mkit_locks::{
    Batch, Breach, Error, Folder, Guard, Lock, LockOrder, Shared, Token, Unlocked, lock_level,
};
use tempfile::TempDir;

use crate::{assert_not_held, assert_refused, at_line, held_elsewhere, is_free, take};

#[derive(LockOrder)]
enum Store {
    #[level(file = "whole.lock", shared)]
    Whole,
    #[level(file = "refs-<stripe>.lock", stripes = 256, after(Shared<Whole>))]
    Stripe,
    #[level(file = "table-<name>.lock", shared, after(Stripe))]
    #[level(all(name = AllTables, under = Shared<Whole>))]
    Table,
    #[level(file = "format", existing, shared, try_only, after(Table))]
    Format,
}

fn store() -> (TempDir, Folder) {
    let root = tempfile::tempdir().expect("a temporary folder");
    fs::write(root.path().join("format"), "v1").expect("a data file");
    let folder = Folder::open(&root).expect("a folder");
    (root, folder)
}

fn format_is_free(folder: &Folder) -> bool {
    let attempt = || Unlocked::new().into_lock(Format::at(folder).try_once()).is_ok();
    thread::scope(|scope| scope.spawn(attempt).join().expect("no panic"))
}

#[test]
fn readers_admit_readers_and_exclude_writers() {
    let (_root, folder) = store();
    let read = || take!(Whole::at(&folder).shared()).0.unwrap().detach();
    let (first, second) = (read(), read());
    drop(first);
    assert!(Whole::at(&folder).has_readers() && !is_free(Whole::at(&folder)));
    drop(second);
    assert!(!Whole::at(&folder).has_readers());
    let _writer = held_elsewhere(Whole::at(&folder));
    let tried = Unlocked::new().into_lock(Whole::at(&folder).shared().try_once());
    assert!(matches!(tried, Err(Error::Busy(_))));
}

#[test]
fn readers_come_in_batches_and_tuples_and_to_tasks() {
    let (_root, folder) = store();
    let request = || {
        let tables: Lock<Batch<Table>> =
            ["b", "a"].iter().map(|it| Table::at(&folder, it)).collect();
        (Whole::at(&folder).shared(), tables.shared())
    };
    let blocking = Unlocked::new().into_lock(request()).unwrap().detach();
    let polled = block_on(Unlocked::new().into_lock_async(request())).unwrap().detach();
    for held in [blocking, polled] {
        let names: Vec<_> = held.locks().map(|lock| lock.name.as_str()).collect();
        assert_eq!(names, ["whole.lock", "a", "b"]);
        assert!(!is_free(Table::at(&folder, "a")));
    }
    assert!(is_free(Table::at(&folder, "a")));
}

#[test]
fn a_reader_never_passes_for_a_writer_but_a_writer_passes_for_a_reader() {
    let (_root, folder) = store();
    let (writer, reader) = (Whole::at(&folder), Whole::at(&folder).shared());
    let mut reading = Unlocked::new().into_lock([reader.clone()]).unwrap();
    assert!(reading.covers(&reader) && !reading.covers(&writer));
    Unlocked::new().require(&reader).unwrap();
    assert_not_held(Unlocked::new().require(&writer), "whole.lock");
    assert_not_held(reading.token_for::<_, (), Whole>(&writer), "whole.lock");
    reading.token_for::<_, (), Shared<Whole>>(&reader).unwrap();
    drop(reading);
    let writing = Unlocked::new().into_lock(writer).unwrap();
    assert!(writing.covers(&reader));
    writing.proof::<Shared<Whole>>().require(&reader).unwrap();
}

#[test]
fn a_holder_reads_again_at_any_point_and_never_behind_a_writer() {
    let (_root, folder) = store();
    let first = take!(Whole::at(&folder).shared()).0.unwrap();
    let stripe = take!(Stripe::at(&folder, "a")).0.unwrap();
    let (waits, is_waiting) = std::sync::mpsc::channel();
    let write = Whole::at(&folder).cancel_when(move || waits.send(()).is_err());
    let writer = thread::spawn(|| take!(write).0.map(drop));
    is_waiting.recv().unwrap();
    let again = take!(Whole::at(&folder).shared()).0.unwrap();
    let file =
        |held: &Guard<'_, _>| held.file(&Whole::at(&folder).shared()).map(std::ptr::from_ref);
    assert_eq!(file(&first).unwrap(), file(&again).unwrap(), "one hold serves both");
    drop((first, stripe));
    assert!(!is_free(Whole::at(&folder)), "the hold lasts as long as the last guard");
    drop(again);
    writer.join().unwrap().unwrap();
}

#[test]
fn a_batch_takes_only_the_members_that_are_not_yet_read() {
    let (_root, folder) = store();
    let read = |name| Table::at(&folder, name).shared();
    let first = take!(read("b")).0.unwrap();
    let batch = Unlocked::new().into_lock(["c", "b", "a"].map(read)).unwrap();
    drop(first);
    for name in ["a", "b", "c"] {
        assert!(batch.covers(&read(name)) && !is_free(Table::at(&folder, name)));
    }
}

#[test]
fn a_second_root_changes_no_mode() {
    let (_root, folder) = store();
    let (reading, line) = take!(Whole::at(&folder).shared());
    assert_refused(take!(Whole::at(&folder)), Breach::Upgrade, ("whole", line), "whole");
    drop(reading);
    let (_writing, line) = take!(Whole::at(&folder));
    assert_refused(
        take!(Whole::at(&folder).shared()),
        Breach::AlreadyHeld,
        ("whole", line),
        "whole",
    );
    assert_refused(take!(Stripe::at(&folder, "a")), Breach::UnderWriter, ("whole", line), "Stripe");
}

#[test]
fn names_of_one_stripe_are_one_lock_and_stripes_are_taken_in_order() {
    let (root, folder) = store();
    let info = &Store::ORDER.levels()[1];
    // The digest of this name starts with `ec`.
    assert_eq!(info.file_for(crate::MAIN), "refs-ec.lock");
    let mut names = (0..).map(|number| format!("refs/heads/{number}"));
    let twin = names.find(|name| info.file_for(name) == "refs-ec.lock").unwrap();
    let lower = names.find(|name| info.file_for(name).starts_with("refs-0")).unwrap();
    let stripes = [crate::MAIN, &twin, &lower].map(|name| Stripe::at(&folder, name));
    let held = Unlocked::new().into_lock(stripes).unwrap();
    assert_eq!(held.locks().map(|lock| &lock.name).collect::<Vec<_>>(), [&lower, crate::MAIN]);
    std::io::Write::write_all(&mut held.file(&Stripe::at(&folder, &twin)).unwrap(), b"7").unwrap();
    drop(held);
    drop(take!(Stripe::at(&folder, &twin)));
    assert_eq!(fs::read(root.path().join("refs-ec.lock")).unwrap(), b"7");
}

#[test]
fn an_existing_file_is_read_but_never_created() {
    let (root, folder) = store();
    let format = Format::at(&folder).shared();
    let held = take!(format.clone()).0.unwrap();
    assert_eq!(std::io::read_to_string(held.file(&format).unwrap()).unwrap(), "v1");
    drop(held);
    fs::remove_file(root.path().join("format")).unwrap();
    assert!(matches!(take!(format).0, Err(Error::Io { .. })));
    assert_eq!(fs::read_dir(&root).unwrap().count(), 0);
}

#[test]
fn readers_of_a_try_only_level_come_anywhere() {
    #[lock_level(entry(locks), acquires(Shared<Format>))]
    fn write_object(folder: &Folder) -> Result<(), Error> {
        locks.lock(Format::at(folder).shared()).map(drop)
    }

    #[lock_level(acquires(Whole))]
    fn fetch(locks: Token, folder: &Folder) -> Result<(), Error> {
        let mut format = locks.lock(Format::at(folder).shared())?;
        let mut stripe = format.lock((Whole::at(folder).shared(), Stripe::at(folder, "a")))?;
        write_object(folder)?;
        let mut again = stripe.lock(Format::at(folder).shared())?;
        assert!(!format_is_free(folder));
        again.lock(Table::at(folder, "a")).map(drop)
    }

    let (_root, folder) = store();
    fetch(Unlocked::new().token(), &folder).unwrap();
    assert!(format_is_free(&folder));
}

#[test]
fn such_a_reader_may_wait_under_a_lock_and_for_one() {
    let (_root, folder) = store();
    let brief = Duration::from_millis(1);
    let _table = held_elsewhere(Table::at(&folder, "a"));
    let reading = take!(Format::at(&folder).shared()).0.unwrap();
    let waited = Unlocked::new().into_lock(Table::at(&folder, "a").timeout(brief));
    assert!(matches!(waited, Err(Error::Busy(_))), "{waited:?}");
    drop(reading);
    let _writer = Unlocked::new().into_lock(Format::at(&folder).try_once()).unwrap().detach();
    let _whole = take!(Whole::at(&folder)).0.unwrap();
    let waited = Unlocked::new().into_lock(Format::at(&folder).shared().timeout(brief));
    assert!(matches!(waited, Err(Error::Busy(_))), "{waited:?}");
}

#[test]
fn its_writer_waits_for_nothing() {
    let ((_one, folder), (_other, other)) = (store(), store());
    let _busy = Unlocked::new().into_lock(Format::at(&other).try_once()).unwrap().detach();
    let (_writing, line) = at_line!(Unlocked::new().into_lock(Format::at(&folder).try_once()));
    assert_refused(take!(Table::at(&folder, "a")), Breach::AfterLast, ("format", line), "Table");
    assert_refused(
        take!(Format::at(&other).shared()),
        Breach::AfterLast,
        ("format", line),
        "format",
    );
}

#[test]
fn any_order_can_list_a_level_under_its_parent() {
    #[lock_level(holds(AllTables))]
    fn compact(locks: Token, folder: &Folder) -> Result<(), Error> {
        locks.require(&Table::at(folder, "b"))
    }

    let ((_one, folder), (_other, other)) = (store(), store());
    let listed = folder.clone();
    let tables = Table::all(Whole::at(&folder).shared(), move || {
        assert!(!is_free(Whole::at(&listed)));
        Ok(["b", "a"].into_iter().map(|name| Table::at(&listed, name)).collect())
    });
    let mut locks = Unlocked::new();
    assert_not_held(locks.lock((Whole::at(&other).shared(), tables.clone())), "whole.lock");
    compact(locks.lock((Whole::at(&folder).shared(), tables)).unwrap().token(), &folder).unwrap();
}

#[test]
fn the_order_shows_what_readers_may_do() {
    assert_eq!(
        Store::ORDER.to_string(),
        "Shared<Whole> < Stripe < Table < Format; Shared<Format> anywhere"
    );
    assert!(Store::ORDER.to_mermaid().contains("Whole -->|shared| Stripe"));
}
