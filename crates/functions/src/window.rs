//! The ranking and value window functions. The executor computes them, since they read a whole partition.

use crate::declare::*;
use crate::{Body, Parameter};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum WindowFunction {
    RowNumber,
    Rank,
    DenseRank,
    PercentRank,
    CumeDist,
    Ntile,
    Lag,
    Lead,
    FirstValue,
    LastValue,
    NthValue,
}

pub(crate) fn declare(registry: &mut Registry) {
    use WindowFunction::*;
    let mut add = |name, parameters: &[Parameter], result, function| {
        registry.add(&[name], parameters, result, IMMUTABLE.called_on_null(), Body::Window(function));
    };
    add("row_number", &[], INT8, RowNumber);
    add("rank", &[], INT8, Rank);
    add("dense_rank", &[], INT8, DenseRank);
    add("percent_rank", &[], FLOAT8, PercentRank);
    add("cume_dist", &[], FLOAT8, CumeDist);
    add("ntile", &[INT4], INT4, Ntile);
    add("first_value", &[ANY_ELEMENT], ANY_ELEMENT, FirstValue);
    add("last_value", &[ANY_ELEMENT], ANY_ELEMENT, LastValue);
    add("nth_value", &[ANY_ELEMENT, INT4], ANY_ELEMENT, NthValue);
    for (name, function) in [("lag", Lag), ("lead", Lead)] {
        add(name, &[ANY_ELEMENT], ANY_ELEMENT, function);
        add(name, &[ANY_ELEMENT, INT4], ANY_ELEMENT, function);
        add(name, &[COMPATIBLE, INT4, COMPATIBLE], COMPATIBLE, function);
    }
}
