//! `--folder`, for the locks of any order.

use std::fs;
use std::path::Path;

use mkit_locks::{Folder, LockOrder, Unlocked};

use crate::invoke::{command, outcome, rows};
use crate::support::{Launch, Process, Scratch, assert_mentions, files_under, hear, say, succeed};

#[derive(LockOrder)]
enum Store {
    #[level(file = ".lock")]
    Catalog,
    #[level(file = "table-<digest>", after(Catalog))]
    Table,
}

fn holder(folder: &Path) -> Process {
    let process = Launch::at(folder).start(|path| {
        let folder = Folder::open(path).unwrap();
        let locks = (Catalog::at(&folder), Table::at(&folder, "orders"));
        let _held = Unlocked::new().into_lock(locks).unwrap();
        say("held");
        hear();
    });
    assert_eq!(process.next_line(), "held");
    process
}

#[test]
fn status_and_clear_work_on_a_folder_of_another_order() {
    let scratch = Scratch::empty();
    let root = &scratch.root;
    fs::write(root.join("data"), "rows").unwrap();
    let mut holder = holder(root);
    let (status, text) = outcome(&mut command(root, "status"));
    assert_mentions(text, &["not an mkit repository", "--folder"]);
    assert_eq!(status, 66);

    let json = rows(&succeed(command(Path::new("/"), "status --json --folder . -C").arg(root)));
    let shown =
        json.iter().map(|row| ["state", "level", "lock"].map(|key| row[key].as_str().unwrap()));
    assert_eq!(
        shown.collect::<Vec<_>>(),
        [["live", "Catalog", ".lock"], ["live", "Table", "orders"]]
    );
    assert_eq!(outcome(&mut command(root, "clear --folder . --force orders")).0, 75);

    holder.kill();
    assert_mentions(
        succeed(&mut command(root, "clear --folder .")),
        &["cleared the Table lock `orders`"],
    );
    assert_eq!(succeed(&mut command(root, "status --folder .")), "no locks are held\n");
    assert_eq!(files_under(root).len(), 3, "two sentinels and the data");
}

#[test]
fn locks_of_one_name_in_two_folders_are_shown_by_path() {
    let (one, other) = (Scratch::empty(), Scratch::empty());
    let _holders = [holder(&one.root), holder(&other.root)];
    let mut status = command(&one.root, "status --folder . --folder ../repo --folder");
    let table = succeed(status.arg(&other.root));
    assert_eq!(table.lines().count(), 5, "{table}");
    assert_mentions(
        table,
        &[one.root.join(".lock").to_str().unwrap(), other.root.join(".lock").to_str().unwrap()],
    );
}

#[test]
fn a_folder_that_is_not_there_is_named() {
    let (status, text) = outcome(&mut command(&Scratch::empty().root, "status --folder nowhere"));
    assert_mentions(text, &["nowhere"]);
    assert_eq!(status, 74);
}
