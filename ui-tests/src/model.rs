//! Section 4 of mkit's concurrency spec, written without any use of the library.

use Level::{GitImportKey, GitRemote, History, Ref, Registry, TransportRefs, Worktree};

/// A class of lock. `Debug` prints the name of the library's type.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[expect(missing_docs, reason = "they are the spec's names")]
pub enum Level {
    Registry,
    Worktree,
    History,
    Ref,
    GitRemote,
    GitImportKey,
    TransportRefs,
}

const CHAINS: [&[Level]; 2] =
    [&[Registry, Worktree, History, Ref], &[GitRemote, GitImportKey, Ref]];

impl Level {
    /// All seven.
    pub const ALL: [Self; 7] =
        [Registry, Worktree, History, Ref, GitRemote, GitImportKey, TransportRefs];

    /// All 49, as the one held and the one wanted.
    pub fn pairs() -> impl Iterator<Item = (Self, Self)> {
        Self::ALL.into_iter().flat_map(|held| Self::ALL.map(|wanted| (held, wanted)))
    }

    /// Whether `inner` may be taken while this is held.
    #[must_use]
    pub fn precedes(self, inner: Self) -> bool {
        let mut afters =
            CHAINS.iter().flat_map(|chain| chain.iter().skip_while(|&&at| at != self).skip(1));
        afters.any(|&after| after == inner)
    }

    /// Source code that names a lock of this level in `repo`.
    #[must_use]
    pub fn source(self) -> &'static str {
        match self {
            Registry => "repo.registry()",
            Worktree => "repo.worktree()",
            History => "repo.history(\"main\")",
            Ref => "repo.reference(\"refs/heads/main\")",
            GitRemote => "repo.git_remote(\"origin\")",
            GitImportKey => "repo.git_import_key()",
            TransportRefs => "repo.transport_refs()",
        }
    }
}

/// What a request takes at one level, or a name in `holds(..)`.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Step {
    /// Exactly one lock.
    One(Level),
    /// One lock or none.
    Optional(Level),
    /// Any number of locks.
    Batch(Level),
    /// Every tree's lock.
    AllWorktrees,
}

impl Step {
    /// Where it stands in the order.
    #[must_use]
    pub fn level(self) -> Level {
        match self {
            Self::One(level) | Self::Optional(level) | Self::Batch(level) => level,
            Self::AllWorktrees => Worktree,
        }
    }
}

/// What is known at one point of a program.
#[derive(Debug, Clone, Default)]
pub struct State {
    /// The function's `acquires(..)`. A root has no such limit.
    pub declared: Option<Vec<Level>>,
    /// All that is, or may be, held.
    pub held: Vec<Step>,
}

impl State {
    /// Whether a lock of `level` may be taken next.
    #[must_use]
    pub fn permits(&self, level: Level) -> bool {
        let reaches = |first: &Level| *first == level || first.precedes(level);
        self.held.iter().all(|step| step.level().precedes(level))
            && self.declared.as_ref().is_none_or(|declared| declared.iter().any(reaches))
    }

    /// Whether `wanted` is certainly held.
    #[must_use]
    pub fn proves(&self, wanted: Step) -> bool {
        self.held.contains(&wanted)
            || (wanted == Step::One(Worktree) && self.held.contains(&Step::AllWorktrees))
    }

    /// The state after taking `steps` in turn, if that is legal.
    #[must_use]
    pub fn take(&self, steps: &[Step]) -> Option<Self> {
        steps.iter().try_fold(self.clone(), |mut state, &step| {
            let can_list = step != Step::AllWorktrees || state.proves(Step::One(Registry));
            (state.permits(step.level()) && can_list).then(|| {
                state.held.push(step);
                state
            })
        })
    }

    /// The state of a worker that borrows its proof: it proves the same, and takes nothing.
    #[must_use]
    pub fn lent(&self) -> Self {
        Self { declared: Some(Vec::new()), held: self.held.clone() }
    }

    /// The levels that are held if no `Option` or batch is empty, in the order of [`Level::ALL`].
    pub fn levels(&self) -> impl Iterator<Item = Level> {
        Level::ALL.into_iter().filter(|&level| self.held.iter().any(|step| step.level() == level))
    }

    /// Whether a function with this attribute may be called.
    #[must_use]
    pub fn can_call(&self, acquires: &[Level], holds: &[Step]) -> bool {
        acquires.iter().all(|&level| self.permits(level))
            && holds.iter().all(|&step| self.proves(step))
    }
}
