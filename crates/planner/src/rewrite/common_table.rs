//! Puts a WITH query that is read once in the place where it is read, so that conditions can reach into it.

use std::collections::HashMap;

use stampede_base::Result;
use stampede_plan::{ColumnId, Columns, Cte, CteId, Expr, Node, Operator};

use super::{Survey, each_child, take_node};

pub(crate) fn inline_common_tables(root: &mut Node, columns: &Columns, survey: &Survey) -> Result<()> {
    if survey.mentions.is_empty() {
        return Ok(());
    }
    Inliner { columns, survey, queries: HashMap::new() }.visit(root)
}

struct Inliner<'a> {
    columns: &'a Columns,
    survey: &'a Survey,
    /// The queries whose mention is still to be found, with their columns.
    queries: HashMap<CteId, (Node, Vec<ColumnId>)>,
}

impl Inliner<'_> {
    fn visit(&mut self, node: &mut Node) -> Result<()> {
        match &mut node.op {
            Operator::With(cte) if self.can_inline(cte, &node.inputs[0]) => {
                let mut query = take_node(&mut node.inputs[0]);
                self.visit(&mut query)?;
                self.queries.insert(cte.id, (query, std::mem::take(&mut cte.columns)));
                *node = take_node(&mut node.inputs[1]);
                self.visit(node)
            }
            Operator::CteScan { id, columns, .. } if let Some((query, sources)) = self.queries.remove(id) => {
                let copies = sources.into_iter().map(|source| Expr::column(source, self.columns[source].ty));
                *node = query.compute(columns.iter().copied().zip(copies).collect());
                Ok(())
            }
            _ => each_child(node, &mut |child| self.visit(child)),
        }
    }

    fn can_inline(&self, cte: &Cte, query: &Node) -> bool {
        self.survey.mentions.get(&cte.id.0) == Some(&1)
            && cte.is_materialized != Some(true)
            && !matches!(query.op, Operator::Recursive { .. })
            && !query.is_volatile()
    }
}
