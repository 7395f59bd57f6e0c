//! GRANT and REVOKE of roles. A membership's grantor is the first superuser, or has the ADMIN option itself.

use std::sync::Arc;

use stampede_base::sqlstate::{FEATURE_NOT_SUPPORTED, INVALID_GRANT_OPERATION, WARNING};
use stampede_base::{Error, Oid, Result, stack};
use stampede_catalog::{Membership, Role};
use stampede_syntax::ast::{self, DropBehavior, GrantRoles, MembershipOptions};
use stampede_types::acl::FIRST_ROLE;

use super::warn;
use crate::access::{denied, edit};
use crate::ddl::{Ddl, notify};

impl Ddl<'_> {
    pub(super) fn grant_roles(&self, grant: &GrantRoles) -> Result<()> {
        let grantor = grant.grantor.as_ref().map(|grantor| self.find_role(grantor)).transpose()?;
        for group in &grant.roles {
            let group = self.find_role(group)?;
            self.check_administers(&group, if grant.is_grant { "grant" } else { "revoke" })?;
            if grant.is_grant {
                self.add_members(&group, &grant.members, grant.options, grantor.clone())?;
            } else {
                self.remove_members(&group, grant, grantor.clone())?;
            }
        }
        Ok(())
    }

    pub(super) fn alter_group(&self, group: &Role, members: &[ast::Role], adds: bool) -> Result<()> {
        if !self.catalog.is_admin(self.catalog.role().oid, group.oid) {
            let detail = format!(
                "Only roles with the ADMIN option on role \"{}\" may add or drop members.",
                group.name
            );
            return Err(denied("permission denied to alter role").detail(detail));
        }
        self.grant_roles(&GrantRoles {
            is_grant: adds,
            roles: vec![ast::Role::Named(ast::Ident { name: group.name.clone(), offset: 0 })],
            members: members.into(),
            options: MembershipOptions::default(),
            grantor: None,
            behavior: DropBehavior::Restrict,
        })
    }

    /// IN ROLE.
    pub(super) fn join(&self, member: &Arc<Role>, group: &ast::Role) -> Result<()> {
        let group = self.find_role(group)?;
        self.check_administers(&group, "grant")?;
        self.add_member(&group, member, MembershipOptions::default(), &*self.grantor_of(&group, None, true)?)
    }

    /// Lets a role's creator manage it, in a way that the creator cannot revoke.
    pub(super) fn entrust(&self, role: &Role, creator: &Arc<Role>) -> Result<()> {
        let only_admin = MembershipOptions { admin: Some(true), inherit: Some(false), set: Some(false) };
        self.add_member(role, creator, only_admin, &self.catalog.authority_of(FIRST_ROLE).role)?;
        let asked = self.context.settings.show("createrole_self_grant").unwrap_or_default().to_lowercase();
        let (inherit, set) = (asked.contains("inherit"), asked.contains("set"));
        let options = MembershipOptions { admin: None, inherit: Some(inherit), set: Some(set) };
        if inherit || set { self.add_member(role, creator, options, creator) } else { Ok(()) }
    }

    pub(super) fn add_members(
        &self,
        group: &Role,
        members: &[ast::Role],
        options: MembershipOptions,
        grantor: Option<Arc<Role>>,
    ) -> Result<()> {
        let grantor = self.grantor_of(group, grantor, true)?;
        members
            .iter()
            .try_for_each(|member| self.add_member(group, &self.peek_role(member)?, options, &grantor))
    }

    /// Applies `options` to one membership or, with none, removes it.
    pub(super) fn withdraw(
        &self,
        member: &Arc<Role>,
        granted: Membership,
        options: MembershipOptions,
        behavior: DropBehavior,
    ) -> Result<()> {
        stack::check_depth()?;
        let mut role = self.own_copy_of(member)?;
        role.memberships.retain(|it| it.oid != granted.oid || options != MembershipOptions::default());
        role.memberships
            .iter_mut()
            .filter(|it| it.oid == granted.oid)
            .for_each(|it| *it = with(*it, options));
        let is_still_admin = role.memberships.iter().any(|it| it.role == granted.role && it.admin);
        self.put_role(role);
        if !granted.admin || is_still_admin || member.oid == FIRST_ROLE {
            return Ok(());
        }
        for (other, passed_on) in
            self.memberships_where(|it| it.role == granted.role && it.grantor == member.oid)
        {
            if behavior == DropBehavior::Restrict {
                return Err(edit::dependent_privileges());
            }
            self.withdraw(&other, passed_on, MembershipOptions::default(), behavior)?;
        }
        Ok(())
    }

    /// Each with its member.
    pub(super) fn memberships_where(
        &self,
        test: impl Fn(&Membership) -> bool,
    ) -> Vec<(Arc<Role>, Membership)> {
        let shared = self.catalog.shared();
        let all = shared.roles().flat_map(|role| role.memberships.iter().map(move |it| (role, *it)));
        all.filter(|(_, it)| test(it)).map(|(role, it)| (role.clone(), it)).collect()
    }

    fn add_member(
        &self,
        group: &Role,
        member: &Arc<Role>,
        options: MembershipOptions,
        grantor: &Role,
    ) -> Result<()> {
        let mut member = self.own_copy_of(member)?;
        self.check_no_circle(group, &member, options, grantor.oid)?;
        match member.memberships.iter_mut().find(|it| (it.role, it.grantor) == (group.oid, grantor.oid)) {
            Some(old) if with(*old, options) == *old => notify(format!(
                "role \"{}\" has already been granted membership in role \"{}\" by role \"{}\"",
                member.name, group.name, grantor.name
            )),
            Some(old) => *old = with(*old, options),
            None => {
                let (oid, inherit) = (self.catalog.new_oid()?, member.inherits);
                let plain = Membership {
                    oid,
                    role: group.oid,
                    grantor: grantor.oid,
                    admin: false,
                    inherit,
                    set: true,
                };
                member.memberships.push(with(plain, options));
            }
        }
        self.put_role(member);
        Ok(())
    }

    fn check_no_circle(
        &self,
        group: &Role,
        member: &Role,
        options: MembershipOptions,
        grantor: Oid,
    ) -> Result<()> {
        let invalid = |message| Err(Error::new(INVALID_GRANT_OPERATION, message));
        if member.oid == Role::DATABASE_OWNER {
            let message = format!("role \"{}\" cannot be a member of any role", member.name);
            return Err(Error::new(FEATURE_NOT_SUPPORTED, message));
        } else if self.catalog.shared().roles_of(group.oid, Oid(0), |_| true).contains(&member.oid) {
            return invalid(format!("role \"{}\" is a member of role \"{}\"", group.name, member.name));
        } else if options.admin != Some(true) || grantor == FIRST_ROLE {
            return Ok(());
        }
        let mut others = self.memberships_where(|it| it.role == group.oid && it.admin);
        others.retain(|(admin, _)| admin.oid != member.oid);
        let mut independent = vec![FIRST_ROLE];
        while let Some(at) = others.iter().position(|(_, it)| independent.contains(&it.grantor)) {
            independent.push(others.swap_remove(at).0.oid);
        }
        if member.oid == FIRST_ROLE || !independent.contains(&grantor) {
            return invalid("ADMIN option cannot be granted back to your own grantor".into());
        }
        Ok(())
    }

    fn remove_members(&self, group: &Role, revoke: &GrantRoles, grantor: Option<Arc<Role>>) -> Result<()> {
        let grantor = self.grantor_of(group, grantor, false)?;
        for member in &revoke.members {
            let member = Arc::new(self.own_copy_of(&self.peek_role(member)?)?);
            match member.memberships.iter().find(|it| (it.role, it.grantor) == (group.oid, grantor.oid)) {
                Some(&granted) => self.withdraw(&member, granted, revoke.options, revoke.behavior)?,
                None => warn(
                    WARNING,
                    format!(
                        "role \"{}\" has not been granted membership in role \"{}\" by role \"{}\"",
                        member.name, group.name, grantor.name
                    ),
                ),
            }
        }
        Ok(())
    }

    fn check_administers(&self, group: &Role, verb: &str) -> Result<()> {
        let (actor, name) = (self.catalog.role(), &group.name);
        let detail = if group.oid == Role::DATABASE_OWNER && verb == "grant" {
            return Err(Error::new(
                FEATURE_NOT_SUPPORTED,
                format!("role \"{name}\" cannot have explicit members"),
            ));
        } else if group.is_superuser && !actor.is_superuser {
            format!("Only roles with the SUPERUSER attribute may {verb} roles with the SUPERUSER attribute.")
        } else if !self.catalog.is_admin(actor.oid, group.oid) {
            format!("Only roles with the ADMIN option on role \"{name}\" may {verb} this role.")
        } else {
            return Ok(());
        };
        Err(denied(format!("permission denied to {verb} role \"{name}\"")).detail(detail))
    }

    /// The role in whose name the current one grants or revokes `group`.
    fn grantor_of(&self, group: &Role, named: Option<Arc<Role>>, is_grant: bool) -> Result<Arc<Role>> {
        let is_admin = |role: &Role| role.memberships.iter().any(|it| it.role == group.oid && it.admin);
        let (actor, role_of) =
            (self.catalog.authority(), |&oid: &Oid| self.catalog.authority_of(oid).role.clone());
        let Some(grantor) = named else {
            let first = actor.is_superuser().then(|| role_of(&FIRST_ROLE));
            let best = first.or_else(|| actor.inherited.iter().map(role_of).find(|role| is_admin(role)));
            return best.ok_or_else(|| denied("no possible grantors"));
        };
        let (action, name) =
            (if is_grant { "grant privileges as" } else { "revoke privileges granted by" }, &grantor.name);
        let detail = if !actor.acts_for(grantor.oid) {
            format!("Only roles with privileges of role \"{name}\" may {action} this role.")
        } else if is_grant && grantor.oid != FIRST_ROLE && !is_admin(&grantor) {
            format!("The grantor must have the ADMIN option on role \"{}\".", group.name)
        } else {
            return Ok(grantor);
        };
        Err(denied(format!("permission denied to {action} role \"{name}\"")).detail(detail))
    }
}

fn with(old: Membership, MembershipOptions { admin, inherit, set }: MembershipOptions) -> Membership {
    let (admin, inherit, set) =
        (admin.unwrap_or(old.admin), inherit.unwrap_or(old.inherit), set.unwrap_or(old.set));
    Membership { admin, inherit, set, ..old }
}
