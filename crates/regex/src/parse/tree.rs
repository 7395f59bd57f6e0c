//! A pattern as it was written. Nodes name each other by position, so a deep tree is dropped without recursion.

use crate::Options;
use crate::class::Set;
use crate::graph::Direction;

pub type NodeId = usize;
pub type SetId = usize;

#[derive(Default)]
pub struct Tree {
    pub nodes: Vec<Node>,
    pub root: NodeId,
    pub sets: Vec<Set>,
    /// What each group holds, once it is closed.
    pub groups: Vec<Option<NodeId>>,
    /// With those that the pattern itself starts with.
    pub options: Options,
}

pub enum Node {
    Set(SetId),
    Anchor(Anchor),
    Lookaround { direction: Direction, is_wanted: bool, inner: NodeId },
    Sequence(Vec<NodeId>),
    Choice(Vec<NodeId>),
    Group { number: usize, inner: NodeId },
    Repeat { inner: NodeId, counts: Counts, preference: Option<Preference> },
    Reference { number: usize, group: NodeId },
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Anchor {
    Start,
    End,
    LineStart,
    LineEnd,
    WordStart,
    WordEnd,
    WordEdge,
    NoWordEdge,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Counts {
    pub min: usize,
    pub max: Option<usize>,
}

impl Counts {
    pub const ONCE: Self = Self { min: 1, max: Some(1) };

    pub fn allow(self, count: usize) -> bool {
        (self.min..=self.max.unwrap_or(usize::MAX)).contains(&count)
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Preference {
    Longer,
    Shorter,
}

impl Tree {
    pub fn is_anchored(&self) -> bool {
        matches!(self.items().next(), Some(Node::Anchor(Anchor::Start)))
    }

    /// The text with which every match starts.
    pub fn prefix(&self) -> String {
        let character = |node: &Node| match node {
            &Node::Set(set) if !self.options.ignores_case => self.sets[set].only(),
            _ => None,
        };
        self.items().map_while(character).collect()
    }

    /// There are none if the pattern is a choice.
    fn items(&self) -> impl Iterator<Item = &Node> {
        let items = if let Node::Sequence(items) = &self.nodes[self.root] { &items[..] } else { &[] };
        items.iter().map(|&item| &self.nodes[item])
    }
}
