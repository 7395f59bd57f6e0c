//! Gives each operator PostgreSQL's name for it, and its properties.

use stampede_base::Result;

use super::describe::{Describer, Place, Wording, conjunction};
use super::step::{Step, Value};
use crate::{
    Aggregate, Distribution, Frame, FrameBound, FrameExclusion, FrameUnit, Join, JoinKind, JoinMethod, Node,
    Operator, Window,
};

impl Describer<'_> {
    pub(super) fn operator(&self, node: &Node, wording: &Wording<'_>, place: Place<'_>) -> Result<Step> {
        let with = |node_type, label, value| {
            let mut step = Step::new(node_type);
            step.add(label, value);
            step
        };
        Ok(match &node.op {
            Operator::Scan(scan) => Step { is_parallel: place.is_parallel, ..self.scan(scan, wording)? },
            Operator::Values { rows, .. } => match rows.len() {
                0 => with("Result", "One-Time Filter", Value::Text("false".into())),
                1 => Step::new("Result"),
                _ => Step { title: "Values Scan on \"*VALUES*\"".into(), ..Step::new("Values Scan") },
            },
            Operator::Filter(_) => Step::new("Subquery Scan"),
            Operator::Compute(_) | Operator::With(_) => Step::new("Result"),
            Operator::Expand(expand) => match &expand.alias {
                Some(alias) => self.function_scan(expand, alias, wording)?,
                None => Step::new("ProjectSet"),
            },
            Operator::Join(join) => self::join(join, wording)?,
            Operator::Aggregate(aggregate) => {
                let is_split = place.is_parallel && super::implied::is_split(aggregate, node);
                self::aggregate(aggregate, if is_split { "Finalize" } else { "Simple" }, wording)?
            }
            Operator::Redistribute(distribution) => redistribute(distribution, wording)?,
            Operator::Window(window) => {
                let definition =
                    format!("w{} AS ({})", self.dictionary.window_number(node), definition(window, wording)?);
                with("WindowAgg", "Window", Value::Text(definition))
            }
            Operator::Sort { keys, .. } => with("Sort", "Sort Key", Value::List(wording.sort_keys(keys)?)),
            Operator::Unique(_) => Step::new("Unique"),
            Operator::Limit { .. } => Step::new("Limit"),
            Operator::Append { .. } => Step::new("Append"),
            Operator::Recursive { .. } => Step::new("Recursive Union"),
            Operator::CteScan { id, name, columns } => {
                let mut step =
                    Step::new(if self.dictionary.is_round(*id) { "WorkTable Scan" } else { "CTE Scan" });
                let alias = columns.first().and_then(|&column| self.dictionary.qualifier(column));
                self.name(&mut step, ("CTE Name", name), None, alias.unwrap_or(name));
                step
            }
            Operator::Gather { workers } => {
                let node_type = if node.inputs[0].is_sorted() { "Gather Merge" } else { "Gather" };
                with(node_type, "Workers Planned", Value::Count(*workers as u64))
            }
            Operator::LockRows(_) => Step::new("LockRows"),
            Operator::Insert(insert) => self.insert(insert, wording)?,
            Operator::Update(update) => self.modify("Update", &update.source),
            Operator::Delete(delete) => self.modify("Delete", &delete.source),
            Operator::Merge(merge) => self.merge(merge),
            Operator::CheckOption(_) => Step::new("Check Option"),
        })
    }
}

fn redistribute(distribution: &Distribution, wording: &Wording<'_>) -> Result<Step> {
    let mut step = Step::new("Redistribute");
    let strategy = match distribution {
        Distribution::Hash => "Hash",
        Distribution::Range(keys) => {
            step.add("Range Key", Value::List(wording.sort_keys(keys)?));
            "Range"
        }
    };
    step.identify("Strategy", strategy);
    Ok(step)
}

fn join(join: &Join, wording: &Wording<'_>) -> Result<Step> {
    let kind = match join.kind {
        JoinKind::Inner => "Inner",
        JoinKind::Left => "Left",
        JoinKind::Right => "Right",
        JoinKind::Full => "Full",
        JoinKind::Semi => "Semi",
        JoinKind::Anti => "Anti",
        JoinKind::RightSemi => "Right Semi",
        JoinKind::RightAnti => "Right Anti",
    };
    let (mut step, method, keys) = match &join.method {
        JoinMethod::NestedLoop | JoinMethod::Rescan => {
            (Step::new("Nested Loop"), "Nested Loop", [].as_slice())
        }
        JoinMethod::Hash(keys) | JoinMethod::AnyHash(keys) => {
            (Step::new("Hash Join"), "Hash", keys.as_slice())
        }
        JoinMethod::Merge(keys) => (Step::new("Merge Join"), "Merge", keys.as_slice()),
    };
    if join.kind != JoinKind::Inner {
        step.title = format!("{method} {kind} Join");
    }
    step.identify("Join Type", kind);
    let keys = keys.iter().map(|key| {
        let operator = if key.nulls_match { "IS NOT DISTINCT FROM" } else { "=" };
        Ok(format!("({} {operator} {})", wording.expr(&key.left)?, wording.expr(&key.right)?))
    });
    let label = if matches!(join.method, JoinMethod::Merge(_)) { "Merge Cond" } else { "Hash Cond" };
    let keys = keys.collect::<Result<Vec<_>>>()?;
    let is_any = matches!(join.method, JoinMethod::AnyHash(_));
    step.add(label, if is_any { Value::Text(format!("({})", keys.join(" OR "))) } else { conjunction(keys) });
    step.add("Join Filter", wording.conditions(&join.conditions)?);
    Ok(step)
}

pub(super) fn aggregate(aggregate: &Aggregate, mode: &'static str, wording: &Wording<'_>) -> Result<Step> {
    let mut step = Step::new("Aggregate");
    let (title, strategy) = match aggregate {
        _ if aggregate.keys.is_empty() => ("Aggregate", "Plain"),
        Aggregate { has_sorted_input: true, .. } => ("GroupAggregate", "Sorted"),
        _ => ("HashAggregate", "Hashed"),
    };
    step.title = if mode == "Simple" { title.into() } else { format!("{mode} {title}") };
    step.identify("Strategy", strategy);
    step.identify("Partial Mode", mode);
    let keys = wording.columns(aggregate.keys.iter().map(|&(id, _)| id))?;
    let Some(sets) = &aggregate.sets else {
        step.add("Group Key", Value::List(keys));
        return Ok(step);
    };
    let sets = sets.sets.iter().map(|set| set.iter().map(|&key| keys[key].as_str()).collect::<Vec<_>>());
    step.add("Grouping Sets", Value::List(sets.map(|set| format!("({})", set.join(", "))).collect()));
    Ok(step)
}

fn definition(window: &Window, wording: &Wording<'_>) -> Result<String> {
    let mut clauses = Vec::new();
    for (words, keys) in [("PARTITION BY", &window.partition), ("ORDER BY", &window.order)] {
        if !keys.is_empty() {
            clauses
                .push(format!("{words} {}", wording.columns(keys.iter().map(|key| key.column))?.join(", ")));
        }
    }
    clauses.extend(frame(&window.frame, wording)?);
    Ok(clauses.join(" "))
}

/// The default frame is not shown.
fn frame(frame: &Frame, wording: &Wording<'_>) -> Result<Option<String>> {
    let bound = |bound: &FrameBound, unbounded: &str| -> Result<String> {
        Ok(match bound {
            FrameBound::Unbounded => format!("UNBOUNDED {unbounded}"),
            FrameBound::Preceding(offset) => format!("{} PRECEDING", wording.expr(offset)?),
            FrameBound::CurrentRow => "CURRENT ROW".into(),
            FrameBound::Following(offset) => format!("{} FOLLOWING", wording.expr(offset)?),
        })
    };
    let unit = match frame.unit {
        FrameUnit::Rows => "ROWS",
        FrameUnit::Range => "RANGE",
        FrameUnit::Groups => "GROUPS",
    };
    let exclusion = match frame.exclusion {
        FrameExclusion::NoOthers => "",
        FrameExclusion::CurrentRow => " EXCLUDE CURRENT ROW",
        FrameExclusion::Group => " EXCLUDE GROUP",
        FrameExclusion::Ties => " EXCLUDE TIES",
    };
    let text = format!(
        "{unit} BETWEEN {} AND {}{exclusion}",
        bound(&frame.start, "PRECEDING")?,
        bound(&frame.end, "FOLLOWING")?
    );
    Ok((text != "RANGE BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW").then_some(text))
}
