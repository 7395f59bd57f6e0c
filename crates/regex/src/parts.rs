//! Compiles a pattern to its graph, and to the parts among which a match is divided.

use std::cell::OnceCell;
use std::ops::Range;

use stampede_base::Result;

use crate::automaton::Automaton;
use crate::graph::{Direction, Graph, Label, Stretch, Test};
use crate::parse::{Counts, Node, NodeId, Preference, Tree};

pub type PartId = usize;

pub struct Part {
    pub stretch: Stretch,
    pub traits: Traits,
    pub shape: Shape,
    automata: [OnceCell<Box<Automaton>>; 2],
}

impl Part {
    pub fn automaton(&self, direction: Direction) -> &Automaton {
        self.automata[direction as usize].get_or_init(|| Automaton::new(self.stretch, direction).into())
    }
}

pub enum Shape {
    /// How its text is divided makes no difference.
    Plain,
    Pair(PartId, PartId),
    Choice(Vec<PartId>),
    Group {
        number: usize,
        inner: PartId,
    },
    Repeat {
        inner: PartId,
        counts: Counts,
    },
    Reference {
        number: usize,
        counts: Counts,
    },
}

#[derive(Clone, Default)]
pub struct Traits {
    /// That of the first quantifier or choice in it.
    preference: Option<Preference>,
    /// Some of it has the other preference.
    is_mixed: bool,
    /// The numbers of the groups in it.
    pub groups: Range<usize>,
    /// It has a back reference.
    pub refers: bool,
}

impl Traits {
    fn preferring(preference: Option<Preference>) -> Self {
        Self { preference, ..Self::default() }
    }

    fn then(&self, next: &Self) -> Self {
        let clashes = self.preference.zip(next.preference).is_some_and(|(first, second)| first != second);
        let start = if self.groups.is_empty() { next.groups.start } else { self.groups.start };
        Self {
            preference: self.preference.or(next.preference),
            is_mixed: self.is_mixed || next.is_mixed || clashes,
            groups: start..self.groups.end.max(next.groups.end),
            refers: self.refers || next.refers,
        }
    }

    pub fn prefers_shorter(&self) -> bool {
        self.preference == Some(Preference::Shorter)
    }

    fn needs_dividing(&self) -> bool {
        self.refers || !self.groups.is_empty()
    }
}

pub struct Compiled {
    pub graph: Graph,
    pub parts: Vec<Part>,
    pub whole: PartId,
}

struct Compiler<'a> {
    nodes: &'a [Node],
    graph: Graph,
    parts: Vec<Part>,
    /// A group is being copied for a back reference, whose text need not pass the group's tests again.
    skips_tests: bool,
}

pub fn compile(Tree { nodes, root, sets, options, .. }: Tree) -> Result<Compiled> {
    let graph = Graph::new(sets, options);
    let mut compiler = Compiler { nodes: &nodes, graph, parts: Vec::new(), skips_tests: false };
    let whole = compiler.part(root)?;
    Ok(Compiled { graph: compiler.graph, parts: compiler.parts, whole })
}

impl Compiler<'_> {
    fn part(&mut self, node: NodeId) -> Result<PartId> {
        crate::check_depth()?;
        match self.nodes[node] {
            Node::Anchor(_) | Node::Lookaround { .. } if self.skips_tests => self.edge(Label::Nothing),
            Node::Set(set) => self.edge(Label::Character(set)),
            Node::Anchor(anchor) => self.edge(Label::Test(Test::Anchor(anchor))),
            Node::Lookaround { direction, is_wanted, inner } => {
                let part = self.part(inner)?;
                self.edge(Label::Test(Test::Lookaround { direction, is_wanted, part }))
            }
            Node::Sequence(ref items) => self.sequence(items),
            Node::Choice(ref branches) => self.choice(branches),
            Node::Group { number, inner } => {
                let inner = self.part(inner)?;
                let own = Traits { groups: number..number + 1, ..Traits::default() };
                let Part { stretch, traits, .. } = &self.parts[inner];
                Ok(self.add(*stretch, own.then(traits), Shape::Group { number, inner }))
            }
            Node::Repeat { inner, counts, preference } => self.repeat(inner, counts, preference),
            Node::Reference { number, group } => self.reference(number, group, Counts::ONCE, None),
        }
    }

    fn add(&mut self, stretch: Stretch, traits: Traits, shape: Shape) -> PartId {
        let shape = if traits.needs_dividing() { shape } else { Shape::Plain };
        self.parts.push(Part { stretch, traits, shape, automata: Default::default() });
        self.parts.len() - 1
    }

    fn edge(&mut self, label: Label) -> Result<PartId> {
        let stretch = self.graph.stretch()?;
        self.graph.connect(stretch.entry, label, stretch.exit);
        Ok(self.add(stretch, Traits::default(), Shape::Plain))
    }

    fn pair(&mut self, first: PartId, second: PartId) -> PartId {
        let (left, right) = (&self.parts[first], &self.parts[second]);
        self.graph.link(left.stretch.exit, right.stretch.entry);
        let stretch = Stretch { entry: left.stretch.entry, exit: right.stretch.exit };
        self.add(stretch, left.traits.then(&right.traits), Shape::Pair(first, second))
    }

    /// Neighbours of one preference, with no group among them, take their text together.
    fn sequence(&mut self, items: &[NodeId]) -> Result<PartId> {
        let (mut runs, mut open_run) = (Vec::new(), None::<PartId>);
        for &item in items {
            let next = self.part(item)?;
            let so_far = open_run.map(|run| self.parts[run].traits.clone()).unwrap_or_default();
            let together = so_far.then(&self.parts[next].traits);
            if together.is_mixed || together.needs_dividing() {
                runs.extend(open_run.take().into_iter().chain([next]));
            } else {
                open_run = Some(open_run.map_or(next, |run| self.pair(run, next)));
            }
        }
        let whole = runs.into_iter().chain(open_run).rev().reduce(|rest, run| self.pair(run, rest));
        whole.map_or_else(|| self.edge(Label::Nothing), Ok)
    }

    fn choice(&mut self, branches: &[NodeId]) -> Result<PartId> {
        let (stretch, mut traits) = (self.graph.stretch()?, Traits::preferring(Some(Preference::Longer)));
        let branches = branches.iter().map(|&branch| self.part(branch)).collect::<Result<Vec<_>>>()?;
        for branch in branches.iter().map(|&branch| &self.parts[branch]) {
            self.graph.link(stretch.entry, branch.stretch.entry);
            self.graph.link(branch.stretch.exit, stretch.exit);
            traits = traits.then(&branch.traits);
        }
        Ok(self.add(stretch, traits, Shape::Choice(branches)))
    }

    fn repeat(&mut self, node: NodeId, counts: Counts, preference: Option<Preference>) -> Result<PartId> {
        if counts.max == Some(0) {
            return self.edge(Label::Nothing);
        } else if let Node::Reference { number, group } = self.nodes[node] {
            return self.reference(number, group, counts, preference);
        }
        let inner = self.part(node)?;
        let traits = Traits::preferring(preference).then(&self.parts[inner].traits);
        if counts.min == 0 || traits.refers || !traits.needs_dividing() {
            let stretch = self.copies(node, Some(inner), counts)?;
            return Ok(self.add(stretch, traits, Shape::Repeat { inner, counts }));
        }
        // Groups show the last round alone, so the others are one plain part.
        let earlier =
            self.copies(node, None, Counts { min: counts.min - 1, max: counts.max.map(|max| max - 1) })?;
        let earlier = self.add(earlier, Traits::preferring(traits.preference), Shape::Plain);
        let whole = self.pair(earlier, inner);
        self.parts[whole].traits = traits;
        Ok(whole)
    }

    fn reference(
        &mut self,
        number: usize,
        group: NodeId,
        counts: Counts,
        preference: Option<Preference>,
    ) -> Result<PartId> {
        let skipped_tests = std::mem::replace(&mut self.skips_tests, true);
        let stretch = self.copies(group, None, counts)?;
        self.skips_tests = skipped_tests;
        let traits = Traits { refers: true, ..Traits::preferring(preference) };
        Ok(self.add(stretch, traits, Shape::Reference { number, counts }))
    }

    /// A chain of copies of `node`, of which `first` may be made already. Without a greatest count the last is a loop.
    fn copies(
        &mut self,
        node: NodeId,
        mut first: Option<PartId>,
        Counts { min, max }: Counts,
    ) -> Result<Stretch> {
        let (whole, count) = (self.graph.stretch()?, max.unwrap_or(min.max(1)));
        let mut end = whole.entry;
        for made in 0..count {
            let copy = first.take().map_or_else(|| self.part(node), Ok)?;
            let Stretch { entry, exit } = self.parts[copy].stretch;
            if made >= min {
                self.graph.link(end, whole.exit);
            }
            if max.is_none() && made + 1 == count {
                self.graph.link(exit, entry);
            }
            self.graph.link(std::mem::replace(&mut end, exit), entry);
        }
        self.graph.link(end, whole.exit);
        Ok(whole)
    }
}
