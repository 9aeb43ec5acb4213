//! The names of extras and tickets, which other processes write.

use proptest::prelude::*;
use proptest::sample::{Index, select};

use super::{EXTRAS_SUFFIX, Extra, MAX_FILE_NAME_BYTES, Role, TicketName, companion};
use crate::file::claim::record::Nonce;
use crate::sys::Mode;
use crate::testing::{matching, seeded};

const NONCE: &str = "00112233445566778899aabbccddeeff";

// Other releases read and write these names, so they must never be edited.
#[test]
fn names_are_read_and_written_to_the_letter() {
    let nonce = Nonce(0x0011_2233_4455_6677_8899_aabb_ccdd_eeff);
    for (role, end) in [
        (Role::Draft, "draft"),
        (Role::Break, "break"),
        (Role::InPlace, "in-place"),
        (Role::Reader, "reader"),
    ] {
        let (extra, name) = (Extra { role, nonce }, format!("{NONCE}.{end}"));
        assert_eq!((Extra::parse(&name), extra.to_string()), (Some(extra), name));
    }
    for (mode, is_holding, end) in [
        (Mode::Exclusive, false, "writer"),
        (Mode::Exclusive, true, "writer.holding"),
        (Mode::Shared, false, "reader"),
        (Mode::Shared, true, "reader.holding"),
    ] {
        let ticket = TicketName { number: 42, nonce, mode, is_holding };
        let name = format!("00000000000000000042-{NONCE}.{end}");
        assert_eq!((TicketName::parse(&name), ticket.to_string()), (Some(ticket), name));
    }
}

#[test]
fn other_names_are_not_ours() {
    for name in [
        String::new(),
        ".nfs000000000001".into(),
        format!("{NONCE}.reader~"),
        format!("{}.reader", NONCE.to_uppercase()),
        format!("+{}.reader", &NONCE[1..]),
        format!("42-{NONCE}.writer"),
        format!("+0000000000000000042-{NONCE}.writer"),
        format!("99999999999999999999-{NONCE}.writer"),
        format!("00000000000000000042-{NONCE}.holding"),
    ] {
        assert_eq!((Extra::parse(&name), TicketName::parse(&name)), (None, None), "{name}");
    }
}

#[test]
fn a_sentinel_too_long_to_extend_still_has_companions_of_its_own() {
    let longest = "a".repeat(MAX_FILE_NAME_BYTES - EXTRAS_SUFFIX.len());
    assert_eq!(companion(&longest, EXTRAS_SUFFIX), format!("{longest}{EXTRAS_SUFFIX}"));
    let [one, other] = ["b", "c"].map(|end| companion(&format!("{longest}{end}"), EXTRAS_SUFFIX));
    assert!(one != other && one.len() <= MAX_FILE_NAME_BYTES && one.ends_with(EXTRAS_SUFFIX));
}

fn tickets() -> impl Strategy<Value = TicketName> {
    let numbers = prop_oneof![0..200_u64, any::<u64>()];
    (numbers, any::<(u128, bool)>(), select(&[Mode::Exclusive, Mode::Shared])).prop_map(
        |(number, (nonce, is_holding), mode)| TicketName {
            number,
            nonce: Nonce(nonce),
            mode,
            is_holding,
        },
    )
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn tickets_read_back_and_their_names_sort_as_they_do(one in tickets(), other in tickets()) {
        prop_assert_eq!(TicketName::parse(&one.to_string()), Some(one));
        prop_assert_eq!(one.to_string().cmp(&other.to_string()), one.cmp(&other));
    }

    /// A file is opened and removed by the name that we write, so no other spelling may parse.
    #[test]
    fn a_name_has_one_spelling(
        ticket in tickets(),
        is_extra: bool,
        place: Index,
        removed in 0..2_usize,
        inserted in matching("[-+. 0aAé/]?"),
    ) {
        let extra = Extra { role: Role::InPlace, nonce: ticket.nonce };
        let mut name = if is_extra { extra.to_string() } else { ticket.to_string() };
        let start = place.index(name.len());
        name.replace_range(start..start + removed, &inserted);
        prop_assert!(Extra::parse(&name).is_none_or(|read| read.to_string() == name));
        prop_assert!(TicketName::parse(&name).is_none_or(|read| read.to_string() == name));
    }
}
