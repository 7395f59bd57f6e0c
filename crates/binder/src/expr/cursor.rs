//! WHERE CURRENT OF, which compares a row's id with that of the row that a cursor is on.

use stampede_base::{Error, Result};
use stampede_plan::Expr;
use stampede_types::Type;
use stampede_vector::Datum;

use super::Term;
use crate::binder::Binder;

impl Binder<'_> {
    /// The level's first range is the written table.
    pub(super) fn current_of(&mut self, cursor: &str) -> Result<Expr> {
        let table = self.level().ranges.first().and_then(|range| range.table.clone());
        let table = table.ok_or_else(|| Error::unsupported("WHERE CURRENT OF on a view"))?;
        let args = [
            (Datum::from_bytes(cursor.as_bytes()), Type::TEXT),
            (Datum::from_fixed(table.table.oid.0), Type::OID),
        ];
        let mut args = args.map(|(value, ty)| Term::new(Expr::constant(value, ty), 0));
        let variable =
            self.variables().map(|variables| variables.named(&[cursor.into()])).transpose()?.flatten();
        if let Some(name) = variable.filter(|variable| variable.ty == Type::REFCURSOR) {
            args[0].expr = self.explicit_cast(Term::new(name, 0), Type::TEXT)?;
        }
        let current = self.function("stampede_current_row", args.into())?.into_expr();
        // As a subquery, it is computed once.
        let current = self.value_over(stampede_plan::Node::single_row(), current)?;
        self.binary("=", Term::new(Expr::column(table.row_id, Type::TID), 0), Term::new(current, 0))
    }
}
