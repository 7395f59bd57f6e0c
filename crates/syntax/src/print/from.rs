//! FROM.

use stampede_base::{Result, stack};

use super::{HALF_STEP, Writer};
use crate::ast::*;

impl Writer<'_> {
    pub(super) fn items(&mut self, keyword: &str, items: &[FromItem]) -> Result<()> {
        let Some((first, others)) = items.split_first() else { return Ok(()) };
        self.clause(2, keyword);
        self.item(first)?;
        for item in others {
            let text = self.text_of(|writer| writer.item(item))?;
            self.push(", ");
            self.wrapped(&text, true, false);
        }
        Ok(())
    }

    fn item(&mut self, item: &FromItem) -> Result<()> {
        stack::check_depth()?;
        match item {
            FromItem::Table(table) => self.table(table),
            FromItem::Sample(sample) => {
                self.table(&sample.table);
                self.list(
                    &format!(" TABLESAMPLE {} (", self.lexicon.function(&sample.method)),
                    &sample.args,
                    ")",
                )?;
                if sample.seed.is_some() {
                    self.list(" REPEATABLE (", sample.seed.as_slice(), ")")?;
                }
            }
            FromItem::Subquery { query, lateral, alias } => {
                self.subquery(if *lateral { "LATERAL (" } else { "(" }, query, ")")?;
                self.alias(alias);
            }
            FromItem::Functions { functions, lateral, with_ordinality, alias } => {
                self.push_if(*lateral, "LATERAL ");
                self.functions(functions, *with_ordinality, alias)?;
            }
            FromItem::Join(join) => {
                self.enclosed(!self.style.is_pretty || join.alias.is_some(), |writer| writer.join(join))?;
                self.alias(&join.alias);
            }
        }
        Ok(())
    }

    fn table(&mut self, TableRef { name, alias }: &TableRef) {
        self.dotted(name.qualifiers.iter().chain([&name.name]));
        self.alias(alias);
    }

    fn alias(&mut self, alias: &Option<Alias>) {
        if let Some(Alias { name, columns }) = alias {
            self.push(" ");
            self.name(&name.name);
            self.column_names(columns);
        }
    }

    fn functions(
        &mut self,
        functions: &[FromFunction],
        with_ordinality: bool,
        alias: &Option<Alias>,
    ) -> Result<()> {
        match (functions, alias) {
            ([function], Some(alias)) if !function.columns.is_empty() && !with_ordinality => {
                self.function(&function.call)?;
                self.push(" ");
                self.name(&alias.name.name);
                return self.column_definitions(&function.columns);
            }
            ([function], _) if function.columns.is_empty() => self.function(&function.call)?,
            _ => {
                self.push("ROWS FROM(");
                self.each(functions, ", ", |writer, function| {
                    writer.function(&function.call)?;
                    writer.push_if(!function.columns.is_empty(), " AS ");
                    writer.column_definitions(&function.columns)
                })?;
                self.push(")");
            }
        }
        self.push_if(with_ordinality, " WITH ORDINALITY");
        self.alias(alias);
        Ok(())
    }

    /// FROM takes a cast only in the form that looks like a call.
    fn function(&mut self, call: &Expr) -> Result<()> {
        if let ExprKind::Call(call) = &call.kind
            && call.name.name == "unnest"
            && call.args.len() > 1
        {
            return self.list("UNNEST(", &call.args, ")");
        }
        let ExprKind::Cast { to, .. } = &call.kind else { return self.expr(call) };
        self.list("CAST(", std::slice::from_ref(call), &format!(" AS {})", self.lexicon.type_name(to)?))
    }

    fn column_definitions(&mut self, columns: &[(Ident, TypeName)]) -> Result<()> {
        self.enclosed(!columns.is_empty(), |writer| {
            writer.each(columns, ", ", |writer, (name, ty)| {
                writer.name(&name.name);
                writer.push(&format!(" {}", writer.lexicon.type_name(ty)?));
                Ok(())
            })
        })
    }

    fn join(&mut self, join: &Join) -> Result<()> {
        self.item(&join.left)?;
        self.clause(
            HALF_STEP,
            match join.kind {
                JoinKind::Inner if matches!(join.condition, JoinCondition::Cross) => " CROSS JOIN ",
                JoinKind::Inner => " JOIN ",
                JoinKind::Left => " LEFT JOIN ",
                JoinKind::Right => " RIGHT JOIN ",
                JoinKind::Full => " FULL JOIN ",
            },
        );
        let is_nested = matches!(&join.right, FromItem::Join(inner) if inner.alias.is_none());
        self.enclosed(self.style.is_pretty && is_nested, |writer| writer.item(&join.right))?;
        match &join.condition {
            JoinCondition::On(condition) => {
                self.push(" ON ");
                self.enclosed(!self.style.is_pretty, |writer| writer.expr(condition))?;
            }
            JoinCondition::Using { columns, alias } => {
                self.push(" USING ");
                self.column_names(columns);
                self.push_if(alias.is_some(), " AS ");
                alias.iter().for_each(|alias| self.name(&alias.name));
            }
            JoinCondition::Cross | JoinCondition::Natural => {
                self.push_if(join.kind != JoinKind::Inner, " ON TRUE")
            }
        }
        Ok(())
    }
}
