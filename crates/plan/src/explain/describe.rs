//! Cuts a plan into steps, and joins them up.

use stampede_base::{Result, stack};
use stampede_types::Formats;

use super::Options;
use super::names::{Dictionary, StepNames};
use super::step::{Run, Step, Value};
use crate::sql::Printer;
use crate::{Actuals, ColumnId, ColumnSet, Expr, ExprOp, Node, Operator, Plan, SortKey, Subquery};

pub(super) struct Describer<'a> {
    plan: &'a Plan,
    pub dictionary: Dictionary<'a>,
    pub options: Options,
    actuals: Option<&'a Actuals>,
    formats: &'a Formats,
}

/// Where a node stands in the plan.
#[derive(Clone, Copy)]
pub(super) struct Place<'a> {
    /// The columns that the steps above read, in the order in which to list them.
    pub wanted: &'a [ColumnId],
    /// Workers share the node's rows.
    pub is_parallel: bool,
}

/// Prints the parts of one step.
pub(super) struct Wording<'a> {
    names: StepNames<'a>,
    formats: &'a Formats,
}

impl<'a> Describer<'a> {
    pub fn new(plan: &'a Plan, options: Options, actuals: Option<&'a Actuals>, formats: &'a Formats) -> Self {
        Self { plan, dictionary: Dictionary::of(plan), options, actuals, formats }
    }

    pub fn root(&self) -> Result<Step> {
        self.step(&self.plan.root, Place { wanted: &self.plan.output_columns(), is_parallel: false })
    }

    fn step(&self, top: &Node, place: Place<'_>) -> Result<Step> {
        stack::check_depth()?;
        if let Operator::With(cte) = &top.op {
            let mut query = self.step(&top.inputs[0], Place { wanted: &cte.columns, is_parallel: false })?;
            (query.relationship, query.subplan_name) = (Some("InitPlan"), Some(format!("CTE {}", cte.name)));
            let mut body = self.step(&top.inputs[1], place)?;
            body.children.insert(0, query);
            return Ok(body);
        }
        let nodes = nodes_of_step(top);
        let base = nodes[0];
        let wording = self.wording(&nodes);
        let mut step = self.operator(base, &wording, place)?;
        step.estimate = top.estimate;

        let filters = nodes
            .iter()
            .filter_map(|node| if let Operator::Filter(list) = &node.op { Some(list) } else { None });
        let of_scan = if let Operator::Scan(scan) = &base.op { Some(&scan.filter) } else { None };
        let label =
            if step.node_type == "Result" && base.inputs.is_empty() { "One-Time Filter" } else { "Filter" };
        step.add(label, wording.conditions(of_scan.into_iter().chain(filters).flatten())?);
        if let Some(actuals) = self.actuals {
            let measured: Vec<_> = nodes.iter().filter_map(|node| actuals.get(node)).collect();
            step.run = Some(measured.last().map(|&actual| Run::from(actual)).unwrap_or_default());
            measured.into_iter().for_each(|actual| step.add_facts(actual));
        }
        if self.options.verbose {
            let offered = top.offered_columns();
            let outputs = wording.columns(place.wanted.iter().copied().filter(|id| offered.contains(id)))?;
            step.properties.splice(..0, (!outputs.is_empty()).then_some(("Output", Value::List(outputs))));
        }
        let (once, repeated): (Vec<_>, Vec<_>) =
            subqueries_of(&nodes).into_iter().partition(|it| it.runs_once());
        step.children = self.subplans(&once, "InitPlan")?;
        step.children.extend(self.inputs(&nodes, &wording, place)?);
        step.children.extend(self.subplans(&repeated, "SubPlan")?);
        Ok(step)
    }

    fn wording(&self, nodes: &[&Node]) -> Wording<'_> {
        let qualifies_others = self.options.verbose || self.dictionary.relations > 1;
        let names = StepNames {
            dictionary: &self.dictionary,
            own: nodes.iter().flat_map(|node| node.op.defined_columns()).collect(),
            qualifies_own: self.options.verbose,
            qualifies_others,
        };
        Wording { names, formats: self.formats }
    }

    fn subplans(&self, subqueries: &[&Subquery], relationship: &'static str) -> Result<Vec<Step>> {
        let describe = |subquery: &&Subquery| {
            let subplan_name = Some(self.dictionary.subplan_name(subquery));
            let step = self.step(&subquery.root, Place { wanted: &subquery.outputs, is_parallel: false })?;
            Ok(Step { relationship: Some(relationship), subplan_name, ..step })
        };
        subqueries.iter().map(describe).collect()
    }

    fn inputs(&self, nodes: &[&Node], wording: &Wording<'_>, place: Place<'_>) -> Result<Vec<Step>> {
        let base = nodes[0];
        let mut wanted = Vec::new();
        if self.options.verbose {
            let mut read: ColumnSet = nodes.iter().flat_map(|node| node.op.read_columns()).collect();
            read.retain(|id| !place.wanted.contains(id));
            wanted.extend(place.wanted.iter().copied().chain(read));
        }

        let describe = |(position, input): (usize, &Node)| {
            let is_parallel = match base.op {
                Operator::Gather { .. } => true,
                Operator::Join(ref join) => place.is_parallel && (position == 0 || !join.method.is_loop()),
                _ => place.is_parallel,
            };
            let step = self.step(input, Place { wanted: &wanted, is_parallel })?;
            let mut step = super::implied::around_input(base, position, step, is_parallel, wording)?;
            step.relationship = Some(match base.op {
                Operator::Append { .. } => "Member",
                _ if position == 0 => "Outer",
                _ => "Inner",
            });
            Ok(step)
        };
        match &base.op {
            Operator::Expand(expand) if expand.alias.is_some() => Ok(Vec::new()),
            _ => base.inputs.iter().enumerate().map(describe).collect(),
        }
    }
}

/// The nodes that show as one step, lowest first.
fn nodes_of_step(top: &Node) -> Vec<&Node> {
    let joins_input = |node: &Node| match node.op {
        Operator::Compute(_) | Operator::Filter(_) => !matches!(
            node.inputs[0].op,
            Operator::Sort { .. }
                | Operator::Limit { .. }
                | Operator::Unique(_)
                | Operator::With(_)
                | Operator::LockRows(_)
        ),
        _ => false,
    };
    let mut nodes: Vec<_> =
        std::iter::successors(Some(top), |node| joins_input(node).then(|| &node.inputs[0])).collect();
    nodes.reverse();
    nodes
}

/// The subqueries that the nodes run. Rechecks repeat conditions that are shown below, so they are left out.
fn subqueries_of<'a>(nodes: &[&'a Node]) -> Vec<&'a Subquery> {
    let exprs = nodes.iter().flat_map(|node| match &node.op {
        Operator::Update(update) => update.assignments.iter().map(|assignment| &assignment.value).collect(),
        Operator::Delete(_) | Operator::LockRows(_) => Vec::new(),
        op => op.exprs(),
    });
    let mut subqueries = Vec::new();
    for expr in exprs {
        expr.walk(&mut |expr| {
            if let ExprOp::Subquery(subquery) = &expr.op {
                subqueries.push(&**subquery);
            }
        });
    }
    subqueries
}

impl Wording<'_> {
    pub fn text(&self, print: impl FnOnce(&mut Printer<'_>) -> Result<()>) -> Result<String> {
        Printer::new(&self.names, self.formats).text_of(print)
    }

    pub fn expr(&self, expr: &Expr) -> Result<String> {
        self.text(|printer| printer.expr(expr))
    }

    pub fn conditions<'e>(&self, conditions: impl IntoIterator<Item = &'e Expr>) -> Result<Value> {
        Ok(conjunction(conditions.into_iter().map(|condition| self.expr(condition)).collect::<Result<_>>()?))
    }

    pub fn columns(&self, columns: impl IntoIterator<Item = ColumnId>) -> Result<Vec<String>> {
        columns.into_iter().map(|id| self.text(|printer| printer.column(id))).collect()
    }

    pub fn sort_keys(&self, keys: &[SortKey]) -> Result<Vec<String>> {
        keys.iter()
            .map(|key| self.text(|printer| printer.column(key.column).map(|()| printer.order(key.order))))
            .collect()
    }
}

pub(super) fn conjunction(mut conditions: Vec<String>) -> Value {
    Value::Text(match conditions.len() {
        0 | 1 => conditions.pop().unwrap_or_default(),
        _ => format!("({})", conditions.join(" AND ")),
    })
}
