//! The privileges that a statement needs. They are those of its text, whatever the planner makes of it.

use std::collections::BTreeSet;

use stampede_base::Oid;
use stampede_types::acl::Privileges;

#[derive(Clone, Debug, Default)]
pub struct Needs {
    pub relations: Vec<RelationNeed>,
    /// The current role must be able to execute these, even where a view calls them.
    pub functions: Vec<Oid>,
}

/// One privilege, which a role must have on a relation or else on each of `columns`.
#[derive(Clone, Debug)]
pub struct RelationNeed {
    /// The owner of the view that names the relation. `None` for the current role.
    pub role: Option<Oid>,
    pub relation: Oid,
    pub privilege: Privileges,
    /// By position. With none, any one column will do.
    pub columns: BTreeSet<usize>,
}

impl Needs {
    /// Stands among a need's columns for what no column's privilege covers.
    pub const WHOLE_RELATION: usize = usize::MAX;

    pub fn add(&mut self, role: Option<Oid>, relation: Oid, privilege: Privileges, column: Option<usize>) {
        let is_same =
            |it: &&mut RelationNeed| (it.role, it.relation, it.privilege) == (role, relation, privilege);
        match self.relations.iter_mut().rfind(is_same) {
            Some(need) => need.columns.extend(column),
            None => self.relations.push(RelationNeed {
                role,
                relation,
                privilege,
                columns: column.into_iter().collect(),
            }),
        }
    }
}
