//! Visiting every state of a scenario, or a seeded sample of its runs.

use std::collections::{HashSet, VecDeque};
use std::fmt;
use std::hash::{DefaultHasher, Hash, Hasher};

use super::program::Programs;
use super::promises::Breach;
use super::scenario::Scenario;
use super::world::{Move, World};

/// Two processes can undo each other's rounds for ever, which the real count of rounds prevents.
const LONGEST_RUN: usize = 2000;

/// A run that breaks a promise.
#[derive(Debug)]
pub(super) struct Counterexample {
    scenario: Scenario,
    breach: Breach,
    moves: Vec<Move>,
}

impl fmt::Display for Counterexample {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "{:?} after {} moves in {:?}", self.breach, self.moves.len(), self.scenario)?;
        let (mut programs, mut world) = (Programs::new(&self.scenario), World::new(&self.scenario));
        for &chosen in &self.moves {
            write!(f, "  {chosen:?}")?;
            if let Move::Run(who) | Move::Fail(who, _) | Move::Misreport(who, _) = chosen
                && let Some(call) = world.call_of(&programs, who)
            {
                write!(f, " {call:?}")?;
            }
            writeln!(f)?;
            world.make(&mut programs, chosen);
        }
        writeln!(f, "  leaving {:?}", world.kernel.names)
    }
}

/// The number of states, or a shortest run to a breach that `counts`.
pub(super) fn explore(
    scenario: &Scenario,
    counts: impl Fn(&Breach) -> bool,
) -> Result<usize, Counterexample> {
    let (mut programs, mut seen) = (Programs::new(scenario), Seen::default());
    // For each state after the first: the move that led to it, and from where.
    let mut trail: Vec<(Option<usize>, Move)> = Vec::new();
    let mut frontier = VecDeque::from([(None, World::new(scenario))]);
    while let Some((place, world)) = frontier.pop_front() {
        if let Some(breach) = world.first_breach(&mut programs, &counts) {
            let places = std::iter::successors(place, |place: &usize| trail[*place].0);
            let mut moves: Vec<_> = places.map(|place| trail[place].1).collect();
            moves.reverse();
            return Err(Counterexample { scenario: scenario.clone(), breach, moves });
        }
        for chosen in world.moves(&programs) {
            let mut next = world.clone();
            next.make(&mut programs, chosen);
            if seen.insert(&next) {
                frontier.push_back((Some(trail.len()), next));
                trail.push((place, chosen));
            }
        }
    }
    Ok(trail.len() + 1)
}

/// Makes `runs` random runs, and counts their moves.
pub(super) fn sample(
    scenario: &Scenario,
    runs: usize,
    random: &mut fastrand::Rng,
) -> Result<usize, Counterexample> {
    let (mut programs, mut ends, mut total) = (Programs::new(scenario), Seen::default(), 0);
    for _ in 0..runs {
        let (mut world, mut moves) = (World::new(scenario), Vec::new());
        // Races need one process to get far while another stands still.
        let (burst, calm) = (random.u32(1..16), random.u32(8..60));
        while moves.len() < LONGEST_RUN && (!world.is_over() || ends.insert(&world)) {
            if let Some(breach) = world.first_breach(&mut programs, |_| true) {
                return Err(Counterexample { scenario: scenario.clone(), breach, moves });
            }
            let (steps, faults): (Vec<_>, Vec<_>) =
                world.moves(&programs).into_iter().partition(|it| matches!(it, Move::Run(_)));
            let again =
                moves.last().filter(|it| steps.contains(it) && random.u32(..burst) > 0).copied();
            let fault =
                random.choice(faults).filter(|_| steps.is_empty() || random.u32(..calm) == 0);
            let Some(chosen) = fault.or(again).or_else(|| random.choice(steps)) else { break };
            world.make(&mut programs, chosen);
            moves.push(chosen);
        }
        total += moves.len();
    }
    Ok(total)
}

/// States by a 64-bit hash. Among ten million, the odds that any two share one are 1 in 370,000.
#[derive(Default)]
struct Seen {
    hashes: HashSet<u64>,
    bytes: Bytes,
}

impl Seen {
    fn insert(&mut self, world: &World) -> bool {
        self.bytes.0.clear();
        world.hash(&mut self.bytes);
        self.hashes.insert(self.bytes.finish())
    }
}

/// Packs a state first, since hashing it field by field is several times slower.
#[derive(Default)]
struct Bytes(Vec<u8>);

impl Hasher for Bytes {
    fn write(&mut self, bytes: &[u8]) {
        self.0.extend_from_slice(bytes);
    }

    fn write_u8(&mut self, byte: u8) {
        self.0.push(byte);
    }

    fn write_usize(&mut self, number: usize) {
        self.0.push(number.try_into().expect("lengths and discriminants are small"));
    }

    fn finish(&self) -> u64 {
        let mut hasher = DefaultHasher::new();
        hasher.write(&self.0);
        hasher.finish()
    }
}
