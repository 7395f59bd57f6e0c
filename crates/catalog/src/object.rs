//! The kinds of schema object, and the form in which they are stored.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use stampede_base::sqlstate::DATA_CORRUPTED;
use stampede_base::{Error, Oid, Result};

use stampede_types::Type;

use crate::{
    Column, Database, DefaultGrants, File, Function, Grants, Index, Namespace, Persistence, References, Role,
    Sequence, Table, Trigger, TypeForm, UserCast, UserCollation, UserType, View, relations_in,
};

pub const PG_CATALOG_SCHEMA: Oid = Oid(11);
pub const PUBLIC_SCHEMA: Oid = Oid(2200);

/// A session's temporary schema is named this, and then its id.
pub const TEMPORARY_SCHEMA_PREFIX: &str = "pg_temp_";

/// Built-in objects have lower ids. Clients tell them apart by this number.
pub const FIRST_USER_OID: Oid = Oid(16384);

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Object {
    Database(Arc<Database>),
    Role(Arc<Role>),
    Tablespace(Arc<crate::Tablespace>),
    Schema(Arc<Schema>),
    Table(Arc<Table>),
    Index(Arc<Index>),
    Sequence(Arc<Sequence>),
    View(Arc<View>),
    Function(Arc<Function>),
    Grants(Arc<Grants>),
    DefaultGrants(Arc<DefaultGrants>),
    Type(Arc<UserType>),
    Collation(Arc<UserCollation>),
    Cast(Arc<UserCast>),
    Comments(Arc<crate::Comments>),
    /// Only ever built in.
    Extension(Arc<Extension>),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Schema {
    pub oid: Oid,
    pub name: String,
    pub owner: Oid,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Extension {
    pub oid: Oid,
    pub name: String,
}

impl Object {
    pub fn oid(&self) -> Oid {
        self.identity().0
    }

    /// Where the object's name must be unique.
    pub fn namespace(&self) -> Namespace {
        self.identity().1
    }

    pub fn name(&self) -> &str {
        self.identity().2
    }

    /// The kind, as messages name it.
    pub fn kind_name(&self) -> &'static str {
        match self {
            Self::Database(_) => "database",
            Self::Role(_) => "role",
            Self::Tablespace(_) => "tablespace",
            Self::Schema(_) => "schema",
            Self::Table(table) if table.file.is_none() => "view",
            Self::Table(table) if table.materialized.is_some() => "materialized view",
            Self::Table(_) => "table",
            Self::Index(_) => "index",
            Self::Sequence(_) => "sequence",
            Self::View(_) => "view",
            Self::Function(function) if function.is_procedure => "procedure",
            Self::Function(_) => "function",
            Self::Grants(_) => "privileges",
            Self::DefaultGrants(_) => "default privileges",
            Self::Type(_) => "type",
            Self::Collation(_) => "collation",
            Self::Cast(_) => "cast",
            Self::Comments(_) => "comment",
            Self::Extension(_) => "extension",
        }
    }

    /// The table that takes this object with it when it is dropped.
    pub fn parent(&self) -> Option<Oid> {
        match self {
            Self::Index(index) => Some(index.table),
            Self::Sequence(sequence) => sequence.owned_by.map(|(table, _)| table),
            _ => None,
        }
    }

    pub fn file(&self) -> Option<File> {
        match self {
            Self::Table(table) => table.file,
            Self::Index(index) => Some(index.file),
            Self::Sequence(sequence) => Some(sequence.file),
            _ => None,
        }
    }

    /// The schema of a relation.
    pub fn schema(&self) -> Option<Oid> {
        if let Namespace::Relations(schema) = self.namespace() { Some(schema) } else { None }
    }

    /// The schema of an object of any kind that is in one.
    pub fn home(&self) -> Option<Oid> {
        self.namespace().schema()
    }

    /// The text of the query of a view, materialised or not.
    pub fn query(&self) -> Option<&str> {
        match self {
            Self::View(view) => Some(&view.sql),
            Self::Table(table) => Some(&table.materialized.as_ref()?.sql),
            _ => None,
        }
    }

    /// Whether it belongs to the whole server, and not to one database.
    pub fn is_shared(&self) -> bool {
        match self {
            Self::Comments(it) => it.is_shared,
            _ => matches!(self, Self::Database(_) | Self::Role(_) | Self::Tablespace(_)),
        }
    }

    pub fn is_temporary(&self) -> bool {
        match self {
            Self::Schema(schema) => schema.name.starts_with(TEMPORARY_SCHEMA_PREFIX),
            Self::View(view) => view.is_temporary,
            Self::Comments(it) => it.is_temporary,
            Self::Grants(grants) => grants.is_temporary,
            Self::Type(ty) => ty.is_temporary,
            Self::Function(function) => function.is_temporary,
            _ => self.file().is_some_and(|file| file.persistence == Persistence::Temporary),
        }
    }

    /// What the names in a view's query, or in a function's body, stand for.
    pub fn references(&self) -> Option<&References> {
        match self {
            Self::View(view) => Some(&view.references),
            Self::Table(table) => table.materialized.as_ref().map(|it| &it.references),
            Self::Function(function) => function.references.as_ref(),
            _ => None,
        }
    }

    pub fn triggers(&self) -> &[Trigger] {
        match self {
            Self::Table(table) => &table.triggers,
            Self::View(view) => &view.triggers,
            _ => &[],
        }
    }

    /// The columns of a table or a view, or the attributes of a composite type, with the dropped ones.
    pub fn columns(&self) -> &[Column] {
        match self {
            Self::Table(table) => &table.columns,
            Self::View(view) => &view.columns,
            Self::Type(it) if let TypeForm::Composite(attributes) = &it.form => attributes,
            _ => &[],
        }
    }

    pub fn find_column(&self, name: &str) -> Result<usize> {
        Column::find(self.columns(), name, self.name())
    }

    /// The names and types of the columns that statements see.
    pub fn row_type(&self) -> Vec<(String, Type)> {
        self.columns()
            .iter()
            .filter(|column| !column.is_dropped)
            .map(|column| (column.name.clone(), column.ty))
            .collect()
    }

    /// The type that the object defines. That of a table or a view is its row's.
    pub fn ty(&self) -> Option<Type> {
        match self {
            Self::Type(it) => Some(it.ty()),
            Self::Table(_) | Self::View(_) => Some(Type::of_composite(self.oid())),
            _ => None,
        }
    }

    /// The objects that this one rests on: those that its expressions name, and its types and collations.
    pub fn mentions(&self) -> Vec<Oid> {
        let mut mentions = self.named();
        match self {
            Self::Table(_) | Self::View(_) => {
                mentions.extend(self.columns().iter().flat_map(Column::definitions))
            }
            Self::Index(index) => {
                mentions.extend(index.keys.iter().filter_map(|key| key.order.collation.defined_by()))
            }
            Self::Function(function) => {
                let types = function.parameters.iter().map(|parameter| parameter.ty).chain([function.result]);
                mentions.extend(types.filter_map(Type::defined_by));
            }
            _ => {}
        }
        mentions
    }

    fn named(&self) -> Vec<Oid> {
        match self {
            Self::Type(it) => it.mentions(),
            Self::Cast(it) => it.mentions(),
            Self::Table(table) => {
                let defaults = table.columns.iter().filter_map(|column| column.default.as_deref());
                let checks = table.checks.iter().map(|check| check.condition.as_str());
                let keys =
                    table.foreign_keys.iter().flat_map(|key| [key.referenced_table, key.referenced_index]);
                let triggers = table.triggers.iter().flat_map(Trigger::mentions);
                let query = self.references().into_iter().flat_map(References::objects);
                defaults
                    .chain(checks)
                    .flat_map(relations_in)
                    .chain(keys)
                    .chain(triggers)
                    .chain(query)
                    .collect()
            }
            Self::Index(index) => index.expressions().flat_map(relations_in).collect(),
            Self::View(view) => {
                let defaults = view.columns.iter().filter_map(|column| column.default.as_deref());
                let triggers = view.triggers.iter().flat_map(Trigger::mentions);
                view.references.objects().chain(defaults.flat_map(relations_in)).chain(triggers).collect()
            }
            Self::Function(function) => {
                let defaults = function.inputs().filter_map(|input| input.default.as_deref());
                let body = function.references.iter().flat_map(References::objects);
                let steps = function.aggregate.iter().flat_map(crate::Aggregate::functions);
                defaults.flat_map(relations_in).chain(body).chain(steps).collect()
            }
            _ => Vec::new(),
        }
    }

    /// The stored form: JSON with the fields' names, so that a later version can add fields with defaults.
    pub fn encode(&self) -> Vec<u8> {
        serde_json::to_vec(self).expect("every object has a JSON form")
    }

    pub fn decode(bytes: &[u8]) -> Result<Self> {
        serde_json::from_slice(bytes)
            .map_err(|cause| Error::new(DATA_CORRUPTED, format!("invalid catalog entry: {cause}")))
    }

    fn identity(&self) -> (Oid, Namespace, &str) {
        match self {
            Self::Database(it) => (it.oid, Namespace::Databases, &it.name),
            Self::Tablespace(it) => (it.oid, Namespace::Tablespaces, &it.name),
            Self::Role(it) => (it.oid, Namespace::Roles, &it.name),
            Self::Grants(it) => (Grants::oid_for(it.object), Namespace::Grants(it.object), ""),
            Self::DefaultGrants(it) => {
                (it.oid, Namespace::DefaultGrants(it.role, it.schema), it.class.name())
            }
            Self::Schema(it) => (it.oid, Namespace::Schemas, &it.name),
            Self::Table(it) => (it.oid, Namespace::Relations(it.schema), &it.name),
            Self::Index(it) => (it.oid, Namespace::Relations(it.schema), &it.name),
            Self::View(it) => (it.oid, Namespace::Relations(it.schema), &it.name),
            Self::Type(it) => (it.oid, Namespace::Types(it.schema), &it.name),
            Self::Collation(it) => (it.collation.oid(), Namespace::Collations(it.schema), &it.name),
            Self::Comments(it) => (it.oid, Namespace::Comments(it.object), ""),
            Self::Extension(it) => (it.oid, Namespace::Extensions, &it.name),
            Self::Cast(it) => (it.oid, Namespace::Casts, &it.name),
            Self::Function(it) => (it.oid, Namespace::Functions(it.schema), &it.signature),
            Self::Sequence(it) => (it.oid, Namespace::Relations(it.schema), &it.name),
        }
    }
}
