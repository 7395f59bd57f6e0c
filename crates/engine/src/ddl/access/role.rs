//! CREATE ROLE and ALTER ROLE. A role can hand out only the attributes that it has itself.

use stampede_base::sqlstate::*;
use stampede_base::{Error, Result, Severity, backend};
use stampede_catalog::{Namespace, Role};
use stampede_syntax::ast::{self, MembershipOptions, RoleOption};
use stampede_types::acl::FIRST_ROLE;
use stampede_types::{Codec, Type};
use stampede_wire::password::Secret;
use stampede_wire::scram::Verifier;

use super::check_not_reserved;
use crate::access::denied;
use crate::ddl::{Ddl, notify};

const RESERVED_PREFIX: &str = "Role names starting with \"pg_\" are reserved.";

impl Ddl<'_> {
    pub(super) fn create_role(&self, name: &str, options: &[RoleOption]) -> Result<()> {
        let creator = self.catalog.role();
        let refuse = |detail| Err(denied("permission denied to create role").detail(detail));
        if !creator.is_superuser && !creator.can_create_roles {
            return refuse("Only roles with the CREATEROLE attribute may create roles.".into());
        } else if let Some((it, _)) = beyond(&creator, options).find(|&(_, is_given)| is_given) {
            return refuse(format!(
                "Only roles with the {it} attribute may create roles with the {it} attribute."
            ));
        }
        self.claim_role_name(name)?;
        let mut role = Role::new(self.catalog.new_oid()?, name);
        options.iter().try_for_each(|option| self.set_attribute(&mut role, option))?;
        self.put_role(role);
        let role = self.find_role(&ast::Role::Named(ast::Ident { name: name.into(), offset: 0 }))?;
        if !creator.is_superuser {
            self.entrust(&role, &creator)?;
        }
        options.iter().try_for_each(|option| {
            let (members, admin) = match option {
                RoleOption::InRoles(groups) => {
                    return groups.iter().try_for_each(|group| self.join(&role, group));
                }
                RoleOption::Members(members) => (members, None),
                RoleOption::Admins(members) => (members, Some(true)),
                _ => return Ok(()),
            };
            self.add_members(&role, members, MembershipOptions { admin, ..Default::default() }, None)
        })
    }

    pub(super) fn alter_role(&self, written: &ast::Role, options: &[RoleOption]) -> Result<()> {
        let role = self.peek_role(written)?;
        check_not_reserved(&role.name, "Cannot alter reserved roles.")?;
        self.check_may_alter(&role, options)?;
        let mut role = self.own_copy_of(&role)?;
        self.check_may_alter(&role, options)?;
        options.iter().try_for_each(|option| self.set_attribute(&mut role, option))?;
        if role.oid == FIRST_ROLE && !role.is_superuser {
            return Err(Error::new(FEATURE_NOT_SUPPORTED, "permission denied to alter role")
                .detail("The bootstrap superuser must have the SUPERUSER attribute."));
        }
        self.put_role(role.clone());
        options.iter().try_for_each(|option| match option {
            RoleOption::Members(members) => self.alter_group(&role, members, true),
            _ => Ok(()),
        })
    }

    pub(super) fn rename_role(&self, written: &ast::Role, name: &str) -> Result<()> {
        let (role, settings) = (self.peek_role(written)?, &self.context.settings);
        for (oid, who) in [(settings.session_user, "session"), (settings.current_role, "current")] {
            if role.oid == oid {
                return Err(Error::new(FEATURE_NOT_SUPPORTED, format!("{who} user cannot be renamed")));
            }
        }
        check_not_reserved(&role.name, RESERVED_PREFIX)?;
        self.check_manages(&role, "rename")?;
        self.claim_role_name(name)?;
        let mut role = Role { name: name.into(), ..self.own_copy_of(&role)? };
        // The hash takes in the name.
        if role.verifier.take_if(|stored| matches!(Secret::parse(stored), Some(Secret::Md5(_)))).is_some() {
            notify("MD5 password cleared because of role rename".into());
        }
        self.put_role(role);
        Ok(())
    }

    /// Whether the current role may alter, rename or drop `role`, as `verb` says.
    pub(super) fn check_manages(&self, role: &Role, verb: &str) -> Result<()> {
        let actor = self.catalog.role();
        let detail = if actor.is_superuser {
            return Ok(());
        } else if role.is_superuser {
            format!("Only roles with the SUPERUSER attribute may {verb} roles with the SUPERUSER attribute.")
        } else if !actor.can_create_roles || !self.catalog.is_admin(actor.oid, role.oid) {
            let name = &role.name;
            format!(
                "Only roles with the CREATEROLE attribute and the ADMIN option on role \"{name}\" may {verb} this role."
            )
        } else {
            return Ok(());
        };
        Err(denied(format!("permission denied to {verb} role")).detail(detail))
    }

    fn check_may_alter(&self, role: &Role, options: &[RoleOption]) -> Result<()> {
        let actor = self.catalog.role();
        let refuse = |detail| Err(denied("permission denied to alter role").detail(detail));
        let is_own_password =
            |it: &RoleOption| matches!(it, RoleOption::Password(_)) && role.oid == actor.oid;
        let needs = |it: &&RoleOption| !is_own_password(it) && !matches!(it, RoleOption::Members(_));
        let lacking =
            beyond(&actor, options).map(|(attribute, _)| attribute).min_by_key(|&it| it != "SUPERUSER");
        match (self.check_manages(role, "alter"), lacking) {
            (Err(error), _) if role.is_superuser => Err(error),
            (Ok(()), Some(it)) | (_, Some(it @ "SUPERUSER")) => {
                refuse(format!("Only roles with the {it} attribute may change the {it} attribute."))
            }
            (Err(error), _) => match options.iter().filter(needs).collect::<Vec<_>>()[..] {
                [] if role.oid == actor.oid || !options.is_empty() => Ok(()),
                [RoleOption::Password(_)] => refuse(
                    "To change another role's password, the current user must have the CREATEROLE attribute and the \
                     ADMIN option on the role."
                        .into(),
                ),
                _ => Err(error),
            },
            (Ok(()), None) => Ok(()),
        }
    }

    fn claim_role_name(&self, name: &str) -> Result<()> {
        check_not_reserved(name, RESERVED_PREFIX)?;
        match self.catalog.claim_name(Namespace::Roles, name)? {
            Some(_) => Err(Error::new(DUPLICATE_OBJECT, format!("role \"{name}\" already exists"))),
            None => Ok(()),
        }
    }

    fn set_attribute(&self, role: &mut Role, option: &RoleOption) -> Result<()> {
        match *option {
            RoleOption::Password(None) => role.verifier = None,
            RoleOption::Password(Some(ref password)) => {
                role.verifier = self.secret_for(&role.name, password)?
            }
            RoleOption::Superuser(is_on) => role.is_superuser = is_on,
            RoleOption::CreateDatabase(is_on) => role.can_create_databases = is_on,
            RoleOption::CreateRole(is_on) => role.can_create_roles = is_on,
            RoleOption::Inherit(is_on) => role.inherits = is_on,
            RoleOption::Login(is_on) => role.can_log_in = is_on,
            RoleOption::Replication(is_on) => role.can_replicate = is_on,
            RoleOption::BypassRowSecurity(is_on) => role.bypasses_row_security = is_on,
            RoleOption::ConnectionLimit(limit) => role.connection_limit = connection_limit(limit)?,
            RoleOption::ValidUntil(ref text) => {
                role.valid_until =
                    Codec::new(Type::TIMESTAMPTZ).parse_datum(text, &self.context.formats)?.fixed();
            }
            RoleOption::InRoles(_) | RoleOption::Members(_) | RoleOption::Admins(_) => {}
        }
        Ok(())
    }

    /// A password that is already in a stored form is kept as it is. An empty one is none.
    fn secret_for(&self, user: &str, password: &str) -> Result<Option<String>> {
        let is_set_to = |name, value: &str| self.context.settings.show(name).as_deref() == Some(value);
        let secret = match Secret::parse(password) {
            Some(secret) => secret,
            None if is_set_to("password_encryption", "md5") => Secret::md5(user, password),
            None => Secret::Scram(Verifier::from_password(password)?),
        };
        if secret.matches(user, "") {
            notify("empty string is not a valid password, clearing password".into());
            return Ok(None);
        } else if matches!(secret, Secret::Md5(_)) && is_set_to("md5_password_warnings", "on") {
            let warning = Error::new(DEPRECATED_FEATURE, "setting an MD5-encrypted password")
                .detail("MD5 password support is deprecated and will be removed in a future release of PostgreSQL.")
                .hint("Refer to the PostgreSQL documentation for details about migrating to another password type.");
            backend::raise(warning.severity(Severity::Warning));
        }
        Ok(Some(secret.to_string()))
    }
}

pub(super) fn connection_limit(limit: i32) -> Result<i32> {
    if limit < -1 {
        return Err(Error::new(INVALID_PARAMETER_VALUE, format!("invalid connection limit: {limit}")));
    }
    Ok(limit)
}

/// The attributes among `options` that `actor` lacks, and whether each is being given.
fn beyond<'a>(actor: &'a Role, options: &'a [RoleOption]) -> impl Iterator<Item = (&'static str, bool)> + 'a {
    options.iter().filter(|_| !actor.is_superuser).filter_map(|option| match *option {
        RoleOption::Superuser(is_on) => Some(("SUPERUSER", is_on)),
        RoleOption::CreateDatabase(is_on) if !actor.can_create_databases => Some(("CREATEDB", is_on)),
        RoleOption::Replication(is_on) if !actor.can_replicate => Some(("REPLICATION", is_on)),
        RoleOption::BypassRowSecurity(is_on) if !actor.bypasses_row_security => Some(("BYPASSRLS", is_on)),
        _ => None,
    })
}
