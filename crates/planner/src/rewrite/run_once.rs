//! Moves a condition's volatile subquery, if it reads no outer row, into a WITH query.
//!
//! Such a subquery has one result for the statement. Once the condition only reads that result, it is no longer
//! volatile, so an index or a join can serve `id IN (SELECT … FOR UPDATE SKIP LOCKED)`. The copy that rechecks a
//! changed row reads the same result, where it would have run the subquery again. The subquery of a row comparison
//! is moved even if it is not volatile, for the index's sake.

use std::mem::take;

use stampede_base::{Result, stack};
use stampede_plan::{Cte, CteId, Expr, ExprOp, Join, Node, Operator, Subquery, SubqueryKind, substitute};

use super::{each_child, each_subquery, take_node};

/// Clear of the binder's ids, which count up, and of those of shared subtrees, which count down.
const FIRST_ID: u32 = 1 << 31;

pub(crate) fn run_subqueries_once(root: &mut Node) -> Result<()> {
    Hoister::default().visit_as_place(None, root)
}

#[derive(Default)]
struct Hoister {
    /// Around the node at hand, outermost first.
    places: Vec<Place>,
    count: u32,
}

/// Where new WITH queries can go: around the statement, or around the body of a WITH query that they read.
struct Place {
    below: Option<CteId>,
    /// Each comes after those that it reads.
    queries: Vec<(Cte, Node)>,
}

impl Place {
    fn offers(&self, id: CteId) -> bool {
        self.below == Some(id) || self.queries.iter().any(|(cte, _)| cte.id == id)
    }
}

impl Hoister {
    fn visit_as_place(&mut self, below: Option<CteId>, node: &mut Node) -> Result<()> {
        self.places.push(Place { below, queries: Vec::new() });
        self.visit(node)?;
        for (cte, query) in self.places.pop().into_iter().flat_map(|place| place.queries).rev() {
            *node = Node::new(Operator::With(cte), [query, take_node(node)]);
        }
        Ok(())
    }

    fn visit(&mut self, node: &mut Node) -> Result<()> {
        stack::check_depth()?;
        if let Operator::With(cte) = &node.op {
            self.visit(&mut node.inputs[0])?;
            return self.visit_as_place(Some(cte.id), &mut node.inputs[1]);
        }
        each_child(node, &mut |child| self.visit(child))?;
        match &mut node.op {
            Operator::Filter(conditions) | Operator::Join(Join { conditions, .. }) => {
                *conditions = take(conditions).into_iter().flat_map(|it| self.hoist_named(it)).collect();
            }
            // A write has a copy of the conditions, for its recheck.
            op if op.writes() => {}
            _ => return Ok(()),
        }
        each_subquery(&mut node.op, &mut |subquery| {
            // EXISTS stops at a row, and no index can serve it.
            if subquery.kind != SubqueryKind::Exists && subquery.root.is_volatile() {
                self.hoist(subquery);
            }
            Ok(())
        })
    }

    /// A condition that names a subquery's result, as `(a, b) = (SELECT …)` does, is closed to indexes. Once the
    /// subquery is hoisted, each use can read the result for itself. Returns the conditions that then stand for it.
    fn hoist_named(&mut self, mut condition: Expr) -> Vec<Expr> {
        if let (&ExprOp::Let(name), [value, body]) = (&condition.op, &mut condition.args[..])
            && let ExprOp::Subquery(subquery) = &mut value.op
            && subquery.kind == SubqueryKind::Scalar
            && self.hoist(subquery)
        {
            body.rewrite(&mut substitute(&[(name, value.clone())]));
            return condition.args.remove(1).into_conjuncts();
        }
        vec![condition]
    }

    /// Returns whether it could.
    fn hoist(&mut self, Subquery { root, outputs, .. }: &mut Subquery) -> bool {
        let place = root.outer_columns().is_empty().then(|| self.outermost_place_for(root));
        let Some(place) = place.flatten() else { return false };
        let queries = &mut self.places[place].queries;
        // Only copies of one subquery have the same columns.
        let known = queries.iter().position(|(cte, _)| cte.columns == *outputs);
        let position = known.unwrap_or_else(|| {
            self.count += 1;
            let (id, name) = (CteId(FIRST_ID + self.count), format!("once_{}", self.count));
            let cte = Cte { id, name, columns: outputs.clone(), writes: false, is_materialized: Some(true) };
            queries.push((cte, take_node(root)));
            queries.len() - 1
        });
        let Cte { id, name, columns, .. } = queries[position].0.clone();
        *root = Node::new(Operator::CteScan { id, name, columns }, []);
        true
    }

    /// There is none for a query that reads the last round of a recursion around it.
    fn outermost_place_for(&self, query: &Node) -> Option<usize> {
        let (mut own, mut read) = (Vec::new(), Vec::new());
        query.walk(&mut |node| match node.op {
            Operator::With(Cte { id, .. }) => own.push(id),
            Operator::CteScan { id, .. } => read.push(id),
            _ => {}
        });
        read.into_iter().filter(|id| !own.contains(id)).try_fold(0, |outermost, id| {
            Some(self.places.iter().rposition(|place| place.offers(id))?.max(outermost))
        })
    }
}
