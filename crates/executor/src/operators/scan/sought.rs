//! Narrows a sequential scan to the pages that its conditions on the row id allow.

use std::ops::Range;
use std::sync::Arc;

use stampede_base::{PageNo, Result, RowId, backend};
use stampede_eval::{Predicate, Scalar};
use stampede_functions::Comparison;
use stampede_plan::{BoundTable, Expr};
use stampede_types::{Array, Type};
use stampede_vector::{BATCH_ROWS, Batch, Vector};

use super::own_columns;
use crate::compile::Compiler;
use crate::context::Context;

/// A read ends with a batch, so looking further ahead would be wasted.
const MAX_RUN_PAGES: usize = 64;

/// Whether [`Sought::sift`] applies the condition, so that the filter can do without it. A filter would take in
/// the whole list anew for each page.
pub(super) fn is_id_list(table: &BoundTable, condition: &Expr) -> bool {
    table.row_id_test(condition).is_some_and(|(_, value)| value.ty.is_array)
}

/// Whether it is `TABLESAMPLE SYSTEM`, which all rows of a page pass or none.
fn is_page_sample(table: &BoundTable, condition: &Expr) -> bool {
    condition.function().is_some_and(|function| function.draws_pages())
        && condition.args[0].as_column() == Some(table.row_id)
        && own_columns(table, &condition.args[1..]).is_empty()
        && !condition.is_volatile()
}

pub(super) struct RowIdTests {
    comparisons: Vec<(Comparison, Scalar, Type)>,
    sample: Option<Predicate>,
}

impl RowIdTests {
    pub fn compile(compiler: &mut Compiler<'_>, table: &BoundTable, filter: &[Expr]) -> Result<Self> {
        let comparisons = (filter.iter().filter_map(|condition| table.row_id_test(condition)))
            .map(|(comparison, value)| Ok((comparison, Scalar::compile(value, compiler)?, value.ty)))
            .collect::<Result<_>>()?;
        let sample = (filter.iter().find(|condition| is_page_sample(table, condition)))
            .map(|sample| Predicate::compile(std::slice::from_ref(sample), &[table.row_id], compiler));
        Ok(Self { comparisons, sample: sample.transpose()? })
    }

    pub fn evaluate(&self, table_pages: u32, context: &Context) -> Result<Sought> {
        let mut sought = Sought { pages: 0..table_pages, listed_pages: None, ids: None };
        for (comparison, value, ty) in &self.comparisons {
            let value = match value.evaluate(context) {
                // A bound's error is left to the filter. Named rows must be known even in an empty table, as
                // CURRENT OF checks its cursor that way.
                Err(_) if *comparison != Comparison::Eq => continue,
                value => value?,
            };
            match value.get(0) {
                None => sought.pages.end = 0,
                Some(array) if ty.is_array => {
                    let mut ids = Vector::new(Type::TID.layout());
                    Array::read(array).push_elements(&mut ids);
                    sought.keep_rows(&ids);
                }
                Some(_) => sought.keep_range(*comparison, page_of(value.fixed()[0])),
            }
        }
        if let Some(sample) = &self.sample {
            // Even for an empty table, a draw checks the method's arguments.
            sought.keep_pages(draw_pages(sample, table_pages.max(1), context)?);
        }
        Ok(sought)
    }
}

fn draw_pages(sample: &Predicate, pages: u32, context: &Context) -> Result<Vec<u32>> {
    let mut drawn = Vec::new();
    for first in (0..pages).step_by(BATCH_ROWS) {
        backend::check_interrupts()?;
        let ids = (first..pages).take(BATCH_ROWS).map(|page| RowId::new(PageNo(page), 0).to_i64());
        let (rows, ids) = (ids.len(), Vector::from_vec(ids.collect()));
        drawn.extend(sample.select(&Batch::new([ids], rows), context)?.iter().map(|row| first + row));
    }
    Ok(drawn)
}

#[derive(Clone)]
pub(super) struct Sought {
    pub pages: Range<u32>,
    /// The only ones among `pages` that are wanted, in order.
    listed_pages: Option<Arc<[u32]>>,
    /// Those of the only rows that are wanted, in order.
    ids: Option<Arc<[i64]>>,
}

impl Sought {
    pub fn keep_rows(&mut self, ids: &Vector) {
        let known = ids.fixed::<i64>().iter().enumerate().filter(|&(row, _)| !ids.is_null(row));
        let mut ids: Vec<_> = known.map(|(_, &id)| id).filter(|id| allows(&self.ids, id)).collect();
        ids.sort_unstable();
        self.keep_pages(ids.iter().map(|&id| page_of(id)).collect());
        self.ids = Some(ids.into());
    }

    /// The first of `pages` that must be read, and those next to it that must too. Empty at their end if none must.
    pub fn next_run(&self, pages: &Range<u32>) -> Range<u32> {
        let Some(listed) = &self.listed_pages else { return pages.clone() };
        let rest = &listed[listed.partition_point(|&page| page < pages.start)..];
        let start = rest.first().map_or(pages.end, |&page| page.min(pages.end));
        let run =
            (start..pages.end).zip(rest).take(MAX_RUN_PAGES).take_while(|(page, listed)| page == *listed);
        start..start + run.count() as u32
    }

    /// The positions of the wanted ones among `ids`.
    pub fn sift(&self, ids: &Vector) -> Vec<u32> {
        (0..).zip(ids.fixed()).filter(|(_, id)| allows(&self.ids, id)).map(|(row, _)| row).collect()
    }

    /// `pages` are in order.
    fn keep_pages(&mut self, mut pages: Vec<u32>) {
        pages.dedup();
        pages.retain(|page| allows(&self.listed_pages, page));
        if let Some((&first, &last)) = pages.first().zip(pages.last()) {
            self.keep_range(Comparison::Ge, first);
            self.keep_range(Comparison::Le, last);
        }
        self.listed_pages = Some(pages.into());
    }

    /// `page` itself stays, as only some of its rows may fail the comparison.
    fn keep_range(&mut self, comparison: Comparison, page: u32) {
        if !matches!(comparison, Comparison::Lt | Comparison::Le) {
            self.pages.start = self.pages.start.max(page);
        }
        if !matches!(comparison, Comparison::Gt | Comparison::Ge) {
            self.pages.end = self.pages.end.min(page.saturating_add(1));
        }
    }
}

fn allows<T: Ord>(list: &Option<Arc<[T]>>, item: &T) -> bool {
    list.as_ref().is_none_or(|list| list.binary_search(item).is_ok())
}

fn page_of(id: i64) -> u32 {
    RowId::from_i64(id).page().0
}
