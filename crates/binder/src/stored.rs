//! Text from the catalog inside a statement: views, and the names that they keep.

use std::sync::Arc;

use stampede_base::sqlstate::{INVALID_OBJECT_DEFINITION, UNDEFINED_COLUMN};
use stampede_base::{Error, Oid, Result};
use stampede_catalog::{Object, References, RelationReference, View};
use stampede_syntax::ast;
use stampede_types::acl::Privileges;
use stampede_types::{Array, Category, Kind, Type, oid_alias};
use stampede_vector::Datum;

use crate::Intent;
use crate::binder::Binder;
use crate::privileges::{Reader, behind_barrier};
use crate::query::Source;
use crate::range::{Field, Range};
use crate::scope::Level;
use crate::variables::Outside;

/// How names are looked up.
#[derive(Default)]
pub(crate) enum Naming {
    /// Along the search path.
    #[default]
    Current,
    /// Likewise, and what each one meant is noted.
    Recording(References),
    /// As they were when the text was written.
    Recorded(References),
}

impl<'a> Binder<'a> {
    /// Runs `bind` on other text than the statement's, out of sight of the statement's own names.
    pub fn apart<T>(
        &mut self,
        levels: Vec<Level>,
        naming: Naming,
        outside: Outside<'a>,
        bind: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<T> {
        use std::mem::{replace, take};
        let own = (
            replace(&mut self.levels, levels),
            replace(&mut self.naming, naming),
            replace(&mut self.outside, outside),
            take(&mut self.parameters.lift_literals),
        );
        let bound = bind(self);
        (self.levels, self.naming, self.outside, self.parameters.lift_literals) = own;
        bound.map_err(Error::without_offset)
    }

    /// The rows of the table or view `name`.
    pub fn relation(
        &mut self,
        name: &ast::QualifiedName,
        alias: &str,
        locking: &[ast::Locking],
    ) -> Result<(Source, Range)> {
        let intent = if locking.is_empty() { Intent::Read } else { Intent::LockRows };
        let (object, recorded) = self.named_relation(name, intent)?;
        self.need(object.oid(), Privileges::SELECT, None);
        if intent == Intent::LockRows {
            self.need(object.oid(), Privileges::UPDATE, None);
        }
        let (source, mut range) = match &object {
            Object::Table(table) => {
                let table = self.source_table(table, alias)?;
                (Source::scan(&table), Range::of_table(&table))
            }
            Object::View(view) => self.view(view, alias, locking)?,
            _ => return Err(Error::internal(format!("{name} has no rows"))),
        };
        if let (Some(recorded), Naming::Recorded(references)) = (recorded, &self.naming) {
            // Other sessions cannot see that a temporary view reads a column.
            let read = references.columns.range((recorded.oid, 0)..=(recorded.oid, usize::MAX));
            if range
                .table
                .as_ref()
                .is_some_and(|it| read.clone().any(|&(_, at)| it.table.columns[at].is_dropped))
            {
                return Err(Error::new(
                    UNDEFINED_COLUMN,
                    format!("a column of \"{name}\" that is read here was dropped"),
                ));
            }
            range = as_recorded(range, recorded, alias == name.name);
        }
        Ok((source, range))
    }

    /// What a name means, and in stored text what it meant.
    pub fn named_relation(
        &mut self,
        name: &ast::QualifiedName,
        intent: Intent,
    ) -> Result<(Object, Option<RelationReference>)> {
        if let Naming::Recorded(references) = &self.naming
            && let Some(recorded) = references.relations.iter().find(|it| it.name == parts_of(name))
        {
            return Ok((self.resolver.object(recorded.oid, intent)?, Some(recorded.clone())));
        }
        let object = self.resolver.relation(name, intent)?;
        if let Naming::Recording(references) = &mut self.naming
            && references.relations.iter().all(|it| it.name != parts_of(name))
        {
            let columns = object.columns().iter().enumerate().filter(|(_, column)| !column.is_dropped);
            references.relations.push(RelationReference {
                name: parts_of(name),
                oid: object.oid(),
                schema_name: object
                    .schema()
                    .map(|schema| self.resolver.schema_name(schema))
                    .unwrap_or_default(),
                columns: columns.map(|(position, column)| (position, column.name.clone())).collect(),
            });
        }
        Ok((object, None))
    }

    pub fn note_read(&mut self, field: &Field) {
        if let Some((relation, position)) = field.origin {
            self.use_column(relation, Privileges::SELECT, Some(position));
        }
    }

    /// Notes the privilege that the use needs, and that stored text rests on the column.
    pub fn use_column(&mut self, relation: Oid, privilege: Privileges, position: Option<usize>) {
        self.need(relation, privilege, position);
        if let Naming::Recording(references) = &mut self.naming {
            references.columns.extend(position.map(|position| (relation, position)));
        }
    }

    /// What a field was called when the text was written. `None` if it came later, so that no `*` stands for it.
    pub fn written_field_name(&self, ty: Type, name: &str) -> Option<String> {
        let Some((references, object)) = self.recorded_type(ty) else { return Some(name.into()) };
        let position = object.columns().iter().position(|it| it.name == name)?;
        let field = references.fields.range((object.oid(), position, String::new())..).next();
        field.filter(|it| (it.0, it.1) == (object.oid(), position)).map(|it| it.2.clone())
    }

    /// What the field that the text names is called now.
    pub fn present_field_name(&self, ty: Type, written: &str) -> String {
        let renamed = self.recorded_type(ty).and_then(|(references, object)| {
            let field = references.fields.iter().find(|it| it.0 == object.oid() && it.2 == written)?;
            Some(object.columns().get(field.1)?.name.clone())
        });
        renamed.unwrap_or_else(|| written.into())
    }

    /// The definition of a row type that stored text rests on.
    fn recorded_type(&self, ty: Type) -> Option<(&References, Object)> {
        let Naming::Recorded(references) = &self.naming else { return None };
        let oid = ty.base().defined_by().filter(|oid| references.named.contains(oid))?;
        Some((references, self.resolver.object(oid, Intent::Read).ok()?))
    }

    pub fn note_used(&mut self, object: Oid) {
        if let Naming::Recording(references) = &mut self.naming {
            references.named.insert(object);
        }
    }

    /// The value of a literal, which `parse` gives unless it was recorded.
    pub fn literal_value(
        &mut self,
        text: &str,
        ty: Type,
        parse: impl FnOnce() -> Result<Datum>,
    ) -> Result<Datum> {
        let names_object = matches!(ty.kind, oid_alias!());
        let varies = names_object
            || ty.kind == Kind::Interval
            || matches!(ty.kind, Kind::Enum | Kind::Record)
            || ty.element().category() == Category::DateTime;
        match &mut self.naming {
            Naming::Recorded(references) if varies => {
                let recorded = references.constants.iter().find(|it| it.0 == text && it.1 == ty);
                recorded.map_or_else(parse, |(_, _, value)| Ok(Datum::from_bytes(value)))
            }
            Naming::Recording(references) if varies => {
                references.named.extend(ty.defined_by());
                let value = parse()?;
                let bytes = value.bytes().unwrap_or_default();
                references.constants.push((text.into(), ty, bytes.into()));
                if names_object {
                    let oids =
                        if ty.is_array { Array::read(bytes).iter().collect() } else { vec![Some(bytes)] };
                    let oids = oids.into_iter().filter_map(|oid| Datum::from(oid).fixed().map(Oid));
                    references
                        .named
                        .extend(oids.filter(|&oid| self.resolver.object(oid, Intent::Read).is_ok()));
                }
                Ok(value)
            }
            _ => parse(),
        }
    }

    pub fn view(
        &mut self,
        view: &Arc<View>,
        alias: &str,
        locking: &[ast::Locking],
    ) -> Result<(Source, Range)> {
        if self.expanding.contains(&view.oid) {
            return Err(reads_itself(view));
        }
        self.expanding.push(view.oid);
        let relation =
            self.apart(Vec::new(), Naming::Recorded(view.references.clone()), Outside::None, |binder| {
                binder.as_reader(Reader::inside(view), |binder| {
                    binder
                        .locked_query(&query_of(&view.sql)?, locking)
                        .and_then(|relation| binder.settle(relation))
                })
            });
        self.expanding.pop();
        let mut relation = relation?;
        if view.has_option("security_barrier") {
            relation.node = behind_barrier(relation.node);
        }
        let (source, mut fields) = Source::lifting_locks(relation, locking);
        for (position, (field, column)) in fields.iter_mut().zip(&view.columns).enumerate() {
            *field =
                Field { origin: Some((view.oid, position)), ..Field::new(&column.name, field.value.clone()) };
        }
        let schema = (alias == view.name).then(|| self.resolver.schema_name(view.schema));
        Ok((source, Range { schema, relation: Some(view.oid), ..Range::new(Some(alias.into()), fields) }))
    }
}

pub(crate) fn query_of(sql: &str) -> Result<ast::Query> {
    match stampede_syntax::parse(sql)?.statements.pop().map(|parsed| parsed.statement) {
        Some(ast::Statement::Query(query)) => Ok(*query),
        _ => Err(Error::internal("a view holds no query")),
    }
}

pub(crate) fn parts_of(name: &ast::QualifiedName) -> Vec<String> {
    name.qualifiers.iter().chain([&name.name]).cloned().collect()
}

/// Gives a range the columns that it had. One that has been dropped since is one that the text never reads.
pub(crate) fn as_recorded(range: Range, recorded: RelationReference, has_own_name: bool) -> Range {
    let field = |(position, name): (usize, String)| {
        let value = match &range.table {
            Some(table) => table.column_expr(position),
            None => range.fields[position].value.clone(),
        };
        Field { origin: Some((recorded.oid, position)), ..Field::new(name, value) }
    };
    let fields = recorded.columns.into_iter().map(field).collect();
    let schema = has_own_name.then_some(recorded.schema_name);
    Range { fields, present_fields: Some(range.fields), schema, ..range }
}

pub(crate) fn reads_itself(view: &View) -> Error {
    Error::new(
        INVALID_OBJECT_DEFINITION,
        format!("infinite recursion detected in rules for relation \"{}\"", view.name),
    )
}
