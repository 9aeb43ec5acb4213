//! The declared edges, checked, sorted and closed.

use syn::{Error, Ident, Result};

use super::options::{Level, Outer};
use super::parse::Declaration;

/// The run-time table has one `u64` for each level.
const MAX_LEVELS: usize = 64;

/// The levels, each after all that precede it. Indices are positions in that order.
pub(super) struct Graph<'a> {
    pub(super) nodes: Vec<Node<'a>>,
}

pub(super) struct Node<'a> {
    pub(super) level: &'a Level,
    pub(super) after: Vec<usize>,
    /// One bit for each level that may be taken under this one.
    pub(super) later: u64,
    /// Those of `later` that only its readers may take.
    pub(super) later_if_shared: u64,
}

impl<'a> Graph<'a> {
    pub(super) fn new(declaration: &'a Declaration) -> Result<Self> {
        if let Some(extra) = declaration.levels.get(MAX_LEVELS) {
            let message = format!(
                "an order has at most {MAX_LEVELS} levels, and this has {}: \
                 let similar locks share a level, with `<name>` in its `file`",
                declaration.levels.len()
            );
            return Err(Error::new(extra.name.span(), message));
        }
        let mut graph = Self { nodes: Vec::new() };
        for level in &declaration.levels {
            graph.place(declaration, &level.name, &mut Vec::new())?;
        }
        for inner in (0..graph.nodes.len()).rev() {
            for outer in graph.nodes[inner].after.clone() {
                graph.nodes[outer].later |= graph.nodes[inner].later | 1 << inner;
            }
        }
        for inner in 0..graph.nodes.len() {
            let Node { level, after, .. } = &graph.nodes[inner];
            let level = *level;
            for (written, outer) in level.after.iter().zip(after.clone()) {
                graph.check_edge(written, outer, inner)?;
                graph.nodes[outer].later_if_shared |= u64::from(written.is_shared) << inner;
            }
            level.all.iter().try_for_each(|all| graph.check_parent(&all.under, inner))?;
        }
        Ok(graph)
    }

    /// `written` is how the level at `inner` names the one at `outer` in its `after(..)`.
    fn check_edge(&self, written: &Outer, outer: usize, inner: usize) -> Result<()> {
        let Node { level, after, .. } = &self.nodes[inner];
        let (name, outer_name) = (&level.name, &written.name);
        self.check_mode(written, outer)?;
        let way_round = level.after.iter().zip(after).find(|&(other, &index)| {
            (index == outer && !other.is_shared) || self.precedes(outer, index)
        });
        let message = match way_round {
            _ if self.nodes[outer].level.reads_anywhere() => format!(
                "`{name}` cannot come after `{outer_name}`, whose readers wait at any point of the \
                 order: one that holds `{name}` would deadlock with a writer that wants it. \
                 Remove this; a reader of `{outer_name}` may take any level already"
            ),
            Some((other, _)) if written.is_shared => format!(
                "`{name}` may follow only a reader of `{outer_name}`, but `after({})` lets a \
                 writer reach it too: remove one of the two",
                other.name
            ),
            _ => return Ok(()),
        };
        Err(Error::new(outer_name.span(), message))
    }

    fn check_mode(&self, written: &Outer, outer: usize) -> Result<()> {
        if written.is_shared && !self.nodes[outer].level.shared {
            let name = &written.name;
            let message = format!("`{name}` has no readers: add `shared` to its `#[level(..)]`");
            return Err(Error::new(name.span(), message));
        }
        Ok(())
    }

    /// The parent in `all(..)` is held while the level at `inner` is taken.
    fn check_parent(&self, parent: &Outer, inner: usize) -> Result<()> {
        let outer = self.nodes.iter().position(|node| node.level.name == parent.name);
        let is_in_order = |&outer: &usize| {
            self.precedes(outer, inner) && (parent.is_shared || !self.needs_reader(outer, inner))
        };
        let Some(outer) = outer.filter(is_in_order) else {
            let (name, parent) = (&self.nodes[inner].level.name, &parent.name);
            let message = format!(
                "`{name}` is listed under `{parent}`, so it must come after it: add `after({parent})`"
            );
            return Err(Error::new(parent.span(), message));
        };
        self.check_mode(parent, outer)
    }

    /// Places a level after its outer levels. `inner` is the path that led here.
    fn place(
        &mut self,
        declaration: &'a Declaration,
        name: &'a Ident,
        inner: &mut Vec<&'a Ident>,
    ) -> Result<usize> {
        if let Some(index) = self.nodes.iter().position(|node| node.level.name == *name) {
            return Ok(index);
        }
        if let Some(start) = inner.iter().position(|seen| *seen == name) {
            let cycle = join(inner[start..].iter().rev().copied(), " < ");
            let message = format!(
                "the order has a cycle: {name} < {cycle}; remove one of these `after(..)` entries"
            );
            return Err(Error::new(name.span(), message));
        }
        let Some(level) = declaration.levels.iter().find(|level| level.name == *name) else {
            let known = join(declaration.levels.iter().map(|level| &level.name), ", ");
            return Err(Error::new(
                name.span(),
                format!("unknown level `{name}`: use one of {known}"),
            ));
        };
        inner.push(name);
        let after = level
            .after
            .iter()
            .map(|outer| self.place(declaration, &outer.name, inner))
            .collect::<Result<_>>()?;
        inner.pop();
        self.nodes.push(Node { level, after, later: 0, later_if_shared: 0 });
        Ok(self.nodes.len() - 1)
    }

    pub(super) fn precedes(&self, outer: usize, inner: usize) -> bool {
        self.nodes[outer].later >> inner & 1 == 1
    }

    /// Whether only a reader of `outer` may take `inner`.
    pub(super) fn needs_reader(&self, outer: usize, inner: usize) -> bool {
        self.nodes[outer].later_if_shared >> inner & 1 == 1
    }

    /// Every edge once, as chains: `A < B < C; D < C; E`.
    pub(super) fn chains(&self) -> String {
        let mut chains: Vec<Vec<usize>> = Vec::new();
        for (inner, node) in self.nodes.iter().enumerate() {
            if node.after.is_empty() {
                chains.push(vec![inner]);
            }
            for &outer in &node.after {
                match chains.iter_mut().find(|chain| chain.last() == Some(&outer)) {
                    Some(chain) => chain.push(inner),
                    None => chains.push(vec![outer, inner]),
                }
            }
        }
        let spell = |chain: &Vec<usize>| {
            let links = chain.iter().enumerate().map(|(link, &outer)| {
                let name = &self.nodes[outer].level.name;
                match chain.get(link + 1) {
                    Some(&inner) if self.needs_reader(outer, inner) => format!("Shared<{name}>"),
                    _ => name.to_string(),
                }
            });
            links.collect::<Vec<_>>().join(" < ")
        };
        let anywhere = self.nodes.iter().filter(|node| node.level.reads_anywhere());
        let anywhere = anywhere.map(|node| format!("Shared<{}> anywhere", node.level.name));
        chains.iter().map(spell).chain(anywhere).collect::<Vec<_>>().join("; ")
    }
}

fn join<'i>(names: impl Iterator<Item = &'i Ident>, separator: &str) -> String {
    names.map(Ident::to_string).collect::<Vec<_>>().join(separator)
}
