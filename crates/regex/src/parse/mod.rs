//! Reads a pattern in the syntax that PostgreSQL calls advanced.

mod bracket;
mod escape;
mod tree;

use hashbrown::HashMap;
use stampede_base::{Error, Result};

use self::escape::Escape;
pub use self::tree::{Anchor, Counts, Node, NodeId, Preference, SetId, Tree};
use crate::class::Set;
use crate::graph::{Direction, MAX_STATES, too_complex};
use crate::{Options, malformed};

const MAX_COUNT: usize = 255;

struct Parser<'a> {
    rest: &'a str,
    tree: Tree,
    set_ids: HashMap<Set, SetId>,
    /// Parentheses capture nothing there.
    is_in_lookaround: bool,
}

pub fn parse(pattern: &str, options: Options) -> Result<Tree> {
    let tree = Tree { options, ..Tree::default() };
    let mut parser = Parser { rest: pattern, tree, set_ids: HashMap::new(), is_in_lookaround: false };
    parser.leading_options()?;
    parser.tree.root = parser.choice()?;
    if parser.rest.is_empty() { Ok(parser.tree) } else { Err(unbalanced_parentheses()) }
}

impl Parser<'_> {
    fn leading_options(&mut self) -> Result<()> {
        let given = self.tree.options;
        if given.is_literal {
            let has_others = given.ignores_spaces || given.stops_at_newline || given.anchors_at_newline;
            return if has_others { Err(malformed("invalid argument to regex function")) } else { Ok(()) };
        } else if self.take("***=") {
            self.tree.options.is_literal = true;
            return Ok(());
        }
        self.take("***:");
        if self.rest.strip_prefix("(?").is_some_and(|rest| rest.starts_with(char::is_alphabetic)) {
            self.take("(?");
            while !self.take(")") {
                if !self.next().map_or(Ok(false), |flag| self.tree.options.set(flag))? {
                    return Err(malformed("invalid embedded option"));
                }
            }
        }
        Ok(())
    }

    fn choice(&mut self) -> Result<NodeId> {
        crate::check_depth()?;
        let mut branches = vec![self.sequence()?];
        while self.take("|") {
            branches.push(self.sequence()?);
        }
        if let [only] = branches[..] { Ok(only) } else { self.add(Node::Choice(branches)) }
    }

    fn sequence(&mut self) -> Result<NodeId> {
        let mut items = Vec::new();
        while self.tree.options.is_literal
            && let Some(character) = self.next()
        {
            items.push(self.set(Set::of_code(character.into()))?);
        }
        self.skip_comments();
        while !self.rest.starts_with(['|', ')'])
            && let Some(first) = self.next()
        {
            items.push(self.item(first)?);
            self.skip_comments();
        }
        self.add(Node::Sequence(items))
    }

    /// An atom with its quantifier, or a constraint, which takes none.
    fn item(&mut self, first: char) -> Result<NodeId> {
        let at_newline = self.tree.options.anchors_at_newline;
        let atom = match first {
            '^' => return self.add(Node::Anchor(if at_newline { Anchor::LineStart } else { Anchor::Start })),
            '$' => return self.add(Node::Anchor(if at_newline { Anchor::LineEnd } else { Anchor::End })),
            '[' if self.take("[:<:]]") => return self.add(Node::Anchor(Anchor::WordStart)),
            '[' if self.take("[:>:]]") => return self.add(Node::Anchor(Anchor::WordEnd)),
            '(' if self.take("?=") => return self.lookaround(Direction::Forward, true),
            '(' if self.take("?!") => return self.lookaround(Direction::Forward, false),
            '(' if self.take("?<=") => return self.lookaround(Direction::Backward, true),
            '(' if self.take("?<!") => return self.lookaround(Direction::Backward, false),
            '(' if self.take("?:") || self.is_in_lookaround => self.enclosed()?,
            '(' => self.group()?,
            '*' | '+' | '?' => return Err(nothing_to_repeat()),
            '{' if self.is_at_digit() => return Err(nothing_to_repeat()),
            '[' => self.bracket().and_then(|set| self.set(set))?,
            '.' => self.set(self.all_but(Set::default()))?,
            '\\' => match self.escape()? {
                Escape::Anchor(anchor) => return self.add(Node::Anchor(anchor)),
                Escape::Code(code) => self.set(Set::of_code(code))?,
                Escape::Class(class, is_in) => {
                    self.set(Set { classes: vec![(class, is_in)], ..Set::default() })?
                }
                Escape::Reference(number) => self.reference(number)?,
            },
            character => self.set(Set::of_code(character.into()))?,
        };
        self.quantified(atom)
    }

    fn enclosed(&mut self) -> Result<NodeId> {
        let inner = self.choice()?;
        if self.take(")") { Ok(inner) } else { Err(unbalanced_parentheses()) }
    }

    fn group(&mut self) -> Result<NodeId> {
        self.tree.groups.push(None);
        let (number, inner) = (self.tree.groups.len(), self.enclosed()?);
        self.tree.groups[number - 1] = Some(inner);
        self.add(Node::Group { number, inner })
    }

    fn lookaround(&mut self, direction: Direction, is_wanted: bool) -> Result<NodeId> {
        let was_inside = std::mem::replace(&mut self.is_in_lookaround, true);
        let inner = self.enclosed()?;
        self.is_in_lookaround = was_inside;
        self.add(Node::Lookaround { direction, is_wanted, inner })
    }

    fn reference(&mut self, number: usize) -> Result<NodeId> {
        match self.tree.groups.get(number - 1) {
            Some(&Some(group)) if !self.is_in_lookaround => self.add(Node::Reference { number, group }),
            _ => Err(malformed("invalid backreference number")),
        }
    }

    fn quantified(&mut self, inner: NodeId) -> Result<NodeId> {
        self.skip_comments();
        let before = self.rest;
        let (min, max, has_preference) = match self.next() {
            Some('*') => (0, None, true),
            Some('+') => (1, None, true),
            Some('?') => (0, Some(1), true),
            Some('{') if self.is_at_digit() => self.bound()?,
            _ => {
                self.rest = before;
                return Ok(inner);
            }
        };
        let preference = if self.take("?") { Preference::Shorter } else { Preference::Longer };
        let preference = has_preference.then_some(preference);
        self.add(Node::Repeat { inner, counts: Counts { min, max }, preference })
    }

    /// The least and the greatest count, and whether they were written apart: `{2}` has no preference.
    fn bound(&mut self) -> Result<(usize, Option<usize>, bool)> {
        let min = self.count().unwrap_or_default();
        let is_range = self.take(",");
        let max = if is_range { self.count() } else { Some(min) };
        if self.rest.is_empty() {
            Err(malformed("braces {} not balanced"))
        } else if self.take("}") && (min..=MAX_COUNT).contains(&max.unwrap_or(min)) {
            Ok((min, max, is_range))
        } else {
            Err(malformed("invalid repetition count(s)"))
        }
    }

    fn count(&mut self) -> Option<usize> {
        let mut count = None::<usize>;
        while self.is_at_digit() {
            let digit = self.next()?.to_digit(10)? as usize;
            count = Some(count.unwrap_or(0).saturating_mul(10).saturating_add(digit));
        }
        count
    }

    /// The complement of `set`, as `.` and `[^…]` mean it.
    fn all_but(&self, mut set: Set) -> Set {
        set.ranges.extend(self.tree.options.stops_at_newline.then_some('\n'.into()..='\n'.into()));
        Set { is_negated: true, ..set }
    }

    fn set(&mut self, set: Set) -> Result<NodeId> {
        let sets = &mut self.tree.sets;
        let id = *self.set_ids.entry(set).or_insert_with_key(|set| {
            sets.push(set.clone());
            sets.len() - 1
        });
        self.add(Node::Set(id))
    }

    fn add(&mut self, node: Node) -> Result<NodeId> {
        self.tree.nodes.push(node);
        if self.tree.nodes.len() > MAX_STATES { Err(too_complex()) } else { Ok(self.tree.nodes.len() - 1) }
    }

    fn skip_comments(&mut self) {
        self.skip_spaces();
        while self.take("(?#") {
            self.skip_past(')');
            self.skip_spaces();
        }
    }

    fn skip_spaces(&mut self) {
        while self.tree.options.ignores_spaces {
            self.rest = self.rest.trim_start();
            if !self.take("#") {
                break;
            }
            self.skip_past('\n');
        }
    }

    fn skip_past(&mut self, end: char) {
        self.rest = self.rest.split_once(end).map_or("", |(_, rest)| rest);
    }

    fn is_at_digit(&mut self) -> bool {
        self.skip_spaces();
        self.rest.starts_with(|next: char| next.is_ascii_digit())
    }

    fn next(&mut self) -> Option<char> {
        self.rest.chars().next().inspect(|character| self.rest = &self.rest[character.len_utf8()..])
    }

    fn take(&mut self, prefix: &str) -> bool {
        self.rest.strip_prefix(prefix).map(|rest| self.rest = rest).is_some()
    }
}

fn unbalanced_parentheses() -> Error {
    malformed("parentheses () not balanced")
}

fn nothing_to_repeat() -> Error {
    malformed("quantifier operand invalid")
}
