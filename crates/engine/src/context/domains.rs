//! Enforces the constraints of domains. Each is compiled once for each version of the catalog.

use std::collections::HashMap;
use std::sync::Arc;

use parking_lot::Mutex;
use stampede_base::sqlstate::{CHECK_VIOLATION, NOT_NULL_VIOLATION};
use stampede_base::{Error, Result};
use stampede_binder::TableScope;
use stampede_catalog::{Column, Object, Table, UserType};
use stampede_eval::{NoSubqueries, Projection, Standalone};
use stampede_types::{Collation, Type};
use stampede_vector::{Batch, Vector};

use super::Context;
use crate::schema::Names;

#[derive(Default)]
pub(crate) struct DomainChecks(Mutex<HashMap<Type, Arc<Compiled>>>);

struct Compiled {
    catalog_version: u64,
    domain: Arc<UserType>,
    /// One for each of the domain's checks.
    conditions: Vec<Projection>,
}

/// A scope whose only column is VALUE.
pub(crate) fn value_scope<'a>(names: &'a Names, ty: Type, collation: Collation) -> Result<TableScope<'a>> {
    let none = Default::default();
    let columns = vec![Column { collation, ..Column::new("value", ty) }];
    TableScope::new(names, Arc::new(Table { columns, ..Table::new(none, none, "", none) }), Vec::new())
}

impl Context {
    /// Checks the constraints of a domain, after those of the domains that it is over.
    pub(super) fn enforce_domain(&self, ty: Type, values: &Vector) -> Result<()> {
        let layers =
            std::iter::successors(Some(ty), |layer| layer.definition()?.base.filter(|base| base.is_domain()));
        let layers: Vec<_> = layers.map(|layer| Type { modifier: ty.modifier, ..layer }).collect();
        layers.into_iter().rev().try_for_each(|layer| self.enforce_layer(ty, layer, values))
    }

    fn enforce_layer(&self, ty: Type, layer: Type, values: &Vector) -> Result<()> {
        let compiled = self.compiled_domain(layer)?;
        let Some(domain) = compiled.domain.domain() else { return Ok(()) };
        let blame = |mut error: Error| {
            error.schema = Some(self.session.catalog.schema_name(compiled.domain.schema));
            error.data_type = Some(compiled.domain.name.clone());
            error
        };
        if domain.not_null.is_some() && values.nulls.any() {
            return Err(blame(Error::new(
                NOT_NULL_VIOLATION,
                format!("domain {ty} does not allow null values"),
            )));
        }
        let batch = Batch { columns: vec![Arc::new(values.clone())], rows: values.len() };
        for (check, condition) in domain.checks.iter().zip(&compiled.conditions) {
            if condition.evaluate(&batch, &Standalone(self))?.columns[0]
                .iter()
                .any(|holds| holds == Some(&[0]))
            {
                let message = format!("value for domain {ty} violates check constraint \"{}\"", check.name);
                let mut error = blame(Error::new(CHECK_VIOLATION, message));
                error.constraint = Some(check.name.clone());
                return Err(error);
            }
        }
        Ok(())
    }

    fn compiled_domain(&self, ty: Type) -> Result<Arc<Compiled>> {
        let (catalog, known) = (&self.session.catalog, &self.session.domain_checks.0);
        let catalog_version = catalog.version().number();
        if let Some(compiled) = known.lock().get(&ty).filter(|it| it.catalog_version == catalog_version) {
            return Ok(compiled.clone());
        }
        let Some(Object::Type(domain)) = ty.defined_by().and_then(|oid| catalog.get(oid)) else {
            return Err(Error::internal(format!("type with OID {} does not exist", ty.oid())));
        };
        let names = self.names();
        let mut scope = value_scope(&names, ty.base(), ty.own_collation())?;
        let checks = domain.domain().into_iter().flat_map(|domain| &domain.checks);
        let conditions = checks
            .map(|check| {
                Projection::compile(
                    [&scope.stored(&check.condition)?],
                    &scope.table().columns,
                    &mut NoSubqueries,
                )
            })
            .collect::<Result<_>>()?;
        let (compiled, mut known) =
            (Arc::new(Compiled { catalog_version, domain, conditions }), known.lock());
        known.retain(|_, other| other.catalog_version == catalog_version);
        known.insert(ty, compiled.clone());
        Ok(compiled)
    }
}
