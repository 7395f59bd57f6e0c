//! WITH.

use std::collections::HashSet;

use super::*;

/// The names of a WITH clause's queries, which hide those of outer ones from the statement that follows it.
pub(in crate::parser) struct WithScope {
    names: HashSet<String>,
    /// How many of `table_names` came before that statement.
    earlier_names: usize,
}

impl Parser<'_> {
    pub(in crate::parser) fn with_clause(&mut self) -> Result<Option<With>> {
        let offset = self.offset();
        self.clause(&[WITH], |parser| {
            let allows_into = std::mem::take(&mut parser.allows_into);
            let recursive = !matches!(parser.peek_at(1), AS | LeftParen) && parser.eat(RECURSIVE);
            if recursive {
                parser.table_names.get_or_insert_default();
            }
            let earlier_names = parser.table_names.as_ref().map_or(0, Vec::len);
            let tables = parser.nested(|parser| parser.list(Self::common_table))?;
            if let Some(names) = &mut parser.table_names {
                names.truncate(earlier_names);
                names.extend(outer_reads(&tables, recursive));
            }
            parser.allows_into = allows_into;
            Ok(With { recursive, tables, offset })
        })
    }

    pub(in crate::parser) fn enter_with(&self, with: Option<&With>) -> Option<WithScope> {
        let earlier_names = self.table_names.as_ref()?.len();
        let names = with?.tables.iter().map(|table| table.name.name.clone()).collect();
        Some(WithScope { names, earlier_names })
    }

    /// Forgets the reads of the clause's own queries, which are not reads of outer ones of the same names.
    pub(in crate::parser) fn leave_with(&mut self, scope: Option<WithScope>) {
        if let (Some(scope), Some(names)) = (scope, &mut self.table_names) {
            let inner = names.split_off(scope.earlier_names);
            names.extend(inner.into_iter().filter(|name| !scope.names.contains(name)));
        }
    }

    /// The name of a table or a WITH query whose rows are read.
    pub(super) fn read_relation(&mut self) -> Result<QualifiedName> {
        let name = self.relation()?;
        if let Some(names) = self.table_names.as_mut().filter(|_| name.qualifiers.is_empty()) {
            names.push(name.name.clone());
        }
        Ok(name)
    }

    fn common_table(&mut self) -> Result<CommonTable> {
        let name = self.ident()?;
        let columns = self.followed_by(Self::optional_column_list, AS)?;
        let materialized = if self.eat_phrase(&[NOT, MATERIALIZED])? {
            Some(false)
        } else {
            self.eat(MATERIALIZED).then_some(true)
        };
        let earlier_names = self.table_names.as_ref().map_or(0, Vec::len);
        let statement = self.parenthesized(Self::data_statement)?;
        let reads = self.table_names.as_ref().map_or(Vec::new(), |names| names[earlier_names..].to_vec());
        let (search, cycle) = (self.clause(&[SEARCH], Self::search)?, self.clause(&[CYCLE], Self::cycle)?);
        Ok(CommonTable { name, columns, materialized, statement, search, cycle, reads })
    }

    fn search(&mut self) -> Result<Box<Search>> {
        let is_breadth_first = self.expect_words_choice(&[("BREADTH", true), ("DEPTH", false)])?;
        self.expect_all(&[FIRST, BY])?;
        let columns = self.followed_by(|parser| parser.list(Self::ident), SET)?;
        Ok(Box::new(Search { is_breadth_first, columns, sequence: self.ident()? }))
    }

    fn cycle(&mut self) -> Result<Box<Cycle>> {
        let columns = self.followed_by(|parser| parser.list(Self::ident), SET)?;
        let mark = self.ident()?;
        let values =
            self.clause(&[TO], |parser| Ok([parser.followed_by(Self::expr, DEFAULT)?, parser.expr()?]))?;
        self.expect(USING)?;
        Ok(Box::new(Cycle { columns, mark, values, path: self.ident()? }))
    }
}

/// What a clause's queries read besides each other. Without RECURSIVE, each sees only those before it.
fn outer_reads(tables: &[CommonTable], recursive: bool) -> Vec<String> {
    let mut visible: HashSet<_> = tables.iter().filter(|_| recursive).map(|table| &table.name.name).collect();
    let mut reads = Vec::new();
    for table in tables {
        reads.extend(table.reads.iter().filter(|name| !visible.contains(name)).cloned());
        visible.insert(&table.name.name);
    }
    reads
}
