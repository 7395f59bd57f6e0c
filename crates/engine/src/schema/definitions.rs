//! Objects as the SQL that would make them.

use stampede_base::Oid;
use stampede_catalog::{IndexKey, KeySource, Object, Table, mention_of, name_of_function, relations_in};
use stampede_syntax::{parse_expression, quote_identifier, quote_literal};
use stampede_types::RelationNames;

use super::SessionCatalog;

impl SessionCatalog {
    /// Stored SQL text, with names in place of the ids of relations and functions.
    pub fn expression_text(&self, stored: &str) -> String {
        let mut relations: Vec<Oid> = relations_in(stored).collect();
        relations.sort();
        relations.dedup();
        relations.into_iter().fold(stored.to_owned(), |text, relation| {
            match (self.get(relation), self.name_of(stampede_types::Kind::Regclass, relation)) {
                (Some(Object::Function(it)), _) => {
                    text.replace(&*quote_identifier(&name_of_function(relation)), &self.function_name(&it))
                }
                (_, Some(name)) => {
                    text.replace(&mention_of(relation), &format!("{}::regclass", quote_literal(&name)))
                }
                (_, None) => text,
            }
        })
    }

    pub fn index_definition(&self, index: Oid) -> Option<String> {
        let catalog = self.current();
        let index = catalog.index(index)?;
        let table = catalog.table(index.table)?;
        let list = |items: Vec<String>| (!items.is_empty()).then(|| format!("({})", items.join(", ")));
        let keys = list(index.keys.iter().map(|key| self.key_definition(key, table)).collect())?;
        let included =
            list(index.included.iter().map(|&at| quote_identifier(&table.columns[at].name).into()).collect());
        let options = list(
            index.options.iter().map(|(name, value)| format!("{name}={}", quote_literal(value))).collect(),
        );
        let clauses = [
            Some(if index.is_unique { "CREATE UNIQUE INDEX" } else { "CREATE INDEX" }.into()),
            Some(format!(
                "{} ON {}",
                quote_identifier(&index.name),
                self.qualified_name(&Object::Table(table.clone()))
            )),
            Some(format!("USING btree {keys}")),
            included.map(|columns| format!("INCLUDE {columns}")),
            (!index.nulls_are_distinct).then(|| "NULLS NOT DISTINCT".into()),
            options.map(|options| format!("WITH {options}")),
            index.predicate.as_ref().map(|sql| format!("WHERE {}", self.expression_text(sql))),
        ];
        Some(clauses.into_iter().flatten().collect::<Vec<_>>().join(" "))
    }

    fn key_definition(&self, key: &IndexKey, table: &Table) -> String {
        let is_call = |sql| {
            parse_expression(sql).is_ok_and(|it| matches!(it.kind, stampede_syntax::ast::ExprKind::Call(_)))
        };
        let value = match &key.source {
            KeySource::Column(position) => quote_identifier(&table.columns[*position].name).into(),
            KeySource::Expression(sql) if is_call(sql) => self.expression_text(sql),
            KeySource::Expression(sql) => format!("({})", self.expression_text(sql)),
        };
        let own_collation =
            key.column().map(|position| table.columns[position].collation).unwrap_or_default();
        let order = key.order;
        let clauses = [
            Some(value),
            (order.collation != own_collation)
                .then(|| format!("COLLATE {}", quote_identifier(order.collation.name()))),
            key.operator_class.clone().filter(|class| class.ends_with("_pattern_ops")),
            order.descending.then(|| "DESC".into()),
            (order.nulls_first != order.descending)
                .then(|| if order.nulls_first { "NULLS FIRST" } else { "NULLS LAST" }.into()),
        ];
        clauses.into_iter().flatten().collect::<Vec<_>>().join(" ")
    }
}
