//! Checks the privileges that a statement needs.

use stampede_base::{Oid, Result};
use stampede_catalog::Catalog;
use stampede_plan::{Needs, RelationNeed};
use stampede_types::acl::Privileges;

use super::{Authority, Securable};
use crate::schema::SessionCatalog;

impl SessionCatalog {
    /// With no columns, any one will do.
    pub fn require_on_columns(&self, relation: Oid, privilege: Privileges, columns: &[usize]) -> Result<()> {
        let need =
            RelationNeed { role: None, relation, privilege, columns: columns.iter().copied().collect() };
        self.check_needs(&Needs { relations: vec![need], functions: Vec::new() })
    }

    /// A relation that is not in the catalog is the statement's own, such as a trigger's table of changed rows.
    pub fn check_needs(&self, needs: &Needs) -> Result<()> {
        let (catalog, current) = (self.current(), self.authority());
        for need in &needs.relations {
            let authority = need.role.map_or_else(|| current.clone(), |role| self.authority_of(role));
            match catalog.get(need.relation).and_then(Securable::of) {
                Some(relation) if !meets(&authority, need, &relation, &catalog) => {
                    return Err(relation.refusal());
                }
                _ => {}
            }
        }
        let mut functions = needs.functions.iter().filter_map(|&oid| catalog.get(oid));
        functions.try_for_each(|function| self.require(function, Privileges::EXECUTE))
    }
}

fn meets(authority: &Authority, need: &RelationNeed, relation: &Securable, catalog: &Catalog) -> bool {
    let has_column =
        |&at: &usize| authority.column_privileges(relation, at, catalog).contains(need.privilege);
    authority.privileges(relation, catalog).contains(need.privilege)
        || authority.any_column_privileges(relation, catalog).contains(need.privilege)
            && need.columns.iter().all(has_column)
}
