//! What rests on what. `pg_dump` orders a dump by this, so it has the shape that PostgreSQL's has, in which
//! defaults, constraints, triggers and a view's query are objects of their own.

use std::collections::BTreeSet;

use stampede_base::Oid;
use stampede_catalog::{
    Catalog, Column, FIRST_USER_OID, Function, Index, Language, NamedConstraint, Object, PUBLIC_SCHEMA,
    References, Rule, Sequence, TypeForm, relations_in,
};
use stampede_types::{Collation, Type};

use super::columns::declared_default;
use super::columns_read;
use super::constraints::constrained_columns;
use super::functions::PLPGSQL;
use crate::schema::class;
use crate::system::{Char, Reading};

/// A class, an id, and a column's number or zero.
type Address = (Oid, Oid, i32);

/// The dependant stops the other from being dropped, goes with it, or is a part of it.
const NORMAL: u8 = b'n';
const AUTO: u8 = b'a';
const INTERNAL: u8 = b'i';

system_relation! {
    PgDepend "pg_depend" oid 2608 from dependencies, by objid;
    classid: Oid, objid: Oid, objsubid: i32, refclassid: Oid, refobjid: Oid, refobjsubid: i32, deptype: Char,
}

fn dependencies(reading: &Reading) -> Vec<PgDepend> {
    let mut edges = Edges { catalog: &reading.catalog, found: BTreeSet::new() };
    reading
        .objects()
        .into_iter()
        .filter(|it| it.oid() >= FIRST_USER_OID)
        .for_each(|object| edges.object(object));
    let rows = edges.found.into_iter().map(
        |((classid, objid, objsubid), (refclassid, refobjid, refobjsubid), kind)| PgDepend {
            classid,
            objid,
            objsubid,
            refclassid,
            refobjid,
            refobjsubid,
            deptype: Char(kind),
        },
    );
    rows.collect()
}

struct Edges<'a> {
    catalog: &'a Catalog,
    found: BTreeSet<(Address, Address, u8)>,
}

fn whole(class: Oid, oid: Oid) -> Address {
    (class, oid, 0)
}

fn column_of(relation: Oid, position: usize) -> Address {
    (class::RELATION, relation, position as i32 + 1)
}

impl Edges<'_> {
    /// Nothing is said to rest on what is built in and cannot be dropped.
    fn add(&mut self, from: Address, to: Address, kind: u8) {
        if to.1 >= FIRST_USER_OID || [PUBLIC_SCHEMA, PLPGSQL].contains(&to.1) {
            self.found.insert((from, to, kind));
        }
    }

    fn on_objects(&mut self, from: Address, oids: impl IntoIterator<Item = Oid>) {
        for object in oids.into_iter().filter_map(|oid| self.catalog.get(oid)) {
            let is_key = matches!(object, Object::Index(index) if index.constraint.is_some());
            self.add(
                from,
                whole(if is_key { class::CONSTRAINT } else { class::of(object) }, object.oid()),
                NORMAL,
            );
        }
    }

    /// On the table itself if there are no columns.
    fn on_columns(&mut self, from: Address, table: Oid, positions: &[usize], kind: u8) {
        positions.iter().for_each(|&position| self.add(from, column_of(table, position), kind));
        if positions.is_empty() {
            self.add(from, whole(class::RELATION, table), kind);
        }
    }

    fn on_type(&mut self, from: Address, ty: Type, collation: Collation) {
        self.add(from, whole(class::TYPE, ty.oid()), NORMAL);
        self.add(from, whole(class::COLLATION, collation.oid()), NORMAL);
    }

    fn on_references(&mut self, from: Address, references: &References) {
        references.columns.iter().for_each(|&(relation, at)| self.add(from, column_of(relation, at), NORMAL));
        let has_columns =
            |&oid: &Oid| references.columns.range((oid, 0)..=(oid, usize::MAX)).next().is_some();
        self.on_objects(from, references.objects().filter(|oid| !has_columns(oid)));
    }

    fn object(&mut self, object: &Object) {
        let (oid, own) = (object.oid(), whole(class::of(object), object.oid()));
        if let Some(schema) = object.home().filter(|_| !matches!(object, Object::Index(_))) {
            self.add(own, whole(class::SCHEMA, schema), NORMAL);
        }
        if let Some(ty) = object.ty() {
            self.add(whole(class::TYPE, ty.array().oid()), whole(class::TYPE, oid), INTERNAL);
        }
        object
            .columns()
            .iter()
            .enumerate()
            .for_each(|(position, column)| self.column(object, position, column));
        self.catalog.constraints_in(object).iter().for_each(|constraint| self.constraint(constraint));
        for trigger in object.triggers() {
            let from = whole(class::TRIGGER, trigger.oid);
            self.add(from, own, AUTO);
            self.on_objects(from, trigger.mentions());
            trigger.columns.iter().for_each(|&position| self.add(from, column_of(oid, position), NORMAL));
        }
        match object {
            Object::Table(_) | Object::View(_) => {
                self.add(whole(class::TYPE, oid), own, INTERNAL);
                if let Some(references) = object.references() {
                    self.add(whole(class::RULE, oid), own, INTERNAL);
                    self.on_references(whole(class::RULE, oid), references);
                }
            }
            Object::Index(index) => self.index(own, index),
            Object::Sequence(sequence) => self.sequence(own, sequence),
            Object::Function(function) => self.function(own, function),
            Object::Type(ty) => match &ty.form {
                TypeForm::Composite(_) => self.add(whole(class::RELATION, oid), own, INTERNAL),
                TypeForm::Domain(domain) => {
                    self.on_type(own, domain.base, domain.collation);
                    self.on_objects(own, domain.default.iter().flat_map(|sql| relations_in(sql)));
                }
                TypeForm::Enum(_) => {}
            },
            Object::Cast(cast) => {
                [cast.source, cast.target]
                    .into_iter()
                    .for_each(|ty| self.on_type(own, ty, Collation::Default));
                self.on_objects(own, super::operators::cast_function(cast));
            }
            _ => {}
        }
    }

    fn column(&mut self, relation: &Object, position: usize, column: &Column) {
        let own = column_of(relation.oid(), position);
        if !column.is_dropped {
            self.on_type(own, column.ty, column.collation);
        }
        if let Some(sql) = declared_default(column) {
            let from = whole(class::DEFAULT, column.oid);
            self.add(from, own, if column.generated.is_some() { INTERNAL } else { AUTO });
            self.on_objects(from, relations_in(sql));
            let read = column.generated.into_iter().flat_map(|_| columns_read(sql, relation.columns()));
            read.for_each(|position| self.add(from, column_of(relation.oid(), position), NORMAL));
        }
    }

    fn constraint(&mut self, constraint: &NamedConstraint) {
        let (from, subject) = (whole(class::CONSTRAINT, constraint.oid), constraint.subject);
        match (subject, constraint.rule) {
            (_, Rule::Trigger(_)) => self.add(from, whole(class::TRIGGER, constraint.oid), INTERNAL),
            (Object::Type(_), _) => self.add(from, whole(class::TYPE, subject.oid()), AUTO),
            _ => self.on_columns(from, subject.oid(), &constrained_columns(constraint), AUTO),
        }
        match constraint.rule {
            Rule::Check(sql) => self.on_objects(from, relations_in(sql)),
            Rule::ForeignKey(key) => {
                self.on_columns(from, key.referenced_table, &key.referenced_columns, NORMAL);
                self.add(from, whole(class::RELATION, key.referenced_index), NORMAL);
            }
            _ => {}
        }
    }

    fn index(&mut self, own: Address, index: &Index) {
        if index.constraint.is_some() {
            return self.add(own, whole(class::CONSTRAINT, index.oid), INTERNAL);
        }
        let columns = self.catalog.get(index.table).map_or(&[][..], Object::columns);
        let plain = index.keys.iter().filter_map(|key| key.column()).chain(index.included.iter().copied());
        let read: Vec<_> =
            plain.chain(index.expressions().flat_map(|sql| columns_read(sql, columns))).collect();
        self.on_columns(own, index.table, &read, AUTO);
        self.on_objects(own, index.expressions().flat_map(relations_in));
        self.on_objects(own, index.keys.iter().filter_map(|key| key.order.collation.defined_by()));
    }

    fn sequence(&mut self, own: Address, sequence: &Sequence) {
        let Some((table, position)) = sequence.owned_by else { return };
        let column = self.catalog.get(table).and_then(|table| table.columns().get(position));
        let default = column.filter(|it| it.identity.is_some()).and_then(|it| it.default.as_ref());
        let is_identity = default.is_some_and(|sql| relations_in(sql).any(|oid| oid == sequence.oid));
        self.add(own, column_of(table, position), if is_identity { INTERNAL } else { AUTO });
    }

    fn function(&mut self, own: Address, function: &Function) {
        if function.language == Language::PlPgSql {
            self.add(own, whole(class::LANGUAGE, PLPGSQL), NORMAL);
        }
        function.parameters.iter().for_each(|parameter| self.on_type(own, parameter.ty, Collation::Default));
        self.add(own, whole(class::TYPE, super::functions::result_type(function)), NORMAL);
        self.on_objects(
            own,
            function.inputs().filter_map(|input| input.default.as_deref()).flat_map(relations_in),
        );
        self.on_objects(own, function.aggregate.iter().flat_map(|aggregate| aggregate.functions()));
        function.references.iter().for_each(|references| self.on_references(own, references));
    }
}
