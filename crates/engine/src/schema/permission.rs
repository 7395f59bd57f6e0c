//! The checks that the current role may do something to an object.

use stampede_base::{Error, Oid, Result};
use stampede_catalog::{Language, Object, Role};
use stampede_functions::Function;
use stampede_types::acl::{FIRST_ROLE, Privileges};

use super::session::{SessionCatalog, State};
use crate::access::{Securable, denied};
use crate::system::Routine;

impl SessionCatalog {
    pub fn is_superuser(&self) -> bool {
        self.state().viewpoint.authority.is_superuser()
    }

    /// Whether the current role has any of `wanted`.
    pub fn may(&self, object: &Securable, wanted: Privileges) -> bool {
        self.state().may(object, wanted)
    }

    /// Any of `wanted` will do. The privileges on an index are those on its table.
    pub fn require(&self, object: &Object, wanted: Privileges) -> Result<()> {
        let table = if let Object::Index(index) = object { self.get(index.table) } else { None };
        match Securable::of(table.as_ref().unwrap_or(object)) {
            Some(securable) if self.may(&securable, wanted) => Ok(()),
            Some(securable) if table.is_none() => Err(securable.refusal()),
            _ => Err(denied(format!("permission denied for {} {}", object.kind_name(), object.name()))),
        }
    }

    pub fn require_on_database(&self, wanted: Privileges) -> Result<()> {
        self.shared().get(self.database().oid).map_or(Ok(()), |database| self.require(database, wanted))
    }

    pub fn require_language(&self, language: Language) -> Result<()> {
        let language = Securable::language(language);
        if self.may(&language, Privileges::USAGE) { Ok(()) } else { Err(language.refusal()) }
    }

    pub fn require_built_in(&self, function: &'static Function) -> Result<()> {
        if self.is_superuser() {
            return Ok(());
        }
        self.require_any(Routine::named(function.name).filter(|it| it.runs(function)))
    }

    /// For what an aggregate or a cast could reach without naming it in a statement.
    pub fn require_built_in_named(&self, name: &str) -> Result<()> {
        self.require_any(Routine::named(name))
    }

    fn require_any(&self, routines: impl Iterator<Item = &'static Routine>) -> Result<()> {
        let mut outcome = Ok(());
        for function in routines.map(Securable::routine) {
            if self.may(&function, Privileges::EXECUTE) {
                return Ok(());
            }
            outcome = Err(function.refusal());
        }
        outcome
    }

    pub fn owner_of(&self, object: &Object) -> Oid {
        object.owner().or_else(|| self.get(object.parent()?)?.owner()).unwrap_or(FIRST_ROLE)
    }

    pub fn require_owner(&self, object: &Object) -> Result<()> {
        if self.authority().acts_for(self.owner_of(object)) { Ok(()) } else { Err(not_owner(object)) }
    }

    /// The owner of a schema may drop anything in it.
    pub fn require_dropper(&self, object: &Object) -> Result<()> {
        let schema = object.home().and_then(|schema| self.get(schema));
        if schema.is_some_and(|schema| self.require_owner(&schema).is_ok()) {
            return Ok(());
        }
        self.require_owner(object)
    }

    /// Whether `member` may become `role`.
    pub fn may_become(&self, member: Oid, role: Oid) -> bool {
        self.authority_of(member).is_superuser()
            || self
                .shared()
                .roles_of(member, self.database().oid, |membership| membership.set)
                .contains(&role)
    }

    /// Whether `member` may grant `role` to others.
    pub fn is_admin(&self, member: Oid, role: Oid) -> bool {
        let shared = self.shared();
        let groups = shared.roles_of(member, self.database().oid, |_| true);
        let mut memberships =
            groups.iter().filter_map(|&group| shared.role(group)).flat_map(|it| &it.memberships);
        self.authority_of(member).is_superuser() || memberships.any(|it| it.role == role && it.admin)
    }

    /// Only a role that can become another may give it objects.
    pub fn require_able_to_become(&self, role: &Role) -> Result<()> {
        if self.may_become(self.role().oid, role.oid) {
            return Ok(());
        }
        Err(denied(format!("must be able to SET ROLE \"{}\"", role.name)))
    }

    /// For cancelling the statement of a session that logged in as `target`, or for ending that session.
    pub fn require_able_to_signal(&self, target: &Role, terminates: bool) -> Result<()> {
        let (verb, noun, many, past) = match terminates {
            true => ("terminate", "process", "processes", "terminated"),
            false => ("cancel", "query", "queries", "canceled"),
        };
        let authority = self.authority();
        let detail = if self.authority_of(target.oid).is_superuser() && !authority.is_superuser() {
            format!(
                "Only roles with the SUPERUSER attribute may {verb} {many} of roles with the SUPERUSER attribute."
            )
        } else if !authority.acts_for(target.oid) && !authority.acts_for(Role::SIGNAL_BACKEND) {
            format!(
                "Only roles with privileges of the role whose {noun} is being {past} or with privileges of the \
                 \"pg_signal_backend\" role may {verb} this {noun}."
            )
        } else {
            return Ok(());
        };
        Err(denied(format!("permission denied to {verb} {noun}")).detail(detail))
    }

    /// For an action that is open to the members of a predefined role. `who_may` ends the detail's sentence.
    pub fn require_role(&self, role: Oid, action: &str, who_may: &str) -> Result<()> {
        if self.authority().acts_for(role) {
            return Ok(());
        }
        let name = &self.authority_of(role).role.name;
        let detail = format!("Only roles with privileges of the \"{name}\" role may {who_may}.");
        Err(denied(format!("permission denied to {action}")).detail(detail))
    }
}

impl State {
    pub(super) fn may(&self, object: &Securable, wanted: Privileges) -> bool {
        self.viewpoint.authority.privileges(object, &self.view).intersects(wanted)
    }

    /// A session's temporary schema is open to whichever role it has.
    pub(super) fn require_usage(&self, schema: Oid) -> Result<()> {
        if self.viewpoint.authority.is_superuser() {
            return Ok(());
        }
        match self.view.get(schema).and_then(Securable::of) {
            Some(schema) if !schema.is_temporary && !self.may(&schema, Privileges::USAGE) => {
                Err(schema.refusal())
            }
            _ => Ok(()),
        }
    }
}

fn not_owner(object: &Object) -> Error {
    let name = if let Object::Function(function) = object { &function.name } else { object.name() };
    denied(format!("must be owner of {} {name}", object.kind_name()))
}
