//! CREATE INDEX.

use stampede_base::Result;
use stampede_catalog::{Column, Index, IndexKey, KeySource, Object};
use stampede_syntax::{parse_expression, print, quote_identifier};
use stampede_types::Kind;

use super::{Describer, clauses, column_list, quoted};
use crate::system::operator_class_of;

impl Describer<'_> {
    /// The statement, or unless `column` is zero that column alone, counted from one.
    pub(super) fn index(&self, index: &Index, column: i32) -> Result<String> {
        let Some(table) = self.catalog.get(index.table) else { return Ok(String::new()) };
        if column == 0 {
            return self.create_index(index, table);
        }
        let position = usize::try_from(column.saturating_sub(1)).unwrap_or(usize::MAX);
        match index.keys.get(position) {
            Some(key) => self.key_value(key, table.columns()),
            None => {
                Ok(column_list(table.columns(), index.included.get(position - index.keys.len()).copied()))
            }
        }
    }

    fn create_index(&self, index: &Index, table: &Object) -> Result<String> {
        let keys =
            index.keys.iter().map(|key| self.key(index, key, table.columns())).collect::<Result<Vec<_>>>()?;
        let option = |(name, value): (&String, &String)| {
            format!(
                "{name}={}",
                if quote_identifier(value) == **value { value.clone() } else { quoted(value) }
            )
        };
        let options: Vec<_> = index.options.iter().map(option).collect();
        Ok(clauses([
            Some(if index.is_unique { "CREATE UNIQUE INDEX" } else { "CREATE INDEX" }.into()),
            Some(format!("{} ON {}", quote_identifier(&index.name), self.relation_name(table))),
            Some(format!("USING {} ({})", index.method.name(), keys.join(", "))),
            included(index, table.columns()),
            (!index.nulls_are_distinct).then(|| "NULLS NOT DISTINCT".into()),
            (!options.is_empty()).then(|| format!("WITH ({})", options.join(", "))),
            index
                .predicate
                .as_ref()
                .map(|sql| self.expression(sql).map(|it| format!("WHERE {it}")))
                .transpose()?,
        ]))
    }

    fn key_value(&self, key: &IndexKey, columns: &[Column]) -> Result<String> {
        match &key.source {
            KeySource::Column(position) => Ok(column_list(columns, [*position])),
            KeySource::Expression(sql) => {
                let expr = parse_expression(sql)?;
                let text = self.print(&expr)?;
                Ok(if print::looks_like_call(&expr) { text } else { format!("({text})") })
            }
        }
    }

    fn key(&self, index: &Index, key: &IndexKey, columns: &[Column]) -> Result<String> {
        let (order, class) = (key.order, operator_class_of(index, key));
        let read = match &key.source {
            KeySource::Column(position) => vec![*position],
            KeySource::Expression(sql) => crate::system::columns_read(sql, columns),
        };
        let own =
            read.iter().map(|&at| columns[at].collation).find(|it| !it.is_default()).unwrap_or_default();
        let has_own_collation = order.collation == own || !key.ty.is_collatable();
        Ok(clauses([
            Some(self.key_value(key, columns)?),
            (!has_own_collation)
                .then(|| format!("COLLATE {}", self.name_of(Kind::Regcollation, order.collation.oid()))),
            class.filter(|class| !class.is_default).map(|class| class.name.into()),
            order.descending.then(|| "DESC".into()),
            (order.nulls_first != order.descending)
                .then(|| if order.nulls_first { "NULLS FIRST" } else { "NULLS LAST" }.into()),
        ]))
    }
}

pub(super) fn included(index: &Index, columns: &[Column]) -> Option<String> {
    (!index.included.is_empty())
        .then(|| format!("INCLUDE ({})", column_list(columns, index.included.iter().copied())))
}
