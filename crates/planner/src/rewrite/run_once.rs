//! Moves a condition's volatile subquery, if it reads no outer row, into a WITH query.
//!
//! Such a subquery has one result for the statement. Once the condition only reads that result, it is no longer
//! volatile, so an index or a join can serve `id IN (SELECT … FOR UPDATE SKIP LOCKED)`. The copy that rechecks a
//! changed row reads the same result, where it would have run the subquery again.

use stampede_base::{Result, stack};
use stampede_plan::{Cte, CteId, Node, Operator, Subquery, SubqueryKind};

use super::{each_child, each_subquery, take_node};

/// Clear of the binder's ids, which count up, and of those of shared subtrees, which count down.
const FIRST_ID: u32 = 1 << 31;

pub(crate) fn run_volatile_subqueries_once(root: &mut Node) -> Result<()> {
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
        if !has_conditions(&node.op) {
            return Ok(());
        }
        each_subquery(&mut node.op, &mut |subquery| {
            self.hoist(subquery);
            Ok(())
        })
    }

    fn hoist(&mut self, subquery: &mut Subquery) -> Option<()> {
        let Subquery { kind, root, outputs } = subquery;
        // EXISTS stops at a row, and no index can serve it.
        if *kind == SubqueryKind::Exists || !root.is_volatile() || !root.outer_columns().is_empty() {
            return None;
        }
        let place = self.outermost_place_for(root)?;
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
        Some(())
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

/// Rechecks included.
fn has_conditions(op: &Operator) -> bool {
    matches!(op, Operator::Filter(_) | Operator::Join(_)) || op.writes()
}
