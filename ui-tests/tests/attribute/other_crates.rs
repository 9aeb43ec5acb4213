//! What the macros' output looks like from a crate of its own.

use mkit_locks_ui_tests::compiler::Crate;

/// Uses both macros through `library`, under strict lints that no `allow` can lift.
fn user_of(library: &str) -> String {
    format!(
        r#"//! A user.
        #![forbid(unsafe_code, missing_docs, missing_debug_implementations, unreachable_pub, unused)]
        #![forbid(nonstandard_style, rust_2018_idioms, unused_qualifications)]
        use {library}::{{Folder, LockOrder, Token, lock_level}};

        /// An order.
        #[derive(Debug, LockOrder)]
        #[lock_order(crate = {library})]
        pub enum Store {{
            /// A level.
            #[level(file = "index.lock")]
            Index,
            /// A later one.
            #[level(file = "<digest>.lock", after(Index))]
            Shard,
        }}

        /// Rewrites.
        #[lock_level(holds(Index), acquires(Shard))]
        pub fn rewrite(locks: Token, folder: &Folder) -> bool {{
            locks.lock(Shard::at(folder, "a")).is_ok()
        }}

        /// Compacts.
        #[lock_level(entry(locks), acquires(Index))]
        pub fn compact(folder: &Folder) -> bool {{
            locks.lock(Index::at(folder)).is_ok_and(|mut index| rewrite(index.token(), folder))
        }}"#
    )
}

#[test]
fn a_renamed_dependency_works() {
    Crate::new(&user_of("::renamed")).renaming_dependency("renamed").assert_clean();
}

#[test]
fn a_reexported_dependency_works() {
    let facade = Crate::new("pub use mkit_locks as locks;");
    facade.assert_clean();
    Crate::new(&user_of("::facade::locks")).depending_on("facade", &facade).assert_clean();
}

#[test]
fn the_docs_gain_a_locks_section() {
    let user = Crate::new(&user_of("::mkit_locks"));
    let page = user.doc_page("fn.rewrite.html");
    for part in ["Rewrites.", "Locks</h2>", "must hold <code>Index</code>", "May take <code>Shard"]
    {
        assert!(page.contains(part), "no {part:?} in {page}");
    }
    assert!(user.doc_page("fn.compact.html").contains("checked at run time"));
}

#[test]
fn the_locks_section_does_not_hide_missing_docs() {
    let source = user_of("::mkit_locks").replace("/// Compacts.", "");
    let errors = Crate::new(&source).errors();
    let headlines: Vec<_> = errors.iter().map(|error| &error.headline).collect();
    assert_eq!(headlines, ["missing documentation for a function"]);
}

#[test]
fn mkits_layer_compiles_as_a_crate_of_its_own() {
    let layer = concat!(env!("CARGO_MANIFEST_DIR"), "/../locks/src/mkit/mod.rs");
    let source = format!("pub use mkit_locks::*; #[path = {layer:?}] mod mkit;");
    let errors: String = Crate::new(&source).errors().into_iter().map(|it| it.rendered).collect();
    assert!(errors.is_empty(), "{errors}");
}
