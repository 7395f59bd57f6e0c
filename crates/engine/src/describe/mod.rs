//! Objects as the SQL that would make them: what the `pg_get_*def` functions return.
//!
//! The text is PostgreSQL's to the letter, and means the object under the reader's search path.

mod comment;
mod constraint;
mod function;
mod index;
mod trigger;

pub(crate) use comment::comments_on;
use stampede_base::definition::{Definition, Style};
use stampede_base::{Error, Oid, Result};
use stampede_binder::{Inputs, canonical_query};
use stampede_catalog::{Catalog, Column, Object, References, definition_in_name, function_in_name};
use stampede_syntax::ast::{Expr, QualifiedName, Statement, TypeName};
use stampede_syntax::print::{self, Lexicon, Parts};
use stampede_syntax::{parse_expression, quote_identifier};
use stampede_types::{Codec, Formats, Kind, RelationNames, Type};

use crate::context::Context;
use crate::schema::{Names, SessionCatalog};

pub(crate) struct Describer<'a> {
    context: &'a Context,
    session: &'a SessionCatalog,
    catalog: Catalog,
    style: Style,
}

impl<'a> Describer<'a> {
    pub fn new(context: &'a Context, catalog: Catalog, style: Style) -> Self {
        Self { context, session: &context.session.catalog, catalog, style }
    }

    /// `None` if there is no such object.
    pub fn definition(&self, what: Definition, oid: Oid) -> Result<Option<String>> {
        match what {
            Definition::Index { column } => self.catalog.index(oid).map(|index| self.index(index, column)),
            Definition::Constraint => self.catalog.constraint(oid).map(|it| self.constraint(&it)),
            Definition::Trigger => self.trigger(oid),
            Definition::View => self.catalog.get(oid).and_then(|view| self.view(view)),
            Definition::Rule => self.catalog.get(oid).and_then(|view| self.rule(view)),
            Definition::Function(part) => return self.function(oid, part),
        }
        .transpose()
    }

    /// Stored SQL text, which may be a list.
    pub fn expression(&self, stored: &str) -> Result<String> {
        let list = parse_expression(&format!("ROW({stored})"))?;
        let stampede_syntax::ast::ExprKind::Row(exprs) = &list.kind else { return Ok(String::new()) };
        Ok(exprs.iter().map(|expr| self.print(expr)).collect::<Result<Vec<_>>>()?.join(", "))
    }

    fn print(&self, expr: &Expr) -> Result<String> {
        print::expression(expr, &Parts::default(), self, self.style)
    }

    fn view(&self, view: &Object) -> Option<Result<String>> {
        let sql = view.query()?;
        let (names, references): (Vec<_>, _) =
            (view.row_type().into_iter().map(|it| it.0).collect(), view.references()?);
        Some(stampede_syntax::parse(sql).and_then(|mut parsed| {
            match parsed.statements.pop().map(|it| it.statement) {
                Some(Statement::Query(mut query)) => {
                    Ok(self.query(&mut query, &names, references, Inputs::default())? + ";")
                }
                _ => Err(Error::internal(format!("view \"{}\" holds no query", view.name()))),
            }
        }))
    }

    fn rule(&self, view: &Object) -> Option<Result<String>> {
        let head =
            format!("CREATE RULE \"_RETURN\" AS\n    ON SELECT TO {} DO INSTEAD ", self.relation_name(view));
        Some(self.view(view)?.map(|query| head + &query))
    }

    fn query(
        &self,
        query: &mut stampede_syntax::ast::Query,
        names: &[String],
        references: &References,
        inputs: Inputs,
    ) -> Result<String> {
        let parts = canonical_query(query, names, references, inputs, &self.names())
            .map_err(Error::without_offset)?;
        print::query(query, &parts, self, self.style)
    }

    fn names(&self) -> Names<'_> {
        self.context.names()
    }

    /// The relation that a definition is about. Only a pretty one leaves its schema to the search path.
    fn relation_name(&self, relation: &Object) -> String {
        if self.style.is_pretty {
            self.session.shortest_name(relation)
        } else {
            self.session.qualified_name(relation)
        }
    }

    /// Quoted, and qualified if the search path would not find it.
    fn name_of(&self, kind: Kind, oid: Oid) -> String {
        self.session.name_of(kind, oid).unwrap_or_else(|| oid.to_string())
    }

    fn function_name(&self, oid: Oid) -> String {
        match self.catalog.get(oid) {
            Some(Object::Function(function)) => self.session.function_name(function),
            _ => self.name_of(Kind::Regproc, oid),
        }
    }

    fn resolve_type(&self, name: &TypeName) -> Result<Type> {
        stampede_binder::resolve_type(name)
    }
}

impl Lexicon for Describer<'_> {
    fn function(&self, name: &QualifiedName) -> String {
        function_in_name(&name.name)
            .map_or_else(|| quote_identifier(&name.name).into(), |oid| self.function_name(oid))
    }

    fn collation(&self, name: &QualifiedName) -> String {
        let own = |oid| self.name_of(Kind::Regcollation, oid);
        definition_in_name(&name.name).map_or_else(|| quote_identifier(&name.name).into(), own)
    }

    fn type_name(&self, name: &TypeName) -> Result<String> {
        Ok(self.resolve_type(name)?.declared_name())
    }

    fn is_row_type(&self, name: &TypeName) -> bool {
        self.resolve_type(name).is_ok_and(|ty| ty.is_record())
    }

    fn relation(&self, name: &str) -> String {
        let relation = definition_in_name(name).and_then(|oid| self.catalog.get(oid));
        quote_identifier(relation.map_or(name, Object::name)).into()
    }

    fn constant(&self, stored: &str, ty: &TypeName) -> Result<String> {
        let codec = Codec::new(self.resolve_type(ty)?.without_modifier());
        let stored_formats =
            Formats { relations: self.context.formats.relations.clone(), ..Formats::default() };
        let value = codec.parse_datum(stored, &stored_formats)?;
        codec.to_text(value.bytes().unwrap_or_default(), &self.context.formats)
    }
}

fn column_list(columns: &[Column], positions: impl IntoIterator<Item = usize>) -> String {
    let names = positions.into_iter().filter_map(|position| columns.get(position));
    names.map(|column| quote_identifier(&column.name)).collect::<Vec<_>>().join(", ")
}

/// Joins the clauses that are present with blanks.
fn clauses(all: impl IntoIterator<Item = Option<String>>) -> String {
    all.into_iter().flatten().collect::<Vec<_>>().join(" ")
}

fn quoted(text: &str) -> String {
    format!("'{}'", text.replace('\'', "''"))
}
