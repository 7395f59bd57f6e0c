//! CREATE TABLE and CREATE TABLE AS.

use super::*;

const LIKE_OPTIONS: [(Kind, LikeOption); 9] = [
    (COMMENTS, LikeOption::Comments),
    (COMPRESSION, LikeOption::Compression),
    (CONSTRAINTS, LikeOption::Constraints),
    (DEFAULTS, LikeOption::Defaults),
    (GENERATED, LikeOption::Generated),
    (IDENTITY, LikeOption::Identity),
    (INDEXES, LikeOption::Indexes),
    (STATISTICS, LikeOption::Statistics),
    (STORAGE, LikeOption::Storage),
];

pub(in crate::parser) fn plain_table(name: QualifiedName, persistence: Persistence) -> NewTable {
    NewTable {
        name,
        persistence,
        if_not_exists: false,
        access_method: None,
        options: Vec::new(),
        on_commit: None,
        tablespace: None,
    }
}

impl Parser<'_> {
    pub(super) fn create_table(&mut self, persistence: Persistence) -> Result<Statement> {
        self.expect(TABLE)?;
        let if_not_exists = self.if_not_exists()?;
        let mut table = NewTable { if_not_exists, ..plain_table(self.qualified_name()?, persistence) };
        if let OF | PARTITION = self.peek() {
            return self.unbuilt("CREATE TABLE ... ", "OF, PARTITION OF");
        }
        let has_only_names =
            self.peek_at(1).is_column_name() && matches!(self.peek_at(2), Comma | RightParen);
        if has_only_names || !self.eat(LeftParen) {
            return self.create_table_as(table);
        }
        let elements = self.list_until(RightParen, Self::table_element)?;
        if let INHERITS | PARTITION = self.peek() {
            return self.unbuilt("CREATE TABLE ... ", "INHERITS, PARTITION BY");
        }
        self.table_storage(&mut table)?;
        Ok(Statement::CreateTable(Box::new(CreateTable { table, elements })))
    }

    fn create_table_as(&mut self, mut table: NewTable) -> Result<Statement> {
        let columns = self.optional_column_list()?;
        self.table_storage(&mut table)?;
        self.expect(AS)?;
        let source = if self.eat(EXECUTE) { self.execute()? } else { Statement::Query(self.query()?) };
        let with_data = self.with_data()?;
        Ok(Statement::CreateTableAs(Box::new(CreateTableAs {
            table,
            columns,
            source,
            with_data,
            view_sql: None,
        })))
    }

    pub(super) fn with_data(&mut self) -> Result<bool> {
        let written =
            self.clause(&[WITH], |parser| parser.followed_by(|parser| Ok(!parser.eat(NO)), DATA))?;
        Ok(written != Some(false))
    }

    pub(super) fn table_storage(&mut self, table: &mut NewTable) -> Result<()> {
        table.access_method = self.clause(&[USING], Self::ident)?;
        if !self.eat_phrase(&[WITHOUT, OIDS])? {
            table.options = self.with_storage_options()?;
        }
        table.on_commit = self.clause(&[ON, COMMIT], |parser| {
            if parser.eat(DROP) {
                return Ok(OnCommit::Drop);
            }
            let choices = [(DELETE, OnCommit::DeleteRows), (PRESERVE, OnCommit::PreserveRows)];
            parser.followed_by(|parser| parser.expect_choice(&choices), ROWS)
        })?;
        table.tablespace = self.clause(&[TABLESPACE], Self::ident)?;
        Ok(())
    }

    fn table_element(&mut self) -> Result<TableElement> {
        if self.eat(LIKE) {
            Ok(TableElement::Like { table: self.qualified_name()?, including: self.like_options()? })
        } else if self.at_table_constraint() {
            self.table_constraint().map(TableElement::Constraint)
        } else {
            self.column_definition().map(TableElement::Column)
        }
    }

    fn like_options(&mut self) -> Result<Vec<LikeOption>> {
        let mut including = Vec::new();
        while let Some(includes) = self.eat_choice(&[(INCLUDING, true), (EXCLUDING, false)]) {
            let named = if self.eat(ALL) {
                LIKE_OPTIONS.iter().map(|choice| choice.1).collect()
            } else {
                vec![self.expect_choice(&LIKE_OPTIONS)?]
            };
            including.retain(|option| !named.contains(option));
            if includes {
                including.extend(named);
            }
        }
        Ok(including)
    }

    pub(super) fn column_definition(&mut self) -> Result<ColumnDefinition> {
        let name = self.ident()?;
        self.column_named(name)
    }

    pub(super) fn column_named(&mut self, name: Ident) -> Result<ColumnDefinition> {
        let mut column = ColumnDefinition {
            name,
            type_name: self.type_name()?,
            storage: self.clause(&[STORAGE], Self::name_or_default)?,
            compression: self.clause(&[COMPRESSION], Self::name_or_default)?,
            collation: None,
            constraints: Vec::new(),
        };
        loop {
            let offset = self.offset();
            if let Some(collation) = self.clause(&[COLLATE], Self::qualified_name)? {
                if column.collation.replace(collation).is_some() {
                    return Err(malformed("multiple COLLATE clauses not allowed", offset));
                }
            } else if let Some(constraint) = self.column_constraint(&column.name)? {
                column.constraints.push(constraint);
            } else if self.at(OPTIONS) {
                return self.unsupported("OPTIONS on a column");
            } else {
                return Ok(column);
            }
        }
    }

    pub(super) fn name_or_default(&mut self) -> Result<Ident> {
        self.word(|kind| kind == DEFAULT || kind.is_column_name())
    }
}
