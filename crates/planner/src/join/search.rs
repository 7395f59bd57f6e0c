//! Searches for the cheapest order of joins: exhaustively for a few leaves, and greedily for many.
//!
//! Two inputs that no condition links are joined only when nothing else is left.

use stampede_base::{Error, Result, backend};

use super::graph::{Graph, Leaves, each};
use super::method::{Costing, Shape, Tree};
use crate::build::{Planner, Want};
use crate::estimate::cost::{of_first_rows, penalty};

/// The exhaustive search tries up to 3 to the power of this many pairs.
const MAX_EXHAUSTIVE_LEAVES: usize = 10;

/// Trees name their inputs by position here. The first trees are the leaves.
pub(super) struct Found {
    pub trees: Vec<Tree>,
    pub root: usize,
    /// The leftmost leaf gives the wanted order, and every join keeps it.
    pub is_ordered: bool,
}

pub(super) fn search(planner: &Planner<'_>, graph: &Graph, want: Want<'_>) -> Result<Found> {
    let mut costing = Costing::new(planner, graph, want.columns);
    let root = match graph.leaves.len() {
        _ if planner.context.settings.join_collapse_limit == 1 => as_written(&mut costing, graph)?,
        ..=MAX_EXHAUSTIVE_LEAVES => exhaustive(&mut costing, graph)?,
        _ => None,
    };
    let root = root.map_or_else(|| greedy(&mut costing, graph), Ok)?;
    let Tree { estimate, penalty: unordered_penalty, .. } = costing.trees[root];
    let settings = planner.context.settings;
    let sort_cost = if want.order.is_empty() {
        0.0
    } else {
        settings.sort_cost(estimate.rows, want.rows) + penalty(settings.enable_sort)
    };
    let cost =
        unordered_penalty + sort_cost + of_first_rows(estimate, want.rows.filter(|_| want.order.is_empty()));
    let mut best = (root, false, cost);
    for first in
        (0..graph.leaves.len()).filter(|_| want.rows.is_some() && graph.leaves.len() <= MAX_EXHAUSTIVE_LEAVES)
    {
        if let Some(chain) = chain_of_lookups(&mut costing, graph, first, want)? {
            let cost = costing.trees[chain].penalty + of_first_rows(costing.trees[chain].estimate, want.rows);
            best = if cost < best.2 { (chain, true, cost) } else { best };
        }
    }
    Ok(Found { trees: costing.trees, root: best.0, is_ordered: best.1 })
}

fn as_written(costing: &mut Costing<'_>, graph: &Graph) -> Result<Option<usize>> {
    let mut root = 0;
    for leaf in 1..graph.leaves.len() {
        let Some(tree) = costing.either_way(root, leaf)? else { return Ok(None) };
        root = costing.keep(tree);
    }
    Ok(Some(root))
}

/// Finds the best tree for each linked set of leaves, from those for its subsets.
fn exhaustive(costing: &mut Costing<'_>, graph: &Graph) -> Result<Option<usize>> {
    let mut best: Vec<Option<usize>> = vec![None; 1 << graph.leaves.len()];
    (0..graph.leaves.len()).for_each(|leaf| best[1 << leaf] = Some(leaf));
    for set in (1..best.len()).filter(|set| !set.is_power_of_two()) {
        let mut cheapest: Option<Tree> = None;
        let subsets =
            std::iter::successors(Some(set), |part| Some((part - 1) & set).filter(|&part| part != 0));
        for part in subsets.skip(1) {
            if let (Some(left), Some(right)) = (best[part], best[set ^ part])
                && costing.are_linked(left, right)
                && let Some(tree) = costing.join(left, right, cheapest.map(|tree| tree.estimate.rows))?
                && cheapest.is_none_or(|cheapest| tree.cost() <= cheapest.cost())
            {
                cheapest = Some(tree);
            }
        }
        best[set] = cheapest.map(|tree| costing.keep(tree));
    }
    Ok(best[best.len() - 1])
}

/// Keeps joining the two trees that give the fewest rows.
fn greedy(costing: &mut Costing<'_>, graph: &Graph) -> Result<usize> {
    let (mut roots, mut candidates) = (Vec::<usize>::new(), Vec::<Tree>::new());
    let mut newest: Vec<usize> = (0..graph.leaves.len()).collect();
    loop {
        backend::check_interrupts()?;
        for tree in newest.drain(..) {
            for &other in &roots {
                if costing.are_linked(other, tree) || costing.are_linked(tree, other) {
                    candidates.extend(costing.either_way(other, tree)?);
                }
            }
            roots.push(tree);
        }
        if let [root] = roots[..] {
            return Ok(root);
        }
        let chosen = match smallest(&candidates) {
            Some(tree) => tree,
            None => smallest_product(costing, &mut roots)?,
        };
        candidates.retain(|candidate| candidate.leaves & chosen.leaves == 0);
        roots.retain(|&root| costing.trees[root].leaves & chosen.leaves == 0);
        newest.push(costing.keep(chosen));
    }
}

fn smallest(trees: &[Tree]) -> Option<Tree> {
    trees
        .iter()
        .copied()
        .min_by(|a, b| a.estimate.rows.total_cmp(&b.estimate.rows).then(a.cost().total_cmp(&b.cost())))
}

fn smallest_product(costing: &mut Costing<'_>, roots: &mut [usize]) -> Result<Tree> {
    roots.sort_by(|&a, &b| costing.trees[a].estimate.rows.total_cmp(&costing.trees[b].estimate.rows));
    for (position, &larger) in roots.iter().enumerate() {
        for &smaller in &roots[..position] {
            if let Some(tree) = costing.either_way(larger, smaller)? {
                return Ok(tree);
            }
        }
    }
    Err(Error::internal("no order of joins is possible"))
}

/// Reads `first` in the wanted order, and looks up each other leaf by index or runs it if it is lateral. A LIMIT can
/// stop that early.
fn chain_of_lookups(
    costing: &mut Costing<'_>,
    graph: &Graph,
    first: usize,
    want: Want<'_>,
) -> Result<Option<usize>> {
    let Some(tree) = costing.ordered_leaf(first, want) else { return Ok(None) };
    let mut root = costing.keep(tree);
    loop {
        let rest: Leaves = graph.all() & !costing.trees[root].leaves;
        let mut steps = Vec::new();
        for leaf in each(rest) {
            steps.extend(match graph.leaves[leaf].is_lateral {
                true => costing.join(root, leaf, None)?.filter(Tree::is_loop),
                false => costing.lookup_join(root, leaf)?,
            });
        }
        match smallest(&steps) {
            Some(tree) => root = costing.keep(tree),
            None => {
                return Ok(
                    (rest == 0 && matches!(costing.trees[root].shape, Shape::Join { .. })).then_some(root)
                );
            }
        }
    }
}
