//! The states of a pattern, and the edges between them.

use hashbrown::HashMap;
use smallvec::SmallVec;
use stampede_base::{Error, Result};

use crate::class::{Class, Set};
use crate::parse::{Anchor, SetId};
use crate::parts::PartId;
use crate::{Options, malformed};

pub const MAX_STATES: usize = 200_000;

pub type StateId = u32;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Direction {
    Forward,
    Backward,
}

/// What it takes to pass an edge.
#[derive(Clone, Copy)]
pub enum Label {
    Nothing,
    Character(SetId),
    Test(Test),
}

/// A condition on a position.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Test {
    Anchor(Anchor),
    Lookaround { direction: Direction, is_wanted: bool, part: PartId },
}

/// The states between two.
#[derive(Clone, Copy)]
pub struct Stretch {
    pub entry: StateId,
    pub exit: StateId,
}

type Edges = SmallVec<[(Label, StateId); 1]>;

pub struct Graph {
    /// For each state, in each direction.
    edges: Vec<[Edges; 2]>,
    pub sets: Vec<Set>,
    pub options: Options,
    /// ASCII characters that no set tells apart are of one kind.
    pub kind_of_ascii: [u8; 128],
    pub kind_count: usize,
}

impl Graph {
    pub fn new(sets: Vec<Set>, options: Options) -> Self {
        let mut kinds = HashMap::<Vec<bool>, u8>::new();
        let kind_of_ascii = std::array::from_fn(|code| {
            let memberships = sets.iter().map(|set| set.contains(char::from(code as u8), options)).collect();
            let next = kinds.len() as u8;
            *kinds.entry(memberships).or_insert(next)
        });
        Self { edges: Vec::new(), sets, options, kind_of_ascii, kind_count: kinds.len() }
    }

    /// Two new states, with no edge yet.
    pub fn stretch(&mut self) -> Result<Stretch> {
        let entry = self.edges.len() as StateId;
        self.edges.resize_with(self.edges.len() + 2, Default::default);
        if self.edges.len() > MAX_STATES {
            Err(too_complex())
        } else {
            Ok(Stretch { entry, exit: entry + 1 })
        }
    }

    pub fn connect(&mut self, from: StateId, label: Label, to: StateId) {
        self.edges[from as usize][Direction::Forward as usize].push((label, to));
        self.edges[to as usize][Direction::Backward as usize].push((label, from));
    }

    pub fn link(&mut self, from: StateId, to: StateId) {
        self.connect(from, Label::Nothing, to);
    }

    pub fn edges(&self, state: StateId, direction: Direction) -> &[(Label, StateId)] {
        &self.edges[state as usize][direction as usize]
    }

    pub fn is_at(&self, anchor: Anchor, text: &str, position: usize) -> bool {
        let words = || {
            let (before, after) = text.split_at(position);
            [before.chars().next_back(), after.chars().next()]
                .map(|next| next.is_some_and(|next| Class::Word.contains(next, self.options)))
        };
        match anchor {
            Anchor::Start => position == 0,
            Anchor::End => position == text.len(),
            Anchor::LineStart => position == 0 || text.as_bytes()[position - 1] == b'\n',
            Anchor::LineEnd => text.as_bytes().get(position).is_none_or(|&next| next == b'\n'),
            Anchor::WordStart => words() == [false, true],
            Anchor::WordEnd => words() == [true, false],
            Anchor::WordEdge => matches!(words(), [before, after] if before != after),
            Anchor::NoWordEdge => matches!(words(), [before, after] if before == after),
        }
    }
}

pub fn too_complex() -> Error {
    malformed("regular expression is too complex")
}
