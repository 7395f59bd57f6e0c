//! A constraint, as it follows ADD CONSTRAINT and its name.

use stampede_base::Result;
use stampede_catalog::{
    Column, Constraint, Deferral, ForeignKey, NamedConstraint, Object, ReferentialAction, Rule, Validity,
};
use stampede_syntax::ast::{Expr, ExprKind};
use stampede_syntax::parse_expression;
use stampede_types::Kind;

use super::index::included;
use super::{Describer, clauses, column_list};

impl Describer<'_> {
    pub(super) fn constraint(&self, constraint: &NamedConstraint) -> Result<String> {
        let columns = constraint.subject.columns();
        let rule = match constraint.rule {
            Rule::NotNull(position) => {
                clauses([Some("NOT NULL".into()), position.map(|at| column_list(columns, [at]))])
            }
            Rule::Check(sql) => format!("CHECK ({})", self.condition(sql, constraint.subject)?),
            Rule::Key(index, kind) => clauses([
                Some(if kind == Constraint::PrimaryKey { "PRIMARY KEY" } else { "UNIQUE" }.into()),
                (!index.nulls_are_distinct).then(|| "NULLS NOT DISTINCT".into()),
                Some(format!("({})", column_list(columns, index.keys.iter().filter_map(|key| key.column())))),
                included(index, columns),
            ]),
            Rule::ForeignKey(key) => self.foreign_key(key, columns),
            Rule::Trigger(_) => "TRIGGER".into(),
        };
        let attributes = [
            (constraint.deferral.is_deferrable(), "DEFERRABLE"),
            (constraint.deferral == Deferral::InitiallyDeferred, "INITIALLY DEFERRED"),
            (constraint.validity == Validity::NotEnforced, "NOT ENFORCED"),
            (constraint.validity == Validity::NotValid, "NOT VALID"),
        ];
        Ok(clauses([Some(rule)].into_iter().chain(attributes.map(|(has, words)| has.then(|| words.into())))))
    }

    fn condition(&self, sql: &str, subject: &Object) -> Result<String> {
        let mut condition = parse_expression(sql)?;
        let mut pending: Vec<&mut Expr> =
            matches!(subject, Object::Type(_)).then_some(&mut condition).into_iter().collect();
        while let Some(expr) = pending.pop() {
            match &mut expr.kind {
                kind @ ExprKind::Column(_) => {
                    *kind = ExprKind::Parameter(stampede_syntax::print::DOMAIN_VALUE)
                }
                kind => pending.extend(kind.operands_mut()),
            }
        }
        self.print(&condition)
    }

    fn foreign_key(&self, key: &ForeignKey, columns: &[Column]) -> String {
        let list =
            |columns, positions: &[usize]| format!("({})", column_list(columns, positions.iter().copied()));
        let referenced = self.catalog.get(key.referenced_table).map_or(&[][..], Object::columns);
        let action = |event, action| {
            (action != ReferentialAction::NoAction).then(|| format!("ON {event} {}", action_name(action)))
        };
        clauses([
            Some(format!("FOREIGN KEY {} REFERENCES", list(columns, &key.columns))),
            Some(
                self.name_of(Kind::Regclass, key.referenced_table)
                    + &list(referenced, &key.referenced_columns),
            ),
            key.match_full.then(|| "MATCH FULL".into()),
            action("UPDATE", key.on_update),
            action("DELETE", key.on_delete),
            (!key.set_on_delete.is_empty()).then(|| list(columns, &key.set_on_delete)),
        ])
    }
}

fn action_name(action: ReferentialAction) -> &'static str {
    match action {
        ReferentialAction::NoAction => "NO ACTION",
        ReferentialAction::Restrict => "RESTRICT",
        ReferentialAction::Cascade => "CASCADE",
        ReferentialAction::SetNull => "SET NULL",
        ReferentialAction::SetDefault => "SET DEFAULT",
    }
}
