//! A path's predicates, which are true, false or unknown (`None`).

use std::cmp::Ordering;

use stampede_base::backend::check_interrupts;
use stampede_base::{Result, stack};
use stampede_types::json::path::Expr;
use stampede_types::json::{Document, Jsonb, Shape};

use super::Query;
use super::moment::Moment;
use super::walk::{Walk, unless_suppressed};
use crate::text::regex::is_match;

impl Walk<'_> {
    pub fn test(self, predicate: &Expr) -> Result<Option<bool>> {
        stack::check_depth()?;
        Ok(match predicate {
            Expr::Not(operand) => self.test(operand)?.map(|holds| !holds),
            Expr::IsUnknown(operand) => Some(self.test(operand)?.is_none()),
            Expr::Exists(operand) => unless_suppressed(self.exists(operand))?,
            Expr::Binary(operator @ ("&&" | "||"), operands) => {
                let (deciding, left) = (Some(*operator == "||"), self.test(&operands[0])?);
                let right = if left == deciding { left } else { self.test(&operands[1])? };
                if right == deciding { right } else { left.and(right) }
            }
            Expr::Binary(operator, operands) => self.test_pairs(operator, operands)?,
            Expr::LikeRegex { text, pattern, flags } => {
                let Some(texts) = unless_suppressed(self.operands(text))? else { return Ok(None) };
                let flags = regex_flags(flags);
                self.any(texts.iter().map(|item| {
                    let text = string_of(item).and_then(|text| str::from_utf8(text).ok());
                    text.map(|text| is_match(self.query.call, text, pattern, Some(&flags))).transpose()
                }))?
            }
            _ => None,
        })
    }

    fn test_pairs(self, operator: &str, [left, right]: &[Expr; 2]) -> Result<Option<bool>> {
        if let Some((left, right)) = self.lone_item(left).zip(self.lone_item(right)) {
            return compare(self.query, operator, left, right);
        }
        let Some(lefts) = unless_suppressed(self.operands(left))? else { return Ok(None) };
        let rights = if operator == "starts with" { self.sequence(right) } else { self.operands(right) };
        let Some(rights) = unless_suppressed(rights)? else { return Ok(None) };
        let pairs = lefts.iter().flat_map(|left| rights.iter().map(move |right| (left, right)));
        self.any(pairs.map(|(left, right)| {
            check_interrupts().and_then(|()| compare(self.query, operator, left, right))
        }))
    }

    /// In a lax path one true outcome decides, and in a strict path one unknown outcome does.
    fn any(self, outcomes: impl Iterator<Item = Result<Option<bool>>>) -> Result<Option<bool>> {
        let (deciding, mut so_far) = ((!self.is_strict).then_some(true), Some(false));
        for outcome in outcomes {
            match outcome? {
                Some(false) => {}
                outcome if outcome == deciding => return Ok(outcome),
                outcome => so_far = outcome,
            }
        }
        Ok(so_far)
    }
}

fn string_of(item: Jsonb<'_>) -> Option<&[u8]> {
    item.as_string().filter(|_| Moment::of_item(item).is_none())
}

fn compare(query: Query, operator: &str, left: Jsonb, right: Jsonb) -> Result<Option<bool>> {
    let order = match ((left.shape(), right.shape()), (Moment::of_item(left), Moment::of_item(right))) {
        _ if operator == "starts with" => {
            return Ok(string_of(left).zip(string_of(right)).map(|(text, prefix)| text.starts_with(prefix)));
        }
        ((Shape::Null, Shape::Null), _) => Some(Ordering::Equal),
        ((Shape::Null, _) | (_, Shape::Null), _) => return Ok(Some(operator == "!=")),
        (_, (Some(left), Some(right))) => left.compare(right, query)?,
        ((shape, other), (None, None)) if shape == other && shape.is_scalar() => {
            Some(left.compare_shallow(right))
        }
        _ => None,
    };
    Ok(order.map(|order| match operator {
        "==" => order.is_eq(),
        "!=" => order.is_ne(),
        "<" => order.is_lt(),
        "<=" => order.is_le(),
        ">" => order.is_gt(),
        _ => order.is_ge(),
    }))
}

/// XQuery's flags, as those of `regexp_like`.
fn regex_flags(flags: &str) -> String {
    let mode = match (flags.contains('s'), flags.contains('m')) {
        // A literal pattern takes no rule for newlines.
        _ if flags.contains('q') => 'q',
        (false, false) => 'p',
        (false, true) => 'n',
        (true, false) => 's',
        (true, true) => 'w',
    };
    flags.chars().filter(|&flag| flag == 'i').chain([mode]).collect()
}
