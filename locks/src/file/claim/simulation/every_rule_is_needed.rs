//! Without any one rule the search finds a breach, in a scenario that is safe with it.

use super::promises::Breach::{
    self, CalledDead, CalledLive, LeftBehind, LeftHeld, LiveClaimRemoved, TwoHolders, Wedged,
};
use super::rule::Rule;
use super::scenario::{
    Actor, CALM, CLONE, DISK, Deletion, ERROR, FULL, Faults, Job, KILL, MKIT, MOUNT_A, MOUNT_B,
    OTHER, Prepared, REBOOT, Scenario, Temp, VOID, WINDOWS,
};
use super::search::{explore, sample};

const IN_PLACE: Actor = MOUNT_A.without_links();
const OLD: Actor = MOUNT_B.doing(Job::Version1);
const FIRST: Actor = MOUNT_A.in_container(1);
const SECOND: Actor = MOUNT_A.in_container(2);

fn assert_leads_to(breach: Breach, scenario: &Scenario) {
    match explore(scenario, |found| *found == breach) {
        Ok(states) => panic!("no {breach:?} in the {states} states of {scenario:?}"),
        Err(found) => println!("{found}"),
    }
}

fn assert_each_prevents(rules: &[Rule], breach: Breach, cast: &[Actor], faults: Faults) {
    let scenario = Scenario::new(cast, faults);
    let states = explore(&scenario, |_| true);
    println!("{} states", states.unwrap_or_else(|found| panic!("{found}")));
    for &rule in rules {
        assert_leads_to(breach, &Scenario { without: Some(rule), ..scenario.clone() });
    }
}

fn assert_prevents(rule: Rule, breach: Breach, cast: &[Actor], faults: Faults) {
    assert_each_prevents(&[rule], breach, cast, faults);
}

#[test]
fn the_sentinel() {
    assert_prevents(Rule::LockTheSentinel, TwoHolders, &[DISK, MKIT], CALM);
    let deletion = CALM.deleting(Deletion::IdleSentinel);
    assert_prevents(Rule::CheckTheSentinelsName, TwoHolders, &[DISK, MKIT], deletion);
}

#[test]
fn placing_a_local_claim() {
    assert_prevents(Rule::LockANewClaim, TwoHolders, &[DISK, MOUNT_A], CALM);
    assert_prevents(
        Rule::CheckANewClaimsName,
        LiveClaimRemoved,
        &[DISK, DISK.doing(Job::Clear)],
        CALM,
    );
    assert_prevents(
        Rule::LockALocalDraft,
        LiveClaimRemoved,
        &[WINDOWS, WINDOWS.doing(Job::Clear)],
        CALM,
    );
}

#[test]
fn placing_a_remote_claim() {
    assert_prevents(
        Rule::CheckTheClose,
        TwoHolders,
        &[MOUNT_A, DISK],
        Faults { mode_changes: 1, ..ERROR },
    );
    assert_prevents(Rule::ReadAfterAFailedLink, LeftBehind, &[MOUNT_A], ERROR);
}

#[test]
fn placing_a_claim_without_hard_links() {
    assert_prevents(Rule::LeaveASign, Wedged, &[IN_PLACE], KILL);
    assert_prevents(
        Rule::KeepANeededSign,
        Wedged,
        &[IN_PLACE.dying(), IN_PLACE.doing(Job::Clear)],
        CALM,
    );
    assert_prevents(Rule::GiveWayToASign, TwoHolders, &[IN_PLACE.dying(), MOUNT_B, DISK], CALM);
    let rules = [Rule::LookBeforeSigning, Rule::TrustOnlyAWrittenSign];
    assert_each_prevents(&rules, LiveClaimRemoved, &[IN_PLACE, DISK, MOUNT_A.late()], KILL);
}

#[test]
fn readers() {
    let cast = [MOUNT_A.reading().holding(), MOUNT_B.reading(), DISK];
    let rules = [Rule::LookForReaders, Rule::LookAgainAsAFurtherReader];
    assert_each_prevents(&rules, TwoHolders, &cast, CALM);
    assert_prevents(Rule::RemoveADeadReadersSecondClaim, Wedged, &cast, KILL);
    assert_prevents(
        Rule::SpareAFellowReader,
        LiveClaimRemoved,
        &[FIRST.reading(), SECOND.reading()],
        CALM,
    );
}

#[test]
fn further_readers_on_a_local_disk() {
    let cast = [DISK.reading().staying(), DISK.reading(), DISK.doing(Job::Clear)];
    let rules = [
        Rule::LockANewReadersClaim,
        Rule::CheckANewReadersName,
        Rule::WithdrawOnlyUnderALock,
        Rule::LockADeadExtra,
    ];
    assert_each_prevents(&rules, LiveClaimRemoved, &cast, CALM);
    let ticket = Actor { prepared: Some(Prepared::Ticket), ..WINDOWS.reading().twice() };
    let cast = [DISK.holding(), ticket, WINDOWS.reading().late()];
    assert_prevents(Rule::RemoveOurOwnLeftoverFirst, LiveClaimRemoved, &cast, ERROR);
}

#[test]
fn holding_without_a_claim() {
    let reader = Actor { may_write: false, ..DISK.reading() };
    assert_prevents(
        Rule::LookBeforeHoldingWithoutAClaim,
        TwoHolders,
        &[MOUNT_A.holding(), reader],
        CALM,
    );
}

#[test]
fn releasing() {
    for cast in [[DISK; 2], [MOUNT_A; 2]] {
        let deletion = CALM.deleting(Deletion::Both);
        assert_prevents(Rule::CheckThatItIsStillOurs, LiveClaimRemoved, &cast, deletion);
        assert_prevents(Rule::Unlock, LeftHeld, &cast[..1], CALM);
        assert_prevents(Rule::RemoveOurClaim, LeftBehind, &cast[..1], CALM);
    }
    let readers = [DISK.reading().holding(), DISK.reading()];
    assert_prevents(Rule::RemoveTheExtrasFolder, LeftBehind, &readers, CALM);
}

#[test]
fn judging_by_a_witness() {
    let onlooker = DISK.doing(Job::Look);
    assert_prevents(Rule::ProbeTheWitness, TwoHolders, &[MOUNT_A, MOUNT_B], CALM);
    assert_prevents(Rule::ProbeTheWitness, CalledDead, &[DISK, onlooker], CALM);
    assert_prevents(Rule::ProbeInSharedMode, CalledLive, &[DISK.dead(), onlooker, onlooker], CALM);
    assert_prevents(Rule::CheckThatItIsStillThere, CalledDead, &[DISK, onlooker], CALM);
    assert_prevents(Rule::LookForTheWitness, Wedged, &[MOUNT_A.dead(), MOUNT_B], CALM);
    let image = Actor { temp: Temp::Image, ..MOUNT_B };
    assert_prevents(Rule::CheckTheWitnessesIdentity, TwoHolders, &[MOUNT_A, image], CALM);
}

#[test]
fn judging_a_local_claim() {
    assert_prevents(Rule::TrustLocksOnlyOnALocalDisk, TwoHolders, &[DISK, VOID], CALM);
    assert_prevents(Rule::LookBeneath, Wedged, &[DISK.dead(), MOUNT_A], CALM);
    assert_prevents(
        Rule::CheckTheFileBeneath,
        TwoHolders,
        &[DISK.holding(), MOUNT_A, MOUNT_B],
        CALM,
    );
    assert_prevents(Rule::JudgeOnlyOurSystem, TwoHolders, &[DISK, WINDOWS], CALM);
    assert_prevents(Rule::TrustLocksOnlyIfAllAreSeen, TwoHolders, &[DISK, WINDOWS], CALM);
}

#[test]
fn judging_by_the_sentinel() {
    assert_prevents(Rule::JudgeByTheSentinel, Wedged, &[FIRST], KILL);
    assert_prevents(Rule::CompareBootIds, TwoHolders, &[MOUNT_A, OTHER], CALM);
    assert_prevents(Rule::CompareBootTimes, TwoHolders, &[OTHER, CLONE], CALM);
    assert_prevents(Rule::CompareMounts, TwoHolders, &[FIRST, MOUNT_B], CALM);
    let deletion = CALM.deleting(Deletion::Sentinel);
    assert_prevents(Rule::CompareSentinels, TwoHolders, &[FIRST, SECOND], deletion);
    assert_prevents(Rule::TryASecondLock, TwoHolders, &[VOID, VOID.in_container(1)], CALM);
}

#[test]
fn power_cuts() {
    assert_prevents(Rule::NoticeAPowerCut, Wedged, &[MOUNT_A], REBOOT);
}

#[test]
fn breaking_a_local_claim() {
    let rules = [Rule::LockADeadClaim, Rule::CheckADeadClaimsName];
    assert_each_prevents(&rules, TwoHolders, &[DISK.dead(), DISK, MOUNT_A], CALM);
}

#[test]
fn breaking_any_other_claim() {
    let rules = [Rule::BreakAlone, Rule::ReadAgainAlone];
    assert_each_prevents(&rules, TwoHolders, &[MOUNT_A.dead(), MOUNT_A, MOUNT_B], CALM);
    assert_prevents(Rule::JudgeAgainAlone, TwoHolders, &[IN_PLACE, MOUNT_B], CALM);
    assert_prevents(Rule::RemoveDeadBreakFiles, LeftBehind, &[MOUNT_A.dead(), MOUNT_A], KILL);
    assert_prevents(Rule::RemoveDeadDrafts, LeftBehind, &[MOUNT_A], KILL);
}

#[test]
fn version_1() {
    assert_prevents(Rule::WaitForVersion1ToWrite, TwoHolders, &[OLD, DISK], CALM);
    assert_prevents(Rule::TakeVersion1sBreakFile, TwoHolders, &[OLD.dead(), OLD, MOUNT_A], CALM);
}

#[test]
fn seeded_runs_also_find_the_deepest_races() {
    let cast = [MOUNT_A.dead(), VOID, VOID, VOID, VOID];
    for rule in [Rule::BreakAlone, Rule::ReadAgainAlone] {
        let scenario = Scenario { without: Some(rule), ..Scenario::new(&cast, KILL) };
        let found = sample(&scenario, 10_000, &mut fastrand::Rng::with_seed(1));
        assert!(found.is_err(), "nothing found without {rule:?}");
    }
}

/// The price of letting gc in on a full disk, and a reader into a folder that it may not write.
#[test]
fn a_holder_without_a_claim_is_only_as_safe_as_released_mkit() {
    let reader = Actor { may_write: false, ..DISK.reading() };
    assert_leads_to(TwoHolders, &Scenario::new(&[DISK, MOUNT_A], FULL));
    assert_leads_to(TwoHolders, &Scenario::new(&[reader, MOUNT_A], CALM));
}

/// Only its mode tells a local claim that is still empty from a remote one that a power cut emptied.
#[test]
fn an_empty_local_claim_made_writable_can_be_lost_to_a_machine_that_has_restarted() {
    let faults = Faults { mode_changes: 1, ..REBOOT };
    assert_leads_to(TwoHolders, &Scenario::new(&[OTHER.dying(), OTHER, DISK], faults));
}
