//! A set of objects, found by id, by name and by parent.

use std::sync::Arc;

use rpds::{HashTrieMapSync, RedBlackTreeMapSync, RedBlackTreeSetSync};
use stampede_base::Oid;

use crate::{Function, Index, Object, Schema, Sequence, Table};

/// A scope in which names are unique.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Namespace {
    Databases,
    Roles,
    Tablespaces,
    Schemas,
    /// The tables, views, indexes and sequences of one schema.
    Relations(Oid),
    /// The functions of one schema, by signature.
    Functions(Oid),
    /// Holds only the privileges on one object.
    Grants(Oid),
    /// The default privileges of one role, in one schema or in all, by class.
    DefaultGrants(Oid, Option<Oid>),
    /// The enums, domains and composite types of one schema. Its tables and views are types too.
    Types(Oid),
    Collations(Oid),
    Casts,
    Extensions,
    /// Those on one object, under an empty name.
    Comments(Oid),
}

impl Namespace {
    /// The schema that it is part of.
    pub fn schema(self) -> Option<Oid> {
        match self {
            Self::Relations(schema)
            | Self::Functions(schema)
            | Self::Types(schema)
            | Self::Collations(schema) => Some(schema),
            _ => None,
        }
    }
}

/// The objects of one database, or those that all databases share. Copies share their memory, and a change
/// costs a logarithm of the size.
#[derive(Clone, Debug, Default)]
pub struct Catalog {
    objects: RedBlackTreeMapSync<Oid, Object>,
    names: HashTrieMapSync<Namespace, HashTrieMapSync<String, Oid>>,
    /// Each (parent, child).
    families: Pairs,
    /// Each (relation, object whose expressions name it).
    mentions: Pairs,
    /// Each (part, object that holds it).
    parts: Pairs,
    /// Each function, under its name alone.
    overloads: RedBlackTreeSetSync<(String, Oid)>,
}

type Pairs = RedBlackTreeSetSync<(Oid, Oid)>;

impl Catalog {
    pub fn get(&self, oid: Oid) -> Option<&Object> {
        self.objects.get(&oid)
    }

    pub fn find(&self, namespace: Namespace, name: &str) -> Option<&Object> {
        self.get(*self.names.get(&namespace)?.get(name)?)
    }

    /// The object with this id, or the one that has a part with it.
    pub fn holder_of(&self, oid: Oid) -> Option<&Object> {
        self.get(oid).or_else(|| self.related(&self.parts, oid).next())
    }

    /// The first relation of this name in the given schemas.
    pub fn find_relation(&self, schemas: &[Oid], name: &str) -> Option<&Object> {
        schemas.iter().find_map(|&schema| self.find(Namespace::Relations(schema), name))
    }

    /// The functions of this name in all schemas, oldest first.
    pub fn overloads(&self, name: &str) -> impl Iterator<Item = &Arc<Function>> + use<'_> {
        let entries = self.overloads.range((name.to_owned(), Oid(0))..=(name.to_owned(), Oid(u32::MAX)));
        entries
            .filter_map(|(_, oid)| if let Object::Function(it) = self.get(*oid)? { Some(it) } else { None })
    }

    /// In the order of their ids.
    pub fn objects(&self) -> impl Iterator<Item = &Object> {
        self.objects.values()
    }

    /// In no particular order.
    pub fn objects_in(&self, namespace: Namespace) -> impl Iterator<Item = &Object> {
        self.names
            .get(&namespace)
            .into_iter()
            .flat_map(|names| names.values())
            .filter_map(|&oid| self.get(oid))
    }

    /// The relations, functions, types and collations of a schema, in no particular order.
    pub fn contents_of(&self, schema: Oid) -> impl Iterator<Item = &Object> {
        use Namespace::{Collations, Functions, Relations, Types};
        [Relations, Functions, Types, Collations]
            .into_iter()
            .flat_map(move |kind| self.objects_in(kind(schema)))
    }

    /// The objects whose [`Object::parent`] is `table`, oldest first.
    pub fn children(&self, table: Oid) -> impl Iterator<Item = &Object> {
        self.related(&self.families, table)
    }

    /// The objects whose [`Object::mentions`] include `relation`, oldest first.
    pub fn dependents(&self, relation: Oid) -> impl Iterator<Item = &Object> {
        self.related(&self.mentions, relation)
    }

    /// Oldest first, which is the order in which unique checks are made.
    pub fn indexes_of(&self, table: Oid) -> impl Iterator<Item = &Arc<Index>> {
        self.children(table).filter_map(|child| self.index(child.oid()))
    }

    pub fn schema(&self, oid: Oid) -> Option<&Arc<Schema>> {
        if let Object::Schema(schema) = self.get(oid)? { Some(schema) } else { None }
    }

    pub fn table(&self, oid: Oid) -> Option<&Arc<Table>> {
        if let Object::Table(table) = self.get(oid)? { Some(table) } else { None }
    }

    pub fn index(&self, oid: Oid) -> Option<&Arc<Index>> {
        if let Object::Index(index) = self.get(oid)? { Some(index) } else { None }
    }

    pub fn sequence(&self, oid: Oid) -> Option<&Arc<Sequence>> {
        if let Object::Sequence(sequence) = self.get(oid)? { Some(sequence) } else { None }
    }

    /// Adds an object, or replaces the one with its id. The caller has made sure that its name is free.
    pub fn put(&mut self, object: Object) {
        let oid = object.oid();
        self.remove(oid);
        let names = self.names.get(&object.namespace()).cloned().unwrap_or_default();
        self.names.insert_mut(object.namespace(), names.insert(object.name().to_owned(), oid));
        if let Some(parent) = object.parent() {
            self.families.insert_mut((parent, oid));
        }
        object.mentions().into_iter().for_each(|relation| self.mentions.insert_mut((relation, oid)));
        if let Object::Function(function) = &object {
            self.overloads.insert_mut((function.name.clone(), oid));
        }
        object.part_oids().into_iter().for_each(|part| self.parts.insert_mut((part, oid)));
        self.objects.insert_mut(oid, object);
    }

    /// Removes one object, and leaves its children to the caller.
    pub fn remove(&mut self, oid: Oid) -> Option<Object> {
        let object = self.get(oid)?.clone();
        self.objects.remove_mut(&oid);
        if let Some(parent) = object.parent() {
            self.families.remove_mut(&(parent, oid));
        }
        for part in object.part_oids() {
            self.parts.remove_mut(&(part, oid));
        }
        for relation in object.mentions() {
            self.mentions.remove_mut(&(relation, oid));
        }
        if let Object::Function(function) = &object {
            self.overloads.remove_mut(&(function.name.clone(), oid));
        }
        // When a set of changes is replayed, another object may have taken over the name already.
        let names = self.names.get_mut(&object.namespace());
        if let Some(names) = names.filter(|names| names.get(object.name()) == Some(&oid)) {
            names.remove_mut(object.name());
            if names.is_empty() {
                self.names.remove_mut(&object.namespace());
            }
        }
        Some(object)
    }

    fn related<'a>(&'a self, pairs: &'a Pairs, first: Oid) -> impl Iterator<Item = &'a Object> {
        pairs.range((first, Oid(0))..=(first, Oid(u32::MAX))).filter_map(|&(_, second)| self.get(second))
    }
}
