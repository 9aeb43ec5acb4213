//! The text of a record: what released versions wrote, what we write, and anything else.

use std::panic::Location;
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::{Index, select};

use super::{
    HEADER, Kind, MAX_RECORD_BYTES, MAX_VALUE_BYTES, Nonce, Record, SentinelView, bounded,
};
use crate::file::claim::author::{Requester, Signer};
use crate::file::claim::disk::Disk;
use crate::file::claim::files::Files;
use crate::file::folder::Folder;
use crate::file::lock_file::{LockFile, LockName};
use crate::file::part::Part;
use crate::sys::{Mode, machine};
use crate::testing::{matching, seeded};

// Claims outlive the release that wrote them, so these four texts must never be edited.
const VERSION_1_LOCAL: &str = "\
mkit-locks claim 1
lock: refs/heads/main
pid: 4242
host: alder
program: mkit
site: src/commit.rs:17:9
since: 2026-01-02T03:04:05.678Z
pid-namespace: 4026531836
nonce: 00112233445566778899aabbccddeeff
end
";
const VERSION_1_REMOTE: &str = "\
mkit-locks claim 1
lock: refs/heads/main
pid: 4242
host: alder
program: mkit
site: src/commit.rs:17:9
since: 2026-01-02T03:04:05.678Z
boot-id: 5f0c1e52-7a3b-4d19-9c64-0b8e2d7f31aa
pid-namespace: 4026531836
nonce: 00112233445566778899aabbccddeeff
end
";
const VERSION_2_LOCAL: &str = "\
mkit-locks claim 2
nonce: 00112233445566778899aabbccddeeff
level: Ref
lock: refs/heads/main
lock: refs/heads/next
pid: 4242
holder: 7
host: alder
program: mkit
system: linux
boot-id: 5f0c1e52-7a3b-4d19-9c64-0b8e2d7f31aa
pid-namespace: 4026531836
label: rebase
site: src/commit.rs:17:9
since: 2026-01-02T03:04:05.678Z
kind: local
folder: /srv/100%25 caf%C3%A9/.mkit
identity: 9c1f:1234:1767323045678000000
end
";
const VERSION_2_REMOTE: &str = "\
mkit-locks claim 2
nonce: 00112233445566778899aabbccddeeff
level: Ref
lock: refs/heads/main
mode: shared
pid: 4242
holder: 7
host: alder
program: mkit
system: linux
boot-id: 5f0c1e52-7a3b-4d19-9c64-0b8e2d7f31aa
pid-namespace: 4026531836
site: src/commit.rs:17:9
since: 2026-01-02T03:04:05.678Z
kind: remote
witness: 0a1b2c3d-4e5f6a7b-ffeeddccbbaa99887766554433221100
identity: 9c1f:1234:1767323045678000000
batch: yes
sentinel: 0123456789abcdef0123456789abcdef 1767000000123456 1766000000000000001
end
";
const FROZEN: [&str; 4] = [VERSION_1_LOCAL, VERSION_1_REMOTE, VERSION_2_LOCAL, VERSION_2_REMOTE];

const NONCE: Nonce = Nonce(0x0011_2233_4455_6677_8899_aabb_ccdd_eeff);
const BOOT_ID: &str = "5f0c1e52-7a3b-4d19-9c64-0b8e2d7f31aa";
const HOSTILE: &str =
    "(?s)(\npid: 1\n|\nend\n|\nkind: local\n|: |[\r\0\u{1b}\u{85}\u{202e}]|.){0,12}";

fn parse(text: &str) -> Record {
    Record::parse(text.as_bytes(), true)
}

fn version_1_local() -> Record {
    Record {
        kind: Kind::Local,
        nonce: Some(NONCE),
        locks: vec!["refs/heads/main".into()],
        pid: Some(4242),
        host: Some("alder".into()),
        program: Some("mkit".into()),
        site: Some("src/commit.rs:17:9".into()),
        since: Some(SystemTime::UNIX_EPOCH + Duration::from_millis(1_767_323_045_678)),
        pid_namespace: Some("4026531836".into()),
        ..Record::default()
    }
}

#[test]
fn version_1_records_are_read_whole_whatever_their_mode() {
    let remote =
        Record { kind: Kind::OldRemote, boot_id: Some(BOOT_ID.into()), ..version_1_local() };
    for is_writable in [false, true] {
        assert_eq!(Record::parse(VERSION_1_LOCAL.as_bytes(), is_writable), version_1_local());
        assert_eq!(Record::parse(VERSION_1_REMOTE.as_bytes(), is_writable), remote);
    }
}

#[test]
fn a_version_1_record_made_without_proc_is_local_only_if_it_is_read_only() {
    let text = VERSION_1_LOCAL.replace("pid-namespace: 4026531836\n", "");
    assert_eq!(Record::parse(text.as_bytes(), false).kind, Kind::Local);
    assert_eq!(Record::parse(text.as_bytes(), true).kind, Kind::Unknown);
}

#[test]
fn version_2_records_are_read_whole_whatever_their_mode() {
    let common = Record {
        level: Some("Ref".into()),
        holder: Some(7),
        system: Some("linux".into()),
        boot_id: Some(BOOT_ID.into()),
        identity: Some("9c1f:1234:1767323045678000000".into()),
        ..version_1_local()
    };
    let local = Record {
        locks: vec!["refs/heads/main".into(), "refs/heads/next".into()],
        label: Some("rebase".into()),
        folder: Some("/srv/100% café/.mkit".into()),
        ..common.clone()
    };
    let remote = Record {
        kind: Kind::Remote,
        mode: Mode::Shared,
        witness: Some("0a1b2c3d-4e5f6a7b-ffeeddccbbaa99887766554433221100".into()),
        is_in_batch: true,
        sentinel: Some(SentinelView {
            file: "0123456789abcdef0123456789abcdef".into(),
            booted: Duration::from_micros(1_767_000_000_123_456),
            born: Some(1_766_000_000_000_000_001),
        }),
        ..common
    };
    for is_writable in [false, true] {
        assert_eq!(Record::parse(VERSION_2_LOCAL.as_bytes(), is_writable), local);
        assert_eq!(Record::parse(VERSION_2_REMOTE.as_bytes(), is_writable), remote);
    }
}

#[test]
fn crlf_line_ends_change_nothing() {
    for text in FROZEN {
        assert_eq!(parse(&text.replace('\n', "\r\n")), parse(text));
    }
}

/// Taking it for incomplete would let the disk's own side remove a remote claim by its lock.
#[test]
fn a_byte_order_mark_changes_nothing() {
    for text in FROZEN {
        assert_eq!(parse(&format!("\u{feff}{text}")), parse(text));
    }
}

#[test]
fn a_record_cut_anywhere_is_incomplete_and_shows_no_half_value() {
    for text in FROZEN {
        let whole = parse(text);
        for length in 0..text.len() {
            let cut = parse(&text[..length]);
            assert_eq!(cut.kind, Kind::Incomplete);
            assert!(cut.pid.is_none() || cut.pid == whole.pid);
            assert!(cut.nonce.is_none() || cut.nonce == whole.nonce);
            assert!(texts(&cut).all(|value| texts(&whole).any(|known| known == value)));
        }
    }
}

#[test]
fn what_this_release_does_not_know_is_shown_but_never_judged() {
    for (from, to) in [
        ("claim 2", "claim 3"),
        ("claim 2", "claim 20"),
        ("claim 2", "claim 2 "),
        ("kind: remote", "kind: leased"),
        ("kind: remote\n", ""),
        ("nonce: 0", "nonce: +"),
    ] {
        let record = parse(&VERSION_2_REMOTE.replace(from, to));
        assert_eq!((record.kind, record.pid), (Kind::Unknown, Some(4242)), "{to:?}");
    }
}

#[test]
fn an_oversized_value_is_clipped_when_read() {
    let record = parse(&format!("{HEADER}2\nhost: {}\n", "é".repeat(MAX_RECORD_BYTES)));
    assert_eq!(record.host, Some("é".repeat(MAX_VALUE_BYTES / 2)));
}

#[test]
fn a_sentinel_is_the_same_only_on_the_same_boot_and_birth() {
    let ours = parse(VERSION_2_REMOTE).sentinel.expect("it names one");
    let later = |micros| SentinelView {
        booted: ours.booted + Duration::from_micros(micros),
        ..ours.clone()
    };
    assert!(ours.matches(&later(100)) && later(100).matches(&ours));
    assert!(!ours.matches(&later(1000)));
    assert!(!ours.matches(&SentinelView { born: Some(1), ..ours.clone() }));
    assert!(!ours.matches(&SentinelView { file: "other".into(), ..ours.clone() }));
}

#[test]
fn a_pid_that_no_process_can_have_tells_nothing() {
    for pid in [0, 1 << 31, u32::MAX] {
        let (host, pid_namespace) = (machine::host(), machine::pid_namespace());
        let record = Record { pid: Some(pid), host, pid_namespace, ..Record::default() };
        assert_eq!(record.is_old_author_alive(), None);
    }
}

fn texts(record: &Record) -> impl Iterator<Item = &String> {
    let Record { level, host, program, label, site, system, boot_id, .. } = record;
    let Record { pid_namespace, witness, identity, .. } = record;
    let all =
        [level, host, program, label, site, system, boot_id, pid_namespace, witness, identity];
    all.into_iter().flatten().chain(&record.locks)
}

/// A real folder, so that the real author can write a record for it.
struct Desk(tempfile::TempDir);

impl Desk {
    fn new() -> Self {
        Self(tempfile::Builder::new().prefix("100% café").tempdir().expect("a folder"))
    }

    fn files(&self, name: &str) -> Files {
        let (name, folder) =
            (LockName::new("Ref", name), Folder::open(self.0.path()).expect("it opens"));
        Files::last_known(&Arc::new(LockFile {
            name,
            folder,
            sentinel: "a.lock".into(),
            must_exist: false,
        }))
    }

    fn sign(&self, name: &str, label: &str, kind: Kind, mode: Mode) -> String {
        let mut files = self.files(name);
        let file = files.open_sentinel().expect("a sentinel");
        let mut requester = Requester::new(mode, Location::caller());
        (requester.label, requester.holder) = (Some(label.into()), 7);
        // A witness would cost each case an `fsync`.
        requester.witness.get_or_init(|| None);
        Signer::new(&requester, NONCE).render(&files, &file, kind, Some(&file))
    }
}

#[test]
fn what_we_write_names_its_evidence() {
    let desk = Desk::new();
    let mut files = desk.files("main");
    let sentinel = files.open_sentinel().expect("a sentinel");
    let requester = Requester::new(Mode::Exclusive, Location::caller());
    let sign = |kind| {
        parse(&Signer::new(&requester, NONCE).render(&files, &sentinel, kind, Some(&sentinel)))
    };

    let local = sign(Kind::Local);
    assert_eq!(local.folder.as_ref(), Some(&files.open.path));
    assert!(local.identity.is_some() && local.since.is_some() && files.is_our_system(&local));

    let remote = sign(Kind::Remote);
    assert_eq!(files.open_witness(&remote).is_some(), requester.witness().is_some());
    let place = |view: Option<SentinelView>| view.map(|view| (view.file, view.born));
    assert_eq!(place(remote.sentinel), place(files.view_of(&sentinel)));
}

#[test]
fn the_longest_record_is_one_that_a_reader_takes_whole() {
    let desk = Desk::new();
    for filler in ["a", "\0", "é", "日", "\u{10ffff}"] {
        let huge = filler.repeat(MAX_RECORD_BYTES);
        let text = desk.sign(&huge, &huge, Kind::Local, Mode::Shared);
        assert!(text.len() <= MAX_RECORD_BYTES);
        assert_eq!(parse(&text).kind, Kind::Local);
    }
}

#[test]
fn a_huge_file_is_read_only_as_far_as_the_limit() {
    let desk = Desk::new();
    let files = desk.files("main");
    let padding = "x: y\n".repeat(MAX_RECORD_BYTES);
    let text = VERSION_2_REMOTE.replace("end\n", &format!("{padding}label: late\nend\n"));
    std::fs::write(files.path_of(Part::Claim), text).expect("it is written");
    let claim = files.open(Part::Claim).expect("it opens").expect("it is there");
    let record = files.read(&claim).expect("it is read");
    assert_eq!((record.kind, record.pid, record.label), (Kind::Incomplete, Some(4242), None));
}

/// Bytes that get past the first checks more often than noise does.
fn damaged() -> impl Strategy<Value = Vec<u8>> {
    (select(&FROZEN), vec(any::<(Index, u8)>(), 1..6)).prop_map(|(text, changes)| {
        let mut bytes = text.as_bytes().to_vec();
        for (place, byte) in changes {
            *place.get_mut(&mut bytes) = byte;
        }
        bytes
    })
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn what_we_write_reads_back_and_no_value_forges_a_line(
        name in matching(HOSTILE),
        label in matching(HOSTILE),
        kind in select(&[Kind::Local, Kind::Remote]),
        mode in select(&[Mode::Exclusive, Mode::Shared]),
    ) {
        let text = Desk::new().sign(&name, &label, kind, mode);
        prop_assert!(!text.contains(|c: char| c.is_control() && c != '\n'));
        let read = parse(&text);
        prop_assert_eq!((read.kind, read.mode, read.nonce), (kind, mode, Some(NONCE)));
        prop_assert_eq!((read.pid, read.holder), (Some(std::process::id()), Some(7)));
        prop_assert_eq!(read.locks, [bounded(&name, MAX_VALUE_BYTES)]);
        prop_assert_eq!(read.label, Some(bounded(&label, MAX_VALUE_BYTES).into_owned()));
        prop_assert!(read.tail.is_empty());
    }

    #[test]
    fn any_bytes_give_text_that_is_safe_to_print(
        bytes in prop_oneof![vec(any::<u8>(), 0..300), damaged()],
    ) {
        let record = Record::parse(&bytes, true);
        prop_assert!(texts(&record).all(|text| !text.contains(char::is_control)));
    }

    #[test]
    fn a_hole_of_zeros_never_names_another_author_or_kind(
        text in select(&[VERSION_2_LOCAL, VERSION_2_REMOTE]),
        start: Index,
        length in 1..60_usize,
    ) {
        let mut bytes = text.as_bytes().to_vec();
        let start = start.index(bytes.len());
        bytes.iter_mut().skip(start).take(length).for_each(|byte| *byte = 0);
        let (read, whole) = (Record::parse(&bytes, true), parse(text));
        prop_assert!([whole.kind, Kind::Incomplete, Kind::Unknown].contains(&read.kind));
        prop_assert!([whole.pid, None].contains(&read.pid));
        prop_assert!([whole.nonce, None].contains(&read.nonce));
    }

    #[test]
    fn unknown_keys_are_ignored_and_what_follows_the_end_is_only_kept(
        text in select(&FROZEN),
        unknown in matching("x-[a-z]{1,8}(: [ -~]{0,20})?"),
        place: Index,
    ) {
        let mut lines: Vec<_> = text.lines().collect();
        lines.insert(1 + place.index(lines.len() - 1), &unknown);
        let read = parse(&(lines.join("\n") + "\npid: 1\n"));
        prop_assert_eq!(read, Record { tail: vec!["pid: 1".into()], ..parse(text) });
    }
}
