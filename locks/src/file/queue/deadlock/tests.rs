//! The report in a ticket, which other processes write.

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::Index;

use super::{
    AWAITED, DeadlockMember, Edge, Edges, MAX_FIELD_BYTES, MOST_STEPS, cycle_through, parse_edge,
    report,
};
use crate::file::claim::record::{MAX_RECORD_BYTES, Nonce, bounded};
use crate::file::inspect::holder::Holder;
use crate::file::part::TicketName;
use crate::sys::Mode;
use crate::testing::{matching, seeded};

// Other releases read and write this line, so it must never be edited.
const LINE: &str = "\
    00000000000000000001-00000000000000000000000000000001.writer.holding\t\
    00000000000000000002-00000000000000000000000000000002.writer.holding\t\
    3\t4242\talder\tmkit\t\tsrc/gc.rs:1:2\t/srv/.mkit/a.lock\tsrc/commit.rs:17:9";

fn ticket(number: u8) -> TicketName {
    let (number, nonce) = (number.into(), Nonce(number.into()));
    TicketName { number, nonce, mode: Mode::Exclusive, is_holding: true }
}

fn edge(holder: u8, steps: u8) -> Edge {
    let waiter = Holder {
        pid: Some(4242),
        host: Some("alder".into()),
        program: Some("mkit".into()),
        site: Some("src/gc.rs:1:2".into()),
        ..Holder::default()
    };
    let (path, taken_at) = ("/srv/.mkit/a.lock".into(), Some("src/commit.rs:17:9".into()));
    Edge { holder: ticket(holder), steps, member: DeadlockMember { waiter, path, taken_at } }
}

fn report_of(edge: Edge) -> String {
    report(&Edges::from([(ticket(1), edge)]), ticket(0), MAX_RECORD_BYTES)
}

#[test]
fn a_line_is_written_to_the_letter_and_read_one_step_further() {
    assert_eq!(report_of(edge(2, 3)), format!("awaited\n{LINE}\n"));
    let (waiter, read) = parse_edge(LINE).expect("it is whole");
    assert_eq!((waiter, read.holder, read.steps), (ticket(1), ticket(2), 4));
    assert_eq!(read.member, edge(2, 3).member);
}

#[test]
fn a_damaged_line_is_dropped_and_so_is_news_that_has_come_too_far() {
    for line in [
        String::new(),
        AWAITED.into(),
        format!("{LINE}\tmore"),
        LINE.replace("\tmkit", ""),
        LINE.replace("/srv/.mkit/a.lock", ""),
        LINE.replace("writer", "writ"),
        LINE.replace("\t3\t", "\t-1\t"),
        LINE.replace("\t3\t", "\t255\t"),
        LINE.replace("\t3\t", &format!("\t{MOST_STEPS}\t")),
    ] {
        assert!(parse_edge(&line).is_none(), "{line}");
    }
}

#[test]
fn a_report_keeps_the_nearest_edges_that_fit_and_never_our_own() {
    let edges: Edges = (0..100).map(|number| (ticket(number), edge(0, 100 - number))).collect();
    let room = 3 * LINE.len() + 20;
    let text = report(&edges, ticket(99), room);
    let waiters: Vec<_> = text.lines().filter_map(parse_edge).map(|(waiter, _)| waiter).collect();
    assert!(text.len() <= room);
    assert_eq!(waiters, [98, 97, 96].map(ticket));
}

#[test]
fn only_a_cycle_through_us_is_ours() {
    let edges: Edges = [(0, 1), (1, 2), (2, 1), (3, 4)]
        .map(|(waiter, holder)| (ticket(waiter), edge(holder, 0)))
        .into();
    assert_eq!(cycle_through(ticket(1), &edges), Some(vec![ticket(1), ticket(2)]));
    assert_eq!(cycle_through(ticket(0), &edges), None);
    assert_eq!(cycle_through(ticket(3), &edges), None);
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn no_value_forges_a_field_or_a_line(text in matching("(?s)([\t\n\r\0\u{1b}]|é{300}|.){1,8}")) {
        let mut written = edge(2, 3);
        (written.member.waiter.label, written.member.path) = (Some(text.clone()), text.clone().into());
        let report = report_of(written);
        let lines: Vec<_> = report.lines().collect();
        prop_assert_eq!(lines.len(), 2);
        let (_, read) = parse_edge(lines[1]).expect("it is whole");
        prop_assert_eq!(read.member.waiter.label, Some(bounded(&text, MAX_FIELD_BYTES).into_owned()));
        prop_assert_eq!(read.member.taken_at, edge(2, 3).member.taken_at);
    }

    #[test]
    fn any_line_gives_text_that_is_safe_to_print(changes in vec(any::<(Index, u8)>(), 1..4)) {
        let mut bytes = LINE.as_bytes().to_vec();
        for (place, byte) in changes {
            *place.get_mut(&mut bytes) = byte;
        }
        if let Some((_, Edge { member, .. })) = parse_edge(&String::from_utf8_lossy(&bytes)) {
            let DeadlockMember { waiter, path, taken_at } = member;
            let shown = [Some(waiter.name()), waiter.site, path.to_str().map(Into::into), taken_at];
            prop_assert!(shown.iter().flatten().all(|text| !text.contains(char::is_control)));
        }
    }
}
