use proptest::prelude::*;

use super::{Printable, clip};
use crate::testing::{matching, seeded};

/// Any characters, with those that escaping treats specially made common.
const AWKWARD: &str = "(?s)([\\\\'\"\n\u{1b}\u{301}\u{202e}é]|.){0,24}";

fn printable(text: &str) -> String {
    Printable(text).to_string()
}

#[test]
fn ordinary_text_is_shown_as_it_is() {
    for text in ["refs/heads/main", "l'été \"à\" C:\\日本", "cafe\u{301}"] {
        assert_eq!(printable(text), text);
    }
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn nothing_that_steers_a_terminal_is_shown(text in matching(AWKWARD)) {
        let steers = |c: char| {
            c.is_control() || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
        };
        prop_assert!(!printable(&text).contains(steers));
    }

    #[test]
    fn escaping_twice_changes_nothing(text in matching(AWKWARD)) {
        prop_assert_eq!(printable(&printable(&text)), printable(&text));
    }

    #[test]
    fn clipping_keeps_every_whole_character_that_fits(text in matching(AWKWARD), bytes in 0..80_usize) {
        let kept = clip(&text, bytes);
        prop_assert!(kept.len() <= bytes && text.starts_with(kept));
        let next = text[kept.len()..].chars().next();
        prop_assert!(next.is_none_or(|next| kept.len() + next.len_utf8() > bytes));
    }
}
