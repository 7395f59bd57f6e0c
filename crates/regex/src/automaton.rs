//! Runs a stretch of the graph over a text, in all of its states at once.
//!
//! Each set of states that comes up gets a row, which remembers where each character leads. A row from which a test can
//! be reached only asks that test, and leads to a row that knows the outcome.

use std::cell::RefCell;
use std::ops::Range;

use hashbrown::{HashMap, HashSet};
use stampede_base::Result;
use stampede_base::backend::check_interrupts;

use crate::Regex;
use crate::graph::{Direction, Graph, Label, StateId, Stretch, Test};
use crate::parse::SetId;

const PATTERN_BUDGET_BYTES: usize = 4 << 20;
const MIN_BUDGET_BYTES: usize = 16 << 10;
const BYTES_BETWEEN_INTERRUPTS: usize = 1 << 16;

type RowId = u32;

const FIRST_ROW: RowId = 0;
const UNKNOWN: RowId = RowId::MAX;

pub struct Automaton {
    start: StateId,
    goal: StateId,
    direction: Direction,
    /// It starts again at each position.
    is_searching: bool,
    /// Only a lookaround runs while this is borrowed, and that is another part.
    table: RefCell<Table>,
}

#[derive(Default)]
struct Table {
    rows: Vec<Row>,
    ids: HashMap<Situation, RowId>,
    /// For each row, where each kind of ASCII character leads.
    after_ascii: Vec<RowId>,
    after_other: HashMap<(RowId, char), RowId>,
    size_bytes: usize,
}

#[derive(Clone, PartialEq, Eq, Hash)]
struct Situation {
    /// Where the last character has led, in order.
    states: Vec<StateId>,
    outcomes: Vec<(Test, bool)>,
}

struct Row {
    situation: Situation,
    test: Option<Test>,
    after_test: [RowId; 2],
    is_at_goal: bool,
    steps: Vec<(SetId, StateId)>,
}

impl Automaton {
    pub fn new(Stretch { entry, exit }: Stretch, direction: Direction) -> Self {
        let (start, goal) = if direction == Direction::Forward { (entry, exit) } else { (exit, entry) };
        Self { start, goal, direction, is_searching: false, table: RefCell::default() }
    }

    pub fn searching(stretch: Stretch) -> Self {
        Self { is_searching: true, ..Self::new(stretch, Direction::Forward) }
    }

    /// Whether the goal can be reached from `from`, anywhere in the text.
    pub fn has_end(&self, regex: &Regex, text: &str, from: usize) -> Result<bool> {
        let limit = if self.direction == Direction::Forward { text.len() } else { 0 };
        Ok(self.run(regex, text, from, limit, &mut |_| true)?.is_some())
    }

    /// The positions among which the leftmost match starts, if there is one.
    pub fn earliest_start(&self, regex: &Regex, text: &str, from: usize) -> Result<Option<Range<usize>>> {
        Ok(self.run(regex, text, from, text.len(), &mut |_| true)?.map(|span| span.start..span.end + 1))
    }

    /// Shows `stops_at` each position up to `limit` at which the goal is reached. If it stops at one, this gives
    /// the span to there from the last position at which no attempt was under way.
    pub fn run(
        &self,
        regex: &Regex,
        text: &str,
        mut position: usize,
        limit: usize,
        stops_at: &mut dyn FnMut(usize) -> bool,
    ) -> Result<Option<Range<usize>>> {
        let (graph, table) = (&regex.graph, &mut *self.table.borrow_mut());
        if table.rows.is_empty() {
            self.start_afresh(graph, table);
        }
        let (mut id, mut idle) = (FIRST_ROW, position);
        loop {
            if self.is_searching && id == FIRST_ROW {
                let rest = &text.as_bytes()[position..];
                let Some(skipped) = regex.prefix.as_ref().map_or(Some(0), |prefix| prefix.find(rest)) else {
                    return Ok(None);
                };
                position += skipped;
                idle = position;
            }
            while let Some(test) = table.rows[id as usize].test {
                id = self.after_test(graph, table, id, test, passes(regex, test, text, position)?);
            }
            let row = &table.rows[id as usize];
            if row.is_at_goal && stops_at(position) {
                return Ok(Some(idle..position));
            } else if position == limit || row.steps.is_empty() && !self.is_searching {
                return Ok(None);
            }
            let Some(character) = self.read(text, &mut position) else { return Ok(None) };
            let known = match graph.kind_of_ascii.get(character as usize) {
                Some(&kind) => table.after_ascii[id as usize * graph.kind_count + usize::from(kind)],
                None => table.after_other.get(&(id, character)).copied().unwrap_or(UNKNOWN),
            };
            if known == UNKNOWN || position % BYTES_BETWEEN_INTERRUPTS < character.len_utf8() {
                check_interrupts()?;
            }
            id = if known == UNKNOWN { self.learn(regex, table, id, character) } else { known };
        }
    }

    #[inline]
    fn read(&self, text: &str, position: &mut usize) -> Option<char> {
        if self.direction == Direction::Forward {
            text[*position..].chars().next().inspect(|next| *position += next.len_utf8())
        } else {
            text[..*position].chars().next_back().inspect(|next| *position -= next.len_utf8())
        }
    }

    #[inline]
    fn after_test(&self, graph: &Graph, table: &mut Table, id: RowId, test: Test, outcome: bool) -> RowId {
        if table.rows[id as usize].after_test[usize::from(outcome)] == UNKNOWN {
            let mut situation = table.rows[id as usize].situation.clone();
            situation.outcomes.push((test, outcome));
            table.rows[id as usize].after_test[usize::from(outcome)] = self.row_of(graph, table, situation);
        }
        table.rows[id as usize].after_test[usize::from(outcome)]
    }

    /// Works out where a character leads.
    #[cold]
    fn learn(&self, regex: &Regex, table: &mut Table, id: RowId, character: char) -> RowId {
        let graph = &regex.graph;
        let steps = table.rows[id as usize].steps.iter();
        let taken = steps.filter(|&&(set, _)| graph.sets[set].contains(character, graph.options));
        let mut states: Vec<_> =
            taken.map(|&(_, to)| to).chain(self.is_searching.then_some(self.start)).collect();
        states.sort_unstable();
        let situation = Situation { states, outcomes: Vec::new() };
        let sharers = if self.is_searching { 2 } else { 4 * (regex.group_count + 1) };
        if table.size_bytes > MIN_BUDGET_BYTES.max(PATTERN_BUDGET_BYTES / sharers) {
            self.start_afresh(graph, table);
            return self.row_of(graph, table, situation);
        }
        let next = self.row_of(graph, table, situation);
        match graph.kind_of_ascii.get(character as usize) {
            Some(&kind) => table.after_ascii[id as usize * graph.kind_count + usize::from(kind)] = next,
            None => {
                table.after_other.insert((id, character), next);
                table.size_bytes += size_of::<(RowId, char, RowId)>();
            }
        }
        next
    }

    fn start_afresh(&self, graph: &Graph, table: &mut Table) {
        *table = Table::default();
        self.row_of(graph, table, Situation { states: vec![self.start], outcomes: Vec::new() });
    }

    fn row_of(&self, graph: &Graph, table: &mut Table, situation: Situation) -> RowId {
        *table.ids.entry(situation).or_insert_with_key(|situation| {
            let row = self.explore(graph, situation.clone());
            table.size_bytes += size_of::<Row>()
                + 2 * (size_of_val(&situation.states[..]) + size_of_val(&situation.outcomes[..]))
                + size_of_val(&row.steps[..])
                + graph.kind_count * size_of::<RowId>();
            table.after_ascii.resize(table.after_ascii.len() + graph.kind_count, UNKNOWN);
            table.rows.push(row);
            table.rows.len() as RowId - 1
        })
    }

    /// Follows every edge that takes no character.
    fn explore(&self, graph: &Graph, situation: Situation) -> Row {
        let (mut pending, mut seen) = (situation.states.clone(), HashSet::new());
        let mut row =
            Row { situation, test: None, after_test: [UNKNOWN; 2], is_at_goal: false, steps: Vec::new() };
        while let Some(state) = pending.pop() {
            row.is_at_goal |= state == self.goal;
            if state == self.goal || !seen.insert(state) {
                continue;
            }
            for &(label, to) in graph.edges(state, self.direction) {
                match label {
                    Label::Nothing => pending.push(to),
                    Label::Character(set) => row.steps.push((set, to)),
                    Label::Test(test) => match row.situation.outcomes.iter().find(|known| known.0 == test) {
                        Some(&(_, outcome)) => pending.extend(outcome.then_some(to)),
                        None => return Row { test: Some(test), steps: Vec::new(), ..row },
                    },
                }
            }
        }
        row
    }
}

#[inline]
fn passes(regex: &Regex, test: Test, text: &str, position: usize) -> Result<bool> {
    match test {
        Test::Anchor(anchor) => Ok(regex.graph.is_at(anchor, text, position)),
        Test::Lookaround { direction, is_wanted, part } => {
            crate::check_depth()?;
            check_interrupts()?;
            Ok(regex.parts[part].automaton(direction).has_end(regex, text, position)? == is_wanted)
        }
    }
}
