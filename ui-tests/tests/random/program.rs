//! Writes a random function that takes locks, and follows it in the model.

use std::ops::Range;

use fastrand::Rng;
use mkit_locks_ui_tests::model::{Level, State, Step};

/// One statement in this many is chosen with no regard to the rules.
const CARELESS: u8 = 5;

const TOKEN: &str = "locks: Token<'_>";

/// The contents of `acquires(..)` and `holds(..)`, not both empty.
type Declaration = (Vec<Level>, Vec<Step>);

/// A module on one line. It ends at its first fault.
pub(crate) struct Program {
    pub(crate) seed: u64,
    pub(crate) source: String,
    pub(crate) is_async: bool,
    pub(crate) fault: Option<Fault>,
    /// A closure that starts it, if some caller can hold what it needs.
    pub(crate) start: Option<String>,
    /// How many times it is pending, which is once for each request or pause that it awaits.
    pub(crate) stops: usize,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Fault {
    /// The model forbids a lock or a call.
    Rule,
    /// A token or guard is used while a guard or proof that came from it is alive.
    Borrow,
}

impl Fault {
    pub(crate) fn explains(self, headline: &str) -> bool {
        let starts = match self {
            Self::Rule => ["cannot take ", "this call needs "],
            Self::Borrow => ["cannot borrow ", "cannot move out of "],
        };
        starts.iter().any(|start| headline.starts_with(start))
    }
}

impl Program {
    /// About half of these have a fault.
    pub(crate) fn careless(seed: u64) -> Self {
        Self::new(seed, true, 1..10)
    }

    /// It has no fault, and is longer.
    pub(crate) fn careful(seed: u64) -> Self {
        Self::new(seed, false, 8..16)
    }

    fn new(seed: u64, is_careless: bool, statements: Range<u8>) -> Self {
        let mut rng = Rng::with_seed(seed);
        let is_async = rng.bool();
        let mut writer =
            Writer { rng, is_careless, is_async, body: Vec::new(), live: Vec::new(), stops: 0 };
        let header = writer.header();
        let start = writer.start(&format!("seed_{seed}::f"));
        let fault = (0..writer.rng.u8(statements)).try_for_each(|_| writer.statement()).err();
        let source = format!(
            "mod seed_{seed} {{ use mkit_locks::{{*, level::*}}; use crate::harness::*; \
             {header} {{ let repo = &probe.repo; {} Ok(()) }} }}",
            writer.body.join(" ")
        );
        Self { seed, source, is_async, fault, start, stops: writer.stops }
    }
}

#[derive(Clone)]
struct Binding {
    name: String,
    state: State,
    is_guard: bool,
}

struct Writer {
    rng: Rng,
    is_careless: bool,
    is_async: bool,
    stops: usize,
    body: Vec<String>,
    /// Each borrows the one before it.
    live: Vec<Binding>,
}

impl Writer {
    fn header(&mut self) -> String {
        let (header, state) = if self.rng.bool() {
            (signature("", self.is_async, "f", "mut locks: Unlocked"), State::default())
        } else {
            let (acquires, held) = self.declaration();
            let header = signature(&attribute(&acquires, &held), self.is_async, "f", TOKEN);
            (header, State { declared: Some(acquires), held })
        };
        self.live.push(Binding { name: "locks".into(), state, is_guard: false });
        header
    }

    /// A closure that takes what the header needs, and calls `function`.
    fn start(&mut self, function: &str) -> Option<String> {
        let State { declared, mut held } = self.innermost().state;
        held.sort_by_key(|step| (step.level() == Level::Ref, step.level() as u8));
        let state = State::default().take(&held)?;
        state.can_call(declared.as_deref().unwrap_or_default(), &held).then_some(())?;
        let (verb, wait) = if self.is_async { ("_async", ".await") } else { ("", "") };
        let takes = held.iter().map(|&step| {
            format!("let mut locks = locks.into_lock{verb}({}){wait}?;", self.source_of(step))
        });
        let takes: String = takes.collect::<Vec<_>>().concat();
        let lend = if declared.is_some() { ".token()" } else { "" };
        let task = format!(
            "async move {{ let (repo, mut locks) = (&probe.repo, Unlocked::new()); \
             {takes} {function}(locks{lend}, probe){wait} }}"
        );
        // A plain program is left to the ledger of its thread.
        let scope = if self.is_async { "Scope::new().run" } else { "" };
        Some(format!("|probe| Box::pin({scope}({task}))"))
    }

    fn statement(&mut self) -> Result<(), Fault> {
        match self.rng.u8(..25) {
            0..8 => self.lock("lock"),
            8..10 => self.lock("into_lock"),
            10..16 => self.call(),
            16..18 if self.is_careless => self.misuse_outer(),
            18 if self.is_careless => self.outlive_lender(),
            19..21 => {
                self.look();
                Ok(())
            }
            _ => {
                if let [_, .., innermost] = &self.live[..] {
                    self.body.push(format!("drop({});", innermost.name));
                    self.live.pop();
                }
                Ok(())
            }
        }
    }

    fn lock(&mut self, verb: &str) -> Result<(), Fault> {
        let outer = self.innermost();
        let request = |writer: &mut Self| {
            let length = [1, 1, 1, 2, 2, 3, 4][writer.rng.usize(..7)];
            let mut steps: Vec<Step> = (0..length).map(|_| writer.step()).collect();
            if writer.rng.bool() {
                steps.sort_by_key(|step| step.level() as u8);
            }
            steps
        };
        let Some(steps) = self.choose(request, |steps| outer.state.take(steps).is_some()) else {
            return Ok(());
        };
        let members: Vec<String> = steps.iter().map(|&step| self.source_of(step)).collect();
        let name = format!("guard_{}", self.body.len());
        // Under a root, a blocking `lock` gives a guard that would keep the task on its thread.
        let can_block = outer.is_guard || outer.state.declared.is_some();
        let (stop, suffix, wait) = if self.is_async && !(can_block && self.rng.u8(..4) == 0) {
            let busy = self.rng.usize(..steps.len());
            (self.obstruct(&outer.state, &steps[..=busy]), "_async", ".await")
        } else {
            (String::new(), "", "")
        };
        let (outer_name, members) = (&outer.name, members.join(", "));
        self.body.push(format!(
            "{stop} let mut {name} = {outer_name}.{verb}{suffix}(({members})){wait}?;"
        ));
        let state = outer.state.take(&steps).ok_or(Fault::Rule)?;
        if verb == "into_lock" {
            self.live.pop();
        }
        self.live.push(Binding { name, state, is_guard: true });
        Ok(())
    }

    fn call(&mut self) -> Result<(), Fault> {
        let Binding { name, state, is_guard } = self.innermost();
        let is_worker = self.rng.u8(..3) == 0;
        let state = if is_worker { state.lent() } else { state };
        let is_legal = |(acquires, holds): &Declaration| state.can_call(acquires, holds);
        // Asking for a level that was passed tells a proof from a mere place in the order.
        let passed = self.rng.choice(&state.held).filter(|_| self.rng.u8(..3) == 0);
        let callee = passed.map(|step| match step.level() {
            Level::Worktree if self.rng.bool() => (Vec::new(), vec![Step::AllWorktrees]),
            level => (Vec::new(), vec![Step::One(level)]),
        });
        let callee = callee.filter(|callee| self.is_careless || is_legal(callee));
        let Some(callee) = callee.or_else(|| self.choose(Self::declaration, is_legal)) else {
            return Ok(());
        };
        let is_async = self.is_async && !is_worker && self.rng.u8(..4) != 0;
        let wait = if is_async { ".await" } else { "" };
        let function = self.callee(&state, &callee, is_async);
        let call = if is_worker {
            format!(
                "let proof = {name}.share(); \
                 elsewhere(|| proof.with(|mut worker| g(worker.token(), probe)))"
            )
        } else if is_guard && !is_async && callee.0.is_empty() && self.rng.bool() {
            format!("g({name}.proof(), probe)")
        } else {
            format!("g({name}.token(), probe){wait}")
        };
        self.body.push(format!("{{ {function} {call}?; }}"));
        if is_legal(&callee) { Ok(()) } else { Err(Fault::Rule) }
    }

    /// A function `g` without a fault, which takes the first level that it declares if it can.
    fn callee(&mut self, caller: &State, declaration: &Declaration, is_async: bool) -> String {
        let (acquires, holds) = declaration;
        let inside = State { declared: Some(acquires.clone()), held: holds.clone() };
        let taken = acquires.first().filter(|&&level| inside.permits(level));
        let steps = Vec::from_iter(taken.map(|&level| Step::One(level)));
        let take = match taken.map(|level| level.source()) {
            None => String::new(),
            Some(lock) if is_async => {
                let stop = self.obstruct(caller, &steps);
                format!("{stop} let held = locks.lock_async({lock}).await?;")
            }
            Some(lock) => format!("let held = locks.lock({lock})?;"),
        };
        let proof = if taken.is_some() { "held.proof::<()>()" } else { "locks" };
        let held = levels(caller, &steps);
        let pause = if is_async { self.pause(&held) } else { String::new() };
        format!(
            "{} {{ let repo = &probe.repo; {take} {pause} probe.sees(&{proof}, {held:?}); Ok(()) }}",
            signature(&attribute(acquires, holds), is_async, "g", TOKEN)
        )
    }

    /// Checks what `require` finds, after a pause if it is a task.
    fn look(&mut self) {
        let Binding { name, state, is_guard } = self.innermost();
        let held = levels(&state, &[]);
        let pause = if self.is_async { self.pause(&held) } else { String::new() };
        let proof = if is_guard { ".proof::<()>()" } else { "" };
        self.body.push(format!("{pause} probe.sees(&{name}{proof}, {held:?});"));
    }

    fn pause(&mut self, held: &str) -> String {
        self.stops += 1;
        format!("probe.pause({held:?}).await;")
    }

    /// Makes the last of `steps` busy, so that a request stops with those before it taken.
    fn obstruct(&mut self, state: &State, steps: &[Step]) -> String {
        self.stops += 1;
        let busy = steps[steps.len() - 1].level().source();
        format!("probe.obstruct({busy}, {:?});", levels(state, steps))
    }

    /// Uses a copy of a shared proof after its guard is gone.
    fn outlive_lender(&mut self) -> Result<(), Fault> {
        let Binding { name, is_guard: true, .. } = self.innermost() else { return Ok(()) };
        self.body.push(format!(
            "let copies = [{name}.share(); 2]; drop({name}); copies[1].with(|_| ());"
        ));
        Err(Fault::Borrow)
    }

    /// Uses or drops what the innermost guard borrows.
    fn misuse_outer(&mut self) -> Result<(), Fault> {
        let [.., Binding { name, .. }, _] = &self.live[..] else { return Ok(()) };
        self.body.push(if self.rng.bool() {
            format!("drop({name});")
        } else {
            format!("{name}.token::<(), ()>();")
        });
        Err(Fault::Borrow)
    }

    /// Mostly a legal choice, since a program must get deep before its fault is of interest.
    fn choose<T>(
        &mut self,
        random: impl Fn(&mut Self) -> T,
        is_legal: impl Fn(&T) -> bool,
    ) -> Option<T> {
        if self.is_careless && self.rng.u8(..CARELESS) == 0 {
            return Some(random(self));
        }
        (0..30).map(|_| random(self)).find(is_legal)
    }

    fn declaration(&mut self) -> Declaration {
        let acquires: Vec<Level> = (0..self.rng.u8(..3)).map(|_| self.level()).collect();
        let holds = (0..self.rng.u8(u8::from(acquires.is_empty())..3)).map(|_| match self.step() {
            Step::AllWorktrees => Step::AllWorktrees,
            other => Step::One(other.level()),
        });
        let holds = holds.collect();
        (acquires, holds)
    }

    fn innermost(&self) -> Binding {
        self.live[self.live.len() - 1].clone()
    }

    fn level(&mut self) -> Level {
        Level::ALL[self.rng.usize(..Level::ALL.len())]
    }

    fn step(&mut self) -> Step {
        match self.rng.u8(..8) {
            0 => Step::AllWorktrees,
            1 => Step::Optional(self.level()),
            2 => Step::Batch(self.level()),
            _ => Step::One(self.level()),
        }
    }

    fn source_of(&mut self, step: Step) -> String {
        let lock = step.level().source();
        match step {
            Step::One(_) => lock.to_owned(),
            Step::Optional(_) => format!("Some({lock})"),
            Step::Batch(_) if self.rng.bool() => format!("[{lock}, {lock}]"),
            Step::Batch(_) => format!("vec![{lock}]"),
            Step::AllWorktrees => "repo.all_worktrees()".to_owned(),
        }
    }
}

fn attribute(acquires: &[Level], holds: &[Step]) -> String {
    let acquires = acquires.iter().map(|level| format!("acquires({level:?})"));
    let holds = holds.iter().map(|step| match step {
        Step::AllWorktrees => "holds(AllWorktrees)".to_owned(),
        other => format!("holds({:?})", other.level()),
    });
    format!("#[lock_level({})]", acquires.chain(holds).collect::<Vec<_>>().join(", "))
}

fn signature(attribute: &str, is_async: bool, name: &str, token: &str) -> String {
    let qualifier = if is_async { "async" } else { "" };
    format!(
        "{attribute} pub(crate) {qualifier} fn {name}({token}, probe: &Probe) -> Result<(), Error>"
    )
}

/// The levels of `state` and `more`, as the harness lists them.
fn levels(state: &State, more: &[Step]) -> String {
    let both = State { declared: None, held: [&state.held, more].concat() };
    both.levels().map(|level| format!("{level:?}")).collect::<Vec<_>>().join(" ")
}
