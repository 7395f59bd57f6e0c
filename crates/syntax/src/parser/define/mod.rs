//! CREATE, ALTER and DROP, each after its first word.

mod administration;
mod aggregate;
mod alter_table;
mod attributes;
mod comment;
mod constraint;
mod function;
mod grant;
mod index;
mod role;
mod sequence;
mod table;
mod tablespace;
mod trigger;
mod user_type;
mod view;

pub(super) use table::plain_table;

use super::*;

const OBJECT_KINDS: [(Kind, ObjectKind); 5] = [
    (TABLE, ObjectKind::Table),
    (INDEX, ObjectKind::Index),
    (VIEW, ObjectKind::View),
    (SEQUENCE, ObjectKind::Sequence),
    (SCHEMA, ObjectKind::Schema),
];

impl Parser<'_> {
    pub(super) fn create(&mut self) -> Result<Statement> {
        let or_replace = self.eat_phrase(&[OR, REPLACE])?;
        if let Some(is_procedure) = self.eat_words_choice(&[("FUNCTION", false), ("PROCEDURE", true)]) {
            return self.create_function(or_replace, is_procedure);
        }
        if self.at_words("TRIGGER") || self.at_words("CONSTRAINT TRIGGER") {
            return self.create_trigger(or_replace);
        }
        if self.eat_words("AGGREGATE") {
            return self.create_aggregate(or_replace);
        }
        let persistence = self.persistence()?;
        match self.peek() {
            VIEW | RECURSIVE => self.create_view(or_replace, persistence),
            TABLE | SEQUENCE | SCHEMA | DATABASE if or_replace => self.syntax_error(),
            TABLE => self.create_table(persistence),
            MATERIALIZED if !or_replace && persistence != Persistence::Temporary => {
                self.create_materialized_view(persistence)
            }
            SEQUENCE => self.create_sequence(persistence),
            _ if or_replace || persistence != Persistence::Permanent => {
                self.unbuilt("CREATE ", unbuilt::OBJECTS)
            }
            INDEX | UNIQUE => self.create_index(),
            _ if self.at_definition() => self.create_definition(),
            SCHEMA => self.create_schema(),
            DATABASE => self.create_database(),
            _ => self.unbuilt("CREATE ", unbuilt::OBJECTS),
        }
    }

    pub(super) fn alter(&mut self) -> Result<Statement> {
        if self.at_definition() {
            return self.alter_definition();
        }
        // ALTER SCHEMA has been taken as an administrative statement.
        if let Some(kind) = self.object_kind() {
            return self.alter_relation(kind);
        } else if self.eat_words("TRIGGER") {
            return self.alter_trigger();
        } else if let Some(kind) = self.routine_kind() {
            return self.alter_function(kind);
        }
        self.unbuilt("ALTER ", unbuilt::OBJECTS)
    }

    pub(super) fn drop_statement(&mut self) -> Result<Statement> {
        if self.at_definition() {
            return self.drop_definition();
        }
        if self.eat_words("TRIGGER") {
            return self.drop_trigger();
        }
        if let Some(kind) = self.object_kind() {
            let concurrently = kind == ObjectKind::Index && self.eat(CONCURRENTLY);
            let if_exists = self.if_exists();
            let names = self.list(match kind {
                ObjectKind::Schema => {
                    |parser| parser.ident().map(|name| QualifiedName::bare(name.name, name.offset))
                }
                _ => Self::qualified_name,
            })?;
            let behavior = self.drop_behavior();
            return Ok(Statement::Drop(DropObjects { kind, names, if_exists, concurrently, behavior }));
        }
        if let Some(kind) = self.routine_kind() {
            return self.drop_functions(kind);
        }
        if self.eat(DATABASE) {
            let (if_exists, name) = (self.if_exists(), self.ident()?);
            let force = self.eat(WITH) || self.at(LeftParen);
            if force {
                self.parenthesized_list(|parser| parser.expect(FORCE))?;
            }
            return Ok(Statement::DropDatabase { name, if_exists, force });
        }
        self.unbuilt("DROP ", unbuilt::OBJECTS)
    }

    pub(super) fn persistence(&mut self) -> Result<Persistence> {
        if self.eat(LOCAL) || self.eat(GLOBAL) || matches!(self.peek(), TEMP | TEMPORARY) {
            self.expect_any(|kind| matches!(kind, TEMP | TEMPORARY))?;
            return Ok(Persistence::Temporary);
        }
        Ok(if self.eat(UNLOGGED) { Persistence::Unlogged } else { Persistence::Permanent })
    }

    fn object_kind(&mut self) -> Option<ObjectKind> {
        let materialized = self.eat_all(&[MATERIALIZED, VIEW]).then_some(ObjectKind::MaterializedView);
        materialized.or_else(|| self.eat_choice(&OBJECT_KINDS))
    }

    fn if_exists(&mut self) -> bool {
        self.eat_all(&[IF, EXISTS])
    }

    fn if_not_exists(&mut self) -> Result<bool> {
        Ok(self.at_all(&[IF, NOT]) && self.eat_phrase(&[IF, NOT, EXISTS])?)
    }

    pub(super) fn drop_behavior(&mut self) -> DropBehavior {
        if !self.eat(RESTRICT) && self.eat(CASCADE) { DropBehavior::Cascade } else { DropBehavior::Restrict }
    }

    fn create_schema(&mut self) -> Result<Statement> {
        self.expect(SCHEMA)?;
        let if_not_exists = self.if_not_exists()?;
        let name = (!self.at(AUTHORIZATION)).then(|| self.ident()).transpose()?;
        let owner = self.clause(&[AUTHORIZATION], Self::role)?;
        if let CREATE | GRANT = self.peek() {
            return self.unsupported("CREATE SCHEMA with schema elements");
        }
        Ok(Statement::CreateSchema(Box::new(CreateSchema { name, owner, if_not_exists })))
    }

    fn create_database(&mut self) -> Result<Statement> {
        self.expect(DATABASE)?;
        Ok(Statement::CreateDatabase { name: self.ident()?, options: self.database_options()? })
    }
}
