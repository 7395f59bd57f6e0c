//! Notes the privileges that a statement needs, and whose they must be. The engine checks them before it plans.

use stampede_base::{Oid, Result};
use stampede_catalog::View;
use stampede_functions::{Function, Volatility};
use stampede_plan::{Needs, Node, Operator};
use stampede_types::acl::Privileges;

use crate::binder::Binder;
use crate::range::Field;
use crate::stored::Naming;

/// Whose privileges count for the text that is being bound.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(crate) enum Reader {
    #[default]
    CurrentRole,
    Owner(Oid),
    /// The text is part of a table's definition, such as a check, and shows nothing to anyone.
    Nobody,
}

impl Reader {
    pub fn inside(view: &View) -> Self {
        if view.has_option("security_invoker") { Self::CurrentRole } else { Self::Owner(view.owner) }
    }
}

impl Binder<'_> {
    pub fn as_reader<T>(&mut self, reader: Reader, bind: impl FnOnce(&mut Self) -> T) -> T {
        let outer = std::mem::replace(&mut self.reader, reader);
        let bound = bind(self);
        self.reader = outer;
        bound
    }

    pub fn need(&mut self, relation: Oid, privilege: Privileges, column: Option<usize>) {
        match self.reader {
            Reader::CurrentRole => self.needs.add(None, relation, privilege, column),
            Reader::Owner(owner) => self.needs.add(Some(owner), relation, privilege, column),
            Reader::Nobody => {}
        }
    }

    /// A system column has no privileges of its own.
    pub fn need_system_column(&mut self, field: &Field, depth: usize) {
        let Some(column) = field.value.as_column() else { return };
        let mut tables = self.levels[depth].ranges.iter().filter_map(|range| range.table.as_ref());
        if let Some(mention) = tables.find(|it| it.row_id == column || it.writer == Some(column)) {
            self.need(mention.table.oid, Privileges::SELECT, Some(Needs::WHOLE_RELATION));
        }
    }

    /// A built-in function is checked at once, since defaults and checks are also run outside any plan. Defining a
    /// view calls nothing, and nor does reading a table that has an index on an expression.
    pub fn check_built_in(&self, function: &'static Function) -> Result<()> {
        let is_in_definition = self.reader == Reader::Nobody && function.volatility == Volatility::Immutable;
        if is_in_definition || matches!(self.naming, Naming::Recording(_)) {
            return Ok(());
        }
        self.resolver.require_built_in(function)
    }

    pub fn need_function(&mut self, function: Oid) {
        if self.reader != Reader::Nobody && !self.needs.functions.contains(&function) {
            self.needs.functions.push(function);
        }
    }
}

/// Keeps from `rows` the conditions that could show what they are applied to. The barrier is a LIMIT of nothing.
pub(crate) fn behind_barrier(rows: Node) -> Node {
    rows.then(Operator::Limit { count: None, offset: None, ties: Vec::new() })
}
