//! WITH.

use super::*;

impl Parser<'_> {
    pub(in crate::parser) fn with_clause(&mut self) -> Result<Option<With>> {
        let offset = self.offset();
        self.clause(&[WITH], |parser| {
            let allows_into = std::mem::take(&mut parser.allows_into);
            let recursive = !matches!(parser.peek_at(1), AS | LeftParen) && parser.eat(RECURSIVE);
            if recursive {
                parser.table_names.get_or_insert_default();
            }
            let tables = parser.nested(|parser| parser.list(Self::common_table))?;
            parser.allows_into = allows_into;
            Ok(With { recursive, tables, offset })
        })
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
