//! What each column and subquery of a plan is called.

use std::cell::RefCell;
use std::collections::HashMap;

use stampede_base::Result;

use crate::sql::{Meaning, Names};
use crate::{ColumnId, ColumnSet, Columns, ConflictAction, CteId, Node, Operator, Plan, Subquery};

/// What holds for the whole plan.
pub(super) struct Dictionary<'a> {
    columns: &'a Columns,
    definitions: HashMap<ColumnId, Meaning<'a>>,
    /// Columns that print as another: those of an Append are its first input's.
    synonyms: HashMap<ColumnId, ColumnId>,
    /// With more than one table or function, columns are qualified.
    pub relations: usize,
    windows: Vec<&'a Node>,
    /// The names under which recursive queries read their last round.
    rounds: Vec<CteId>,
    common_tables: Vec<&'a crate::Cte>,
    /// By address, in the order in which they were first named.
    subqueries: RefCell<Vec<usize>>,
}

impl<'a> Dictionary<'a> {
    pub fn of(plan: &'a Plan) -> Self {
        let mut dictionary = Self {
            columns: &plan.columns,
            definitions: HashMap::new(),
            synonyms: HashMap::new(),
            relations: 0,
            windows: Vec::new(),
            rounds: Vec::new(),
            common_tables: Vec::new(),
            subqueries: RefCell::default(),
        };
        plan.root.walk(&mut |node| dictionary.add(node));
        dictionary
    }

    pub fn qualifier(&self, column: ColumnId) -> Option<&str> {
        self.columns[column].qualifier.as_deref()
    }

    pub fn is_round(&self, id: CteId) -> bool {
        self.rounds.contains(&id)
    }

    pub fn window_number(&self, node: &Node) -> usize {
        self.windows.iter().position(|&known| std::ptr::eq(known, node)).map_or(0, |position| position + 1)
    }

    pub fn subplan_name(&self, subquery: &Subquery) -> String {
        let (mut known, address) = (self.subqueries.borrow_mut(), std::ptr::from_ref(subquery).addr());
        let position = known.iter().position(|&other| other == address).unwrap_or_else(|| {
            known.push(address);
            known.len() - 1
        });
        format!("{} {}", if subquery.runs_once() { "InitPlan" } else { "SubPlan" }, position + 1)
    }

    fn add(&mut self, node: &'a Node) {
        let values =
            |columns: &'a [(ColumnId, _)]| columns.iter().map(|(id, value)| (*id, Meaning::Value(value)));
        match &node.op {
            Operator::Compute(columns) => self.definitions.extend(values(columns)),
            Operator::Values { columns, rows } if rows.len() == 1 => {
                self.definitions.extend(columns.iter().copied().zip(rows[0].iter().map(Meaning::Value)));
            }
            Operator::Values { rows, .. } => self.relations += usize::from(!rows.is_empty()),
            Operator::Aggregate(aggregate) => {
                self.definitions.extend(values(&aggregate.keys));
                self.definitions
                    .extend(aggregate.calls.iter().map(|call| (call.output, Meaning::Aggregate(call))));
            }
            Operator::Window(window) => {
                self.windows.push(node);
                let number = self.windows.len();
                self.definitions
                    .extend(window.calls.iter().map(|call| (call.output, Meaning::Window(call, number))));
            }
            Operator::Expand(expand) if expand.alias.is_none() => {
                self.definitions.extend(expand.calls.iter().map(|call| (call.output, Meaning::Set(call))));
            }
            Operator::Append { columns, sources } => {
                self.synonyms.extend(columns.iter().copied().zip(sources.iter().flatten().copied()));
            }
            Operator::With(cte) => self.common_tables.push(cte),
            // The planner's own WITH queries have columns without names.
            Operator::CteScan { id, columns, .. }
                if let Some(cte) = self.common_tables.iter().find(|it| it.id == *id) =>
            {
                let pairs = columns.iter().copied().zip(cte.columns.iter().copied());
                self.synonyms
                    .extend(pairs.filter(|&(own, source)| own != source && self.columns[own].name.is_none()));
                self.relations += 1;
            }
            Operator::Recursive { id, .. } => self.rounds.push(*id),
            Operator::Insert(insert) => {
                if let Some(ConflictAction::Update { .. }) = insert.on_conflict.as_ref().map(|it| &it.action)
                {
                    self.relations += 2;
                }
            }
            Operator::Scan(_) | Operator::Expand(_) | Operator::CteScan { .. } => self.relations += 1,
            _ => {}
        }
    }
}

/// The names as one step uses them.
pub(super) struct StepNames<'a> {
    pub dictionary: &'a Dictionary<'a>,
    /// The columns that the step itself defines.
    pub own: ColumnSet,
    pub qualifies_own: bool,
    pub qualifies_others: bool,
}

impl Names for StepNames<'_> {
    fn meaning(&self, column: ColumnId) -> Meaning<'_> {
        let Dictionary { columns, definitions, synonyms, .. } = self.dictionary;
        let column =
            std::iter::successors(Some(column), |id| synonyms.get(id).copied()).last().unwrap_or(column);
        definitions.get(&column).copied().unwrap_or_else(|| {
            let qualifies =
                if self.own.contains(&column) { self.qualifies_own } else { self.qualifies_others };
            let qualifier = columns[column].qualifier.as_deref().filter(|_| qualifies);
            Meaning::Named { qualifier, name: columns[column].name.as_deref().unwrap_or("?column?") }
        })
    }

    fn is_computed_earlier(&self, column: ColumnId) -> bool {
        !self.own.contains(&column)
    }

    fn subplan(&self, subquery: &Subquery) -> Result<String> {
        Ok(self.dictionary.subplan_name(subquery))
    }
}
