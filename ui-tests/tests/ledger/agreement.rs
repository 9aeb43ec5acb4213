//! The derive and the ledger each have the rules for readers, and must give the same answers.

use std::fmt::Write;

use mkit_locks::{Error, Folder, LockOrder, Unlocked};
use mkit_locks_ui_tests::compiler::Crate;

/// Runs some work under a lock of the folder, from a new root.
type Under = fn(&Folder, &dyn Fn() -> Result<(), Error>) -> Result<(), Error>;

/// Declares the order and its steps, and keeps the text of each for the compiler.
macro_rules! order {
    ($declaration:item $($level:ident $(.$mode:ident())?),*) => {
        $declaration
        const DECLARATION: &str = stringify!($declaration);
        const STEPS: &[(&str, &str, Under)] = &[$((
            stringify!($level),
            stringify!($level::at(folder)$(.$mode())?),
            |folder, work| {
                let _held = Unlocked::new().into_lock($level::at(folder)$(.$mode())?)?;
                work()
            },
        )),*];
    };
}

order! {
    #[derive(LockOrder)]
    enum Store {
        #[level(file = "first.lock")]
        First,
        #[level(file = "whole.lock", shared, after(First))]
        Whole,
        #[level(file = "part.lock", after(Shared<Whole>))]
        Part,
        #[level(file = "side.lock", try_only)]
        Side,
        #[level(file = "data.lock", shared, try_only, after(Part, Side))]
        Data,
        #[level(file = "apart.lock", shared, try_only)]
        Apart,
    }
    First, Whole, Whole.shared(), Part, Side.try_once(),
    Data.try_once(), Data.shared(), Apart.try_once(), Apart.shared()
}

#[test]
fn a_second_root_may_nest_exactly_the_levels_and_modes_that_compile() {
    let root = tempfile::tempdir().unwrap();
    let folder = Folder::open(&root).unwrap();
    let mut source = format!("use mkit_locks::*; {}\n", DECLARATION.replace('\n', " "));
    let (mut refused, mut pairs) = (Vec::new(), 0);
    for (outer_level, outer_text, outer) in STEPS {
        for (_, inner_text, inner) in STEPS.iter().filter(|(level, ..)| level != outer_level) {
            let nest = format!("Unlocked::new().lock({outer_text})?.lock({inner_text}).map(drop)");
            let nest = nest.replace('\n', " ");
            writeln!(source, "fn pair_{pairs}(folder: &Folder) -> Result<(), Error> {{ {nest} }}")
                .unwrap();
            pairs += 1;
            match outer(&folder, &|| inner(&folder, &|| Ok(()))) {
                Ok(()) => {}
                Err(Error::OrderViolation(_)) => refused.push(pairs + 1),
                Err(other) => panic!("{nest}: {other}"),
            }
        }
    }
    let rejected: Vec<_> = Crate::new(&source).errors().iter().map(|error| error.line).collect();
    assert_eq!(rejected, refused, "{source}");
    assert!(!refused.is_empty() && refused.len() < pairs);
}
