//! How many rows a set of leaves gives once joined. The answer does not depend on the order of the joins.
//!
//! Sizes are products of many factors, so they are summed as logarithms.

use stampede_plan::{Expr, JoinKind};

use super::graph::{Graph, Leaves, each, is_within, only};
use crate::estimate::{Estimator, clamp_rows, keys_selectivity};

/// An anti join is taken to keep at least this fraction of its rows.
const MIN_UNMATCHED: f64 = 0.1;

pub(super) struct Cardinality {
    /// For each leaf, by how much joining it multiplies the rows.
    leaves: Vec<f64>,
    /// The number of values of each member of each class.
    classes: Vec<Vec<(usize, f64)>>,
    edges: Vec<(Leaves, f64)>,
    /// For each leaf, the earlier leaves with which it shares several keys, and what that gives back of the
    /// reduction that independent keys would make.
    composite_keys: Vec<Vec<(usize, f64)>>,
}

impl Cardinality {
    pub fn new(graph: &Graph, estimator: Estimator<'_>) -> Self {
        let distinct = |leaf: usize, value: &Expr| {
            estimator.distinct(value).unwrap_or(f64::MAX).min(graph.leaves[leaf].source_rows)
        };
        let classes: Vec<Vec<_>> = (graph.classes.iter().filter(|class| !class.is_pinned))
            .map(|class| {
                class.members.iter().map(|(leaf, member)| (*leaf, distinct(*leaf, member).ln())).collect()
            })
            .collect();
        let edges = graph.edges.iter().map(|edge| {
            let fraction = estimator.fraction([&edge.condition])
                / estimator.fraction(&edge.implied).max(f64::MIN_POSITIVE);
            (edge.leaves, fraction.clamp(f64::MIN_POSITIVE, 1.0).ln())
        });
        let positions = 0..graph.leaves.len();
        Self {
            leaves: positions.clone().map(|position| growth(graph, position, estimator).ln()).collect(),
            composite_keys: positions.map(|position| composite_keys(graph, &classes, position)).collect(),
            edges: edges.collect(),
            classes,
        }
    }

    pub fn rows(&self, set: Leaves) -> f64 {
        let has = |leaf: usize| set & only(leaf) != 0;
        let mut sum: f64 = each(set).map(|leaf| self.leaves[leaf]).sum();
        for class in &self.classes {
            // The values of the member that has fewest are taken to be among those of all the others.
            let present = class.iter().filter(|(leaf, _)| has(*leaf)).map(|&(_, distinct)| distinct);
            sum -= present.clone().sum::<f64>() - present.reduce(f64::min).unwrap_or(0.0);
        }
        sum += self
            .edges
            .iter()
            .filter(|(leaves, _)| is_within(*leaves, set))
            .map(|(_, fraction)| fraction)
            .sum::<f64>();
        let given_back =
            each(set).filter_map(|leaf| self.composite_keys[leaf].iter().find(|(other, _)| has(*other)));
        clamp_rows((sum + given_back.map(|(_, factor)| factor).sum::<f64>()).exp())
    }
}

fn growth(graph: &Graph, position: usize, estimator: Estimator<'_>) -> f64 {
    let leaf = &graph.leaves[position];
    let (mut distincts, mut matches) = (Vec::new(), leaf.rows);
    for condition in &leaf.on {
        match graph.key_of(position, condition) {
            Some((own, _))
                if leaf.filters.iter().any(|it| graph.key_of(position, it).is_some_and(|it| it.0 == own)) => {
            }
            Some((own, other)) => {
                let own = estimator.distinct(own).unwrap_or(f64::MAX).min(leaf.source_rows);
                distincts.push(own.max(estimator.distinct(other).unwrap_or(1.0)));
            }
            None => matches *= estimator.fraction([condition]),
        }
    }
    let others = each(leaf.requires).map(|other| graph.leaves[other].source_rows).fold(1.0, f64::max);
    matches *= keys_selectivity(&distincts, leaf.source_rows.min(others));
    match leaf.kind {
        JoinKind::Left => matches.max(1.0),
        JoinKind::Semi => matches.clamp(f64::MIN_POSITIVE, 1.0),
        JoinKind::Anti => (1.0 - matches).max(MIN_UNMATCHED),
        _ => matches,
    }
}

fn composite_keys(graph: &Graph, classes: &[Vec<(usize, f64)>], position: usize) -> Vec<(usize, f64)> {
    let distinct_in =
        |class: &[(usize, f64)], leaf| class.iter().find(|(other, _)| *other == leaf).map(|&(_, it)| it);
    let own: Vec<_> =
        classes.iter().filter_map(|class| Some((class, distinct_in(class, position)?))).collect();
    let factor = |other: usize| {
        let shared: Vec<_> =
            own.iter().filter_map(|&(class, own)| Some(distinct_in(class, other)?.max(own).exp())).collect();
        let smaller_rows = graph.leaves[position].source_rows.min(graph.leaves[other].source_rows);
        (shared.len() > 1)
            .then(|| (other, (keys_selectivity(&shared, smaller_rows) * shared.iter().product::<f64>()).ln()))
    };
    (0..position).filter(|_| own.len() > 1).filter_map(factor).collect()
}
