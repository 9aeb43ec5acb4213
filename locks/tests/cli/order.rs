//! `order`.

use std::fs;
use std::path::Path;

use crate::invoke::command;
use crate::support::{assert_mentions, succeed};

#[test]
fn order_needs_no_repository_and_the_readme_shows_its_chart() {
    let root = Path::new("/");
    assert_mentions(
        succeed(&mut command(root, "order")),
        &["Registry < Worktree < History < Ref\n", "git-<name>.lock"],
    );
    let chart = succeed(&mut command(root, "order --mermaid"));
    let readme =
        fs::read_to_string(Path::new(env!("CARGO_MANIFEST_DIR")).join(env!("CARGO_PKG_README")));
    assert_mentions(readme.unwrap(), &[&format!("```mermaid\n{chart}```")]);
}
