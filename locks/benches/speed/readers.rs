//! Shared holds, beside `File::lock_shared`.

use std::fs::File;
use std::path::Path;

use mkit_locks::{Folder, LockOrder, Unlocked};

use crate::measure::{compare, scratch};

#[derive(Debug, LockOrder)]
enum Cache {
    #[level(file = "index.lock", shared)]
    Index,
}

pub(crate) fn run(dir: &Path) {
    let roots = [(); 3].map(|()| scratch(dir));
    let [free, read_by_us, read_by_another] = roots.each_ref().map(|it| Folder::open(it).unwrap());
    let write = || drop(Unlocked::new().lock(Index::at(&free)).unwrap());
    let read = |folder| drop(Unlocked::new().lock(Index::at(folder).shared()).unwrap());
    let other = Unlocked::new().into_lock(Index::at(&read_by_another).shared()).unwrap();
    let _other = other.detach();
    compare(&[
        ("An exclusive hold", &write),
        ("A first shared hold", &|| read(&free)),
        ("A shared hold beside another holder's", &|| read(&read_by_another)),
    ]);
    println!();

    let path = free.path().join("index.lock");
    let file = File::open(&path).unwrap();
    let _ours = Unlocked::new().into_lock(Index::at(&read_by_us).shared()).unwrap();
    compare(&[
        ("`lock_shared` and `unlock`, on an open file", &|| {
            file.lock_shared().and_then(|()| file.unlock()).unwrap();
        }),
        ("The same, with opening and closing", &|| {
            File::open(&path).and_then(|file| file.lock_shared()).unwrap();
        }),
        ("A further shared hold by the same holder", &|| read(&read_by_us)),
    ]);
}
