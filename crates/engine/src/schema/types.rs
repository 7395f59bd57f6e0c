//! Finds the types, collations and casts that users define, and shows them to `stampede_types`.

use std::sync::atomic::AtomicU64;
use std::sync::{Arc, Weak};

use stampede_base::backend::Backend;
use stampede_base::{Oid, Result};
use stampede_catalog::{CastContext, CastMethod, Namespace, Object, TypeForm};
use stampede_syntax::quote_identifier;
use stampede_types::{Collation, DefinedCast, Definition, Field, Type, TypeCatalog, attach_catalog};

use super::store::published::Published;
use super::{CatalogVersion, SessionCatalog, no_such_schema};

/// The backend outlives the catalog, which holds it. The versions are read without touching the catalog.
struct Shown {
    catalog: Weak<SessionCatalog>,
    published: Arc<Published>,
    own_version: Arc<AtomicU64>,
    viewpoint_number: Arc<AtomicU64>,
    default_collation: Collation,
}

impl SessionCatalog {
    pub fn show_types_to(self: &Arc<Self>, backend: &Backend) {
        let shown = Shown {
            catalog: Arc::downgrade(self),
            published: self.published.clone(),
            own_version: self.own_version.clone(),
            viewpoint_number: self.viewpoint_number.clone(),
            default_collation: self.database().collation,
        };
        attach_catalog(backend, Box::new(shown));
    }

    /// The enum, domain, composite type, table or view of this name. Takes no lock.
    pub fn find_type(&self, schema: Option<&str>, name: &str) -> Result<Option<Object>> {
        self.find_in(schema, |schema| {
            let relation = || self.find(Namespace::Relations(schema), name).filter(|it| it.ty().is_some());
            self.find(Namespace::Types(schema), name).or_else(relation)
        })
    }

    pub fn find_collation(&self, schema: Option<&str>, name: &str) -> Result<Option<Object>> {
        self.find_in(schema, |schema| self.find(Namespace::Collations(schema), name))
    }

    /// The quoted name of a type or a collation, with the schema's if the search path would not find it.
    pub fn definition_name(&self, object: &Object) -> String {
        let name = object.name();
        let (found, is_hidden) = match object {
            Object::Collation(_) => (self.find_collation(None, name), Collation::from_name(name).is_some()),
            _ => (self.find_type(None, name), !matches!(Type::lookup(name, &[]), Ok(None))),
        };
        let is_found = !is_hidden && matches!(found, Ok(Some(it)) if it.oid() == object.oid());
        match object.namespace() {
            Namespace::Types(schema) | Namespace::Collations(schema) | Namespace::Relations(schema)
                if !is_found =>
            {
                format!("{}.{}", quote_identifier(&self.schema_name(schema)), quote_identifier(name))
            }
            _ => quote_identifier(name).into(),
        }
    }

    fn find_in(&self, schema: Option<&str>, find: impl Fn(Oid) -> Option<Object>) -> Result<Option<Object>> {
        if let Some(name) = schema {
            let schema = self.usable_schema_in(&self.state(), name)?;
            return schema.map(find).ok_or_else(|| no_such_schema(name));
        }
        let path = self.path(&self.state(), true);
        Ok(path.into_iter().find_map(find))
    }
}

impl TypeCatalog for Shown {
    fn version(&self) -> u64 {
        CatalogVersion::read(&self.published, &self.own_version, &self.viewpoint_number).number()
    }

    fn definition(&self, oid: Oid) -> Option<Definition> {
        let catalog = self.catalog.upgrade()?;
        let object = catalog.get(oid)?;
        let form = if let Object::Type(it) = &object { Some(&it.form) } else { None };
        let domain = if let Some(TypeForm::Domain(domain)) = form { Some(domain) } else { None };
        let columns = object.columns().iter().filter(|column| !column.is_dropped);
        Some(Definition {
            ty: object.ty()?,
            name: object.name().into(),
            sql_name: catalog.definition_name(&object),
            base: domain.map(|domain| domain.base),
            collation: domain.map(|domain| domain.collation).unwrap_or_default(),
            labels: if let Some(TypeForm::Enum(labels)) = form { labels.clone() } else { Default::default() },
            committed_labels: catalog.before_transaction(oid).and_then(|before| match &before {
                Object::Type(it) if let TypeForm::Enum(labels) = &it.form => Some(labels.clone()),
                _ => None,
            }),
            fields: columns
                .map(|it| Field { name: it.name.clone(), ty: it.ty, collation: it.collation })
                .collect(),
        })
    }

    fn find_type(&self, schema: Option<&str>, name: &str) -> Result<Option<Type>> {
        let Some(catalog) = self.catalog.upgrade() else { return Ok(None) };
        let find = |name: &str| Ok(catalog.find_type(schema, name)?.and_then(|object| object.ty()));
        match (find(name)?, name.strip_prefix('_')) {
            (None, Some(element)) => find(element).map(|found| found.map(Type::array)),
            (found, _) => Ok(found),
        }
    }

    fn find_collation(&self, schema: Option<&str>, name: &str) -> Option<Collation> {
        let found = self.catalog.upgrade()?.find_collation(schema, name).ok()??;
        if let Object::Collation(it) = found { Some(it.collation) } else { None }
    }

    fn collation_name(&self, oid: Oid) -> Option<String> {
        let catalog = self.catalog.upgrade()?;
        Some(catalog.definition_name(&catalog.get(oid)?))
    }

    fn default_collation(&self) -> Collation {
        self.default_collation
    }

    fn casts(&self) -> Vec<DefinedCast> {
        let catalog = self.catalog.upgrade().map(|catalog| catalog.current()).unwrap_or_default();
        let cast = |object: &Object| {
            let Object::Cast(cast) = object else { return None };
            Some(DefinedCast {
                source: cast.source,
                target: cast.target,
                function: if let CastMethod::Function(oid) = cast.method { Some(oid) } else { None },
                is_implicit: cast.context == CastContext::Implicit,
                is_assignment: cast.context == CastContext::Assignment,
            })
        };
        catalog.objects_in(Namespace::Casts).filter_map(cast).collect()
    }
}
