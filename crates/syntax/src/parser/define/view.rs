//! CREATE VIEW, and materialised views.

use super::*;
use crate::parser::options::text_option;
use crate::parser::query::{bare_query, select_all};
use crate::quote_identifier;

impl Parser<'_> {
    pub(super) fn create_materialized_view(&mut self, persistence: Persistence) -> Result<Statement> {
        self.expect_all(&[MATERIALIZED, VIEW])?;
        let if_not_exists = self.if_not_exists()?;
        let mut table = NewTable { if_not_exists, ..plain_table(self.qualified_name()?, persistence) };
        let columns = self.optional_column_list()?;
        self.followed_by(|parser| parser.table_storage(&mut table), AS)?;
        let (start, source) = (self.position, Statement::Query(self.query()?));
        let (view_sql, with_data) = (Some(self.text_since(start).to_owned()), self.with_data()?);
        Ok(Statement::CreateTableAs(Box::new(CreateTableAs { table, columns, source, with_data, view_sql })))
    }

    pub(in crate::parser) fn refresh(&mut self) -> Result<Statement> {
        self.expect_all(&[MATERIALIZED, VIEW])?;
        let (concurrently, name) = (self.eat(CONCURRENTLY), self.qualified_name()?);
        Ok(Statement::Refresh { name, concurrently, with_data: self.with_data()? })
    }

    pub(super) fn create_view(&mut self, or_replace: bool, persistence: Persistence) -> Result<Statement> {
        let recursive = self.eat(RECURSIVE);
        self.expect(VIEW)?;
        let name = self.qualified_name()?;
        let columns =
            if recursive { self.parenthesized_list(Self::ident)? } else { self.optional_column_list()? };
        let mut options = self.followed_by(Self::with_storage_options, AS)?;
        let start = self.position;
        let mut query = self.query()?;
        let mut sql = self.text_since(start).to_owned();
        let offset = self.offset();
        if self.eat(WITH) {
            let scope = self.eat_choice(&[(LOCAL, "local"), (CASCADED, "cascaded")]);
            self.expect_all(&[CHECK, OPTION])?;
            options.push(text_option("check_option", scope.unwrap_or("cascaded"), offset));
        }
        if recursive {
            query = recursive_query(&name, &columns, query);
            let names: Vec<_> = columns.iter().map(|column| quote_identifier(&column.name)).collect();
            let (view, names) = (quote_identifier(&name.name), names.join(", "));
            sql = format!("WITH RECURSIVE {view} ({names}) AS ({sql}) SELECT * FROM {view}");
        }
        let view = CreateView { name, or_replace, persistence, columns, options, query: *query, sql };
        Ok(Statement::CreateView(Box::new(view)))
    }
}

/// `WITH RECURSIVE view (columns) AS (body) SELECT * FROM view`.
fn recursive_query(view: &QualifiedName, columns: &[Ident], body: Box<Query>) -> Box<Query> {
    let offset = view.offset;
    let table = CommonTable {
        search: None,
        cycle: None,
        reads: Vec::new(),
        name: Ident { name: view.name.clone(), offset },
        columns: columns.to_vec(),
        materialized: None,
        statement: Statement::Query(body),
    };
    let mut query = bare_query(select_all(QualifiedName::bare(&view.name, offset)));
    query.with = Some(With { recursive: true, tables: vec![table], offset });
    query
}
