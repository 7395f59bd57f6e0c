//! Regular expressions. `README.md` has the rules by which a match is chosen, and the steps that find it.

mod automaton;
mod capture;
mod class;
mod graph;
mod options;
mod parse;
mod parts;

use std::ops::Range;

use memchr::memmem::Finder;
use stampede_base::backend::check_interrupts;
use stampede_base::sqlstate::INVALID_REGULAR_EXPRESSION;
use stampede_base::{Error, Result, stack};

use self::automaton::Automaton;
use self::capture::Divider;
use self::graph::{Direction, Graph, too_complex};
pub use self::options::Options;
use self::parts::{Compiled, Part, PartId};

/// Where the whole match lies, and then each group. One that took no part in the match is `None`.
pub type Groups = Vec<Option<Range<usize>>>;

/// It learns from each text that it reads, so it belongs to one thread.
pub struct Regex {
    graph: Graph,
    parts: Vec<Part>,
    whole: PartId,
    /// Runs the whole pattern from every position at once.
    search: Automaton,
    group_count: usize,
    /// It matches only at the start of the text.
    is_anchored: bool,
    /// Finds the text with which every match starts.
    prefix: Option<Finder<'static>>,
}

impl Regex {
    pub fn new(pattern: &str, options: Options) -> Result<Self> {
        let tree = parse::parse(pattern, options)?;
        let (is_anchored, prefix, group_count) = (tree.is_anchored(), tree.prefix(), tree.groups.len());
        let Compiled { graph, parts, whole } = parts::compile(tree)?;
        Ok(Self {
            search: Automaton::searching(parts[whole].stretch),
            prefix: (!prefix.is_empty()).then(|| Finder::new(&prefix).into_owned()),
            graph,
            parts,
            whole,
            group_count,
            is_anchored,
        })
    }

    pub fn is_match(&self, text: &str) -> Result<bool> {
        let whole = &self.parts[self.whole];
        if whole.traits.refers {
            self.find(text, 0, false, &mut Groups::new())
        } else if self.is_anchored {
            whole.automaton(Direction::Forward).has_end(self, text, 0)
        } else {
            Ok(self.search.earliest_start(self, text, 0)?.is_some())
        }
    }

    /// Finds the first match that starts at the byte `from` or later. The groups after the first are right only if
    /// the caller `needs_groups`.
    pub fn find(&self, text: &str, mut from: usize, needs_groups: bool, groups: &mut Groups) -> Result<bool> {
        groups.clear();
        groups.resize(self.group_count + 1, None);
        let mut divider = Divider { regex: self, text, groups };
        if self.is_anchored {
            return Ok(from == 0 && divider.match_at(0, needs_groups)?);
        }
        while from <= text.len()
            && let Some(starts) = self.search.earliest_start(self, text, from)?
        {
            for start in starts.clone().filter(|&start| text.is_char_boundary(start)) {
                check_interrupts()?;
                if divider.match_at(start, needs_groups)? {
                    return Ok(true);
                }
            }
            from = (starts.end..=text.len()).find(|&next| text.is_char_boundary(next)).unwrap_or(usize::MAX);
        }
        Ok(false)
    }
}

fn malformed(reason: &str) -> Error {
    Error::new(INVALID_REGULAR_EXPRESSION, format!("invalid regular expression: {reason}"))
}

/// As in PostgreSQL, a pattern that nests too deeply is the pattern's fault, and not the statement's.
fn check_depth() -> Result<()> {
    stack::check_depth().map_err(|_| too_complex())
}
