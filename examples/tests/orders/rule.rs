//! Checking that a program is refused for the reason named, and that its mended twin is not.

use std::fmt::Write;

use mkit_locks_ui_tests::compiler::Crate;

/// Two bodies for a function that has a root `locks` and a folder `dir`. Each is one line.
pub(crate) struct Rule {
    pub(crate) broken: &'static str,
    /// Part of the first line of the one error that `broken` must give.
    pub(crate) error: &'static str,
    pub(crate) mended: &'static str,
}

/// `declaration` is the source of an order, and of any functions that the rules call.
pub(crate) fn assert_enforced(declaration: &str, rules: &[Rule]) {
    let program = |body: fn(&Rule) -> &str| {
        let mut source = declaration.to_owned();
        for (number, rule) in rules.iter().enumerate() {
            let parameters = "mut locks: mkit_locks::Unlocked, dir: &mkit_locks::Folder";
            let result = "Result<(), mkit_locks::Error>";
            let body = body(rule);
            writeln!(source, "pub fn rule_{number}({parameters}) -> {result} {{ {body}; Ok(()) }}")
                .unwrap();
        }
        Crate::new(&source)
    };
    let faults = program(|rule| rule.mended).errors();
    assert!(faults.is_empty(), "{faults:#?}");

    let errors = program(|rule| rule.broken).errors();
    for (line, rule) in (declaration.lines().count() + 1..).zip(rules) {
        let found: Vec<_> =
            errors.iter().filter(|it| it.line == line).map(|it| &it.headline).collect();
        let is_as_named = matches!(found[..], [headline] if headline.contains(rule.error));
        assert!(
            is_as_named,
            "`{}` should fail with `{}`, and gave {found:?}",
            rule.broken, rule.error
        );
    }
    assert_eq!(errors.len(), rules.len(), "{errors:#?}");
}
