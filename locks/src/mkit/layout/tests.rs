use std::fs;
use std::path::{Path, PathBuf};

use proptest::collection::vec;
use proptest::prelude::*;
use tempfile::TempDir;

use super::{Layout, MAX_POINTER_BYTES, MKIT_DIR, POINTER_PREFIX, parse_pointer, path_from_bytes};
use crate::Error;
use crate::testing::seeded;

const LINE_END: &str = "|\n|\r\n";

fn pointer(path: &[u8], line_end: &str) -> Vec<u8> {
    [POINTER_PREFIX.as_bytes(), path, line_end.as_bytes()].concat()
}

/// A main tree with a folder for one linked tree's state, and that tree, still without a pointer.
struct Trees {
    _scratch: TempDir,
    common_dir: PathBuf,
    state_dir: PathBuf,
    linked: PathBuf,
}

impl Trees {
    fn new(main: &Path) -> std::io::Result<Self> {
        let scratch = tempfile::tempdir()?;
        let root = scratch.path().canonicalize()?;
        let common_dir = root.join(main).join(MKIT_DIR);
        let (state_dir, linked) = (common_dir.join("worktrees/id"), root.join("linked.tree"));
        fs::create_dir_all(&state_dir)?;
        fs::create_dir(&linked)?;
        Ok(Self { _scratch: scratch, common_dir, state_dir, linked })
    }

    /// The common dir and the state dir that this pointer leads to.
    fn follow(&self, pointer: &[u8]) -> Result<(PathBuf, PathBuf), Error> {
        fs::write(self.linked.join(MKIT_DIR), pointer).expect("a writable folder");
        let layout = Layout::of(&self.linked)?.expect("it has a .mkit");
        let real = |path: PathBuf| path.canonicalize().expect("an existing folder");
        Ok((real(layout.common_dir), real(layout.state_dir)))
    }
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn any_path_on_one_line_is_read_byte_for_byte(
        path in vec((1..=u8::MAX).prop_filter("one line", |it| !b"\r\n".contains(it)), 1..40),
        line_end in LINE_END,
    ) {
        let read = parse_pointer(&pointer(&path, &line_end), POINTER_PREFIX);
        prop_assert_eq!(read.map(|it| it.into_os_string().into_encoded_bytes()), Ok(path));
    }

    #[test]
    fn anything_else_is_refused_in_a_short_message_that_is_safe_to_print(
        noise in vec(any::<u8>(), 0..600),
        second_line in "[ -~]{1,9}",
    ) {
        let two_lines = pointer(&noise, &format!("\n{second_line}\n"));
        let with_nul = pointer(&noise, "\0\n");
        for bytes in [noise, two_lines, with_nul, pointer(b"", "\r\n")] {
            let reason = parse_pointer(&bytes, POINTER_PREFIX).expect_err("it is no pointer");
            let message = Error::NotARepository { path: MKIT_DIR.into(), reason }.to_string();
            prop_assert!(message.contains("`mkitdir: <path>`") && message.len() < 1500);
            prop_assert!(!message.contains(char::is_control));
        }
    }

    #[test]
    fn a_linked_tree_leads_where_mkit_says(
        main in "[a-zé日 ]{1,8}",
        is_absolute: bool,
        line_end in "|\n|\r\n|\r|\n\n| \n",
        way_back in proptest::option::of("(\\.\\./\\.\\.|\\.\\.|)(|\n|\r\n)"),
    ) {
        let trees = Trees::new(Path::new(&main))?;
        let relative = Path::new("..").join(&main).join(".mkit/worktrees/id");
        let path = if is_absolute { &trees.state_dir } else { &relative };
        if let Some(way_back) = way_back {
            fs::write(trees.state_dir.join("commondir"), way_back)?;
        }
        let ours = trees.follow(&pointer(path.as_os_str().as_encoded_bytes(), &line_end));
        let mkits = mkit_core::layout::discover(&trees.linked)
            .map(|it| (it.common_dir().to_owned(), it.worktree_state_dir().to_owned()));
        prop_assert_eq!(ours.ok(), mkits.ok());
    }
}

#[test]
fn a_path_with_spaces_accents_or_bytes_that_are_not_utf8_works() -> std::io::Result<()> {
    // The file systems of macOS refuse a name that is not UTF-8.
    let not_utf8 = cfg!(target_os = "linux").then_some(&b"caf\xe9"[..]);
    for main in [&b" two words "[..], "été".as_bytes()].into_iter().chain(not_utf8) {
        let trees = Trees::new(&path_from_bytes(main))?;
        let found = trees.follow(&pointer(trees.state_dir.as_os_str().as_encoded_bytes(), "\r\n"));
        assert_eq!(found.expect("a sound pointer"), (trees.common_dir, trees.state_dir));
    }
    Ok(())
}

#[test]
fn the_size_limit_is_mkits() {
    assert_eq!(MAX_POINTER_BYTES as u64, mkit_core::layout::MAX_POINTER_FILE_BYTES);
    let longest = vec![b'a'; MAX_POINTER_BYTES - POINTER_PREFIX.len()];
    assert!(parse_pointer(&pointer(&longest, ""), POINTER_PREFIX).is_ok());
    assert!(parse_pointer(&pointer(&longest, "\n"), POINTER_PREFIX).is_err());
}

#[test]
fn a_huge_pointer_is_refused_without_being_read() -> std::io::Result<()> {
    let trees = Trees::new(Path::new("main"))?;
    fs::File::create(trees.linked.join(MKIT_DIR))?.set_len(1 << 40)?;
    let error = Layout::of(&trees.linked).expect_err("it is too large");
    assert!(error.to_string().contains("at most 4096 bytes"), "{error}");
    Ok(())
}
