//! Narrows a sequential scan to the pages that its conditions on the row id name.

use std::ops::Range;
use std::sync::Arc;

use stampede_base::{Result, RowId};
use stampede_eval::Scalar;
use stampede_functions::Comparison;
use stampede_plan::{BoundTable, Expr};
use stampede_types::{Array, Type};
use stampede_vector::Vector;

use crate::compile::Compiler;
use crate::context::Context;

/// A read ends with a batch, so looking further ahead would be wasted.
const MAX_RUN_PAGES: u32 = 16;

/// Whether [`Sought::sift`] applies the condition, so that the filter can do without it. A filter would take in
/// the whole list anew for each page.
pub(super) fn is_id_list(table: &BoundTable, condition: &Expr) -> bool {
    table.row_id_test(condition).is_some_and(|(_, value)| value.ty.is_array)
}

pub(super) struct RowIdTests(Vec<(Comparison, Scalar, Type)>);

impl RowIdTests {
    pub fn compile(compiler: &mut Compiler<'_>, table: &BoundTable, filter: &[Expr]) -> Result<Self> {
        let tests = filter.iter().filter_map(|condition| table.row_id_test(condition));
        let tests =
            tests.map(|(comparison, value)| Ok((comparison, Scalar::compile(value, compiler)?, value.ty)));
        tests.collect::<Result<_>>().map(Self)
    }

    pub fn has_list(&self) -> bool {
        self.0.iter().any(|(.., ty)| ty.is_array)
    }

    pub fn evaluate(&self, table_pages: u32, context: &Context) -> Result<Sought> {
        let mut sought = Sought { pages: 0..table_pages, ids: None };
        for (comparison, value, ty) in &self.0 {
            let value = value.evaluate(context)?;
            match value.get(0) {
                None => sought.pages.end = 0,
                Some(array) if ty.is_array => {
                    let mut ids = Vector::new(Type::TID.layout());
                    Array::read(array).push_elements(&mut ids);
                    sought.keep_only(&ids);
                }
                Some(_) => sought.keep_pages(*comparison, value.fixed()[0]),
            }
        }
        Ok(sought)
    }
}

#[derive(Clone)]
pub(super) struct Sought {
    pub pages: Range<u32>,
    /// Those of the only rows that are wanted, in order.
    ids: Option<Arc<[i64]>>,
}

impl Sought {
    pub fn keep_only(&mut self, ids: &Vector) {
        let known = ids.fixed::<i64>().iter().enumerate().filter(|&(row, _)| !ids.is_null(row));
        let mut ids: Vec<_> = known.map(|(_, &id)| id).filter(|id| self.is_listed(id)).collect();
        ids.sort_unstable();
        if let Some((&first, &last)) = ids.first().zip(ids.last()) {
            self.keep_pages(Comparison::Ge, first);
            self.keep_pages(Comparison::Le, last);
        }
        self.ids = Some(ids.into());
    }

    /// The first of `pages` that must be read, and those next to it that must too. Empty at their end if none must.
    pub fn next_run(&self, pages: &Range<u32>) -> Range<u32> {
        let Some(ids) = &self.ids else { return pages.clone() };
        let first_from = |page| {
            let next = ids.get(ids.partition_point(|&id| page_of(id) < page));
            next.map_or(pages.end, |&id| page_of(id).min(pages.end))
        };
        let start = first_from(pages.start);
        let limit = pages.end.min(start.saturating_add(MAX_RUN_PAGES));
        start..(start..limit).find(|&page| first_from(page) != page).unwrap_or(limit)
    }

    /// The positions of the listed ones among `ids`.
    pub fn sift(&self, ids: &Vector) -> Vec<u32> {
        (0..).zip(ids.fixed()).filter(|(_, id)| self.is_listed(id)).map(|(row, _)| row).collect()
    }

    fn is_listed(&self, id: &i64) -> bool {
        self.ids.as_ref().is_none_or(|ids| ids.binary_search(id).is_ok())
    }

    fn keep_pages(&mut self, comparison: Comparison, id: i64) {
        if !matches!(comparison, Comparison::Lt | Comparison::Le) {
            self.pages.start = self.pages.start.max(page_of(id));
        }
        if !matches!(comparison, Comparison::Gt | Comparison::Ge) {
            self.pages.end = self.pages.end.min(page_of(id).saturating_add(1));
        }
    }
}

fn page_of(id: i64) -> u32 {
    RowId::from_i64(id).page().0
}
