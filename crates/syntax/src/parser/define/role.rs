//! CREATE, ALTER and DROP ROLE, and what is done to all that roles own.

use stampede_base::sqlstate::RESERVED_NAME;

use super::*;

impl Parser<'_> {
    pub(super) fn at_role_keyword(&self) -> bool {
        let is_mapping = self.at_words("USER MAPPING FOR") || self.at_words("USER MAPPING IF");
        matches!(self.peek(), ROLE | USER | GROUP) && !is_mapping
    }

    pub(super) fn role(&mut self) -> Result<Role> {
        if self.eat(CURRENT_USER) || self.eat(CURRENT_ROLE) {
            return Ok(Role::CurrentUser);
        } else if self.eat(SESSION_USER) {
            return Ok(Role::SessionUser);
        }
        match self.word(Kind::is_nonreserved_word)? {
            name if name.name == "none" => Err(reserved(&name)),
            name => Ok(Role::Named(name)),
        }
    }

    pub(super) fn create_role(&mut self) -> Result<Administration> {
        let is_user = self.advance().kind == USER;
        let name = self.new_role_name()?;
        self.eat(WITH);
        let mut options = self.distinct_options(Self::new_role_option)?;
        if is_user && !options.iter().any(|option| matches!(option, RoleOption::Login(_))) {
            options.push(RoleOption::Login(true));
        }
        Ok(Administration::CreateRole { name, options })
    }

    pub(super) fn alter_role(&mut self) -> Result<Administration> {
        let is_group = self.advance().kind == GROUP;
        let role = (is_group || !self.eat(ALL)).then(|| self.role()).transpose()?;
        match role {
            Some(role) if self.eat_phrase(&[RENAME, TO])? => {
                Ok(Administration::RenameRole { role, name: self.new_role_name()? })
            }
            Some(group) if is_group => {
                let adds = self.followed_by(|it| it.expect_choice(&[(ADD, true), (DROP, false)]), USER)?;
                Ok(Administration::AlterGroup { group, members: self.list(Self::role)?, adds })
            }
            Some(role) if !matches!(self.peek(), SET | RESET | IN) => {
                self.eat(WITH);
                Ok(Administration::AlterRole { role, options: self.distinct_options(Self::role_option)? })
            }
            role => {
                let database = self.clause(&[IN, DATABASE], Self::ident)?;
                Ok(Administration::AlterRoleSettings { role, database, change: self.setting_change()? })
            }
        }
    }

    pub(super) fn drop_roles(&mut self) -> Result<Administration> {
        self.advance();
        Ok(Administration::DropRoles { if_exists: self.if_exists(), roles: self.list(Self::role)? })
    }

    pub(super) fn drop_owned(&mut self) -> Result<Administration> {
        Ok(Administration::DropOwned { roles: self.owners()?, behavior: self.drop_behavior() })
    }

    pub(super) fn reassign_owned(&mut self) -> Result<Administration> {
        Ok(Administration::ReassignOwned { roles: self.followed_by(Self::owners, TO)?, heir: self.role()? })
    }

    fn owners(&mut self) -> Result<Vec<Role>> {
        self.expect_all(&[OWNED, BY])?;
        self.list(Self::role)
    }

    fn new_role_name(&mut self) -> Result<Ident> {
        let token = self.token();
        match self.role()? {
            Role::Named(name) if name.name == "public" => Err(reserved(&name)),
            Role::Named(name) => Ok(name),
            _ => {
                let message = format!("{:?} cannot be used as a role name here", token.kind);
                Err(Error::new(RESERVED_NAME, message).at(token.start))
            }
        }
    }

    fn new_role_option(&mut self) -> Result<Option<RoleOption>> {
        if self.eat(SYSID) {
            self.unsigned_int4()?;
            self.notices.push(Error::notice("SYSID can no longer be specified"));
        }
        let option = if self.eat_all(&[IN, ROLE]) || self.eat_all(&[IN, GROUP]) {
            RoleOption::InRoles
        } else if self.eat(ROLE) {
            RoleOption::Members
        } else if self.eat(ADMIN) {
            RoleOption::Admins
        } else {
            return self.role_option();
        };
        Ok(Some(option(self.list(Self::role)?)))
    }

    fn role_option(&mut self) -> Result<Option<RoleOption>> {
        Ok(Some(if self.eat_all(&[PASSWORD, NULL]) {
            RoleOption::Password(None)
        } else if self.eat(PASSWORD) || self.eat_phrase(&[ENCRYPTED, PASSWORD])? {
            RoleOption::Password(Some(self.string()?))
        } else if self.eat_phrase(&[CONNECTION, LIMIT])? {
            RoleOption::ConnectionLimit(self.signed_int4()?)
        } else if self.eat_phrase(&[VALID, UNTIL])? {
            RoleOption::ValidUntil(self.string()?)
        } else if self.eat(USER) {
            RoleOption::Members(self.list(Self::role)?)
        } else if self.at_words("UNENCRYPTED") {
            return self.unsupported("UNENCRYPTED PASSWORD");
        } else if let Word | QuotedName | INHERIT = self.peek() {
            self.role_attribute()?
        } else {
            return Ok(None);
        }))
    }

    fn role_attribute(&mut self) -> Result<RoleOption> {
        let Ident { name, offset } = self.word(Kind::is_label)?;
        let negated = name.strip_prefix("no");
        let attribute = match negated.unwrap_or(&name) {
            "superuser" => RoleOption::Superuser,
            "createdb" => RoleOption::CreateDatabase,
            "createrole" => RoleOption::CreateRole,
            "inherit" => RoleOption::Inherit,
            "login" => RoleOption::Login,
            "replication" => RoleOption::Replication,
            "bypassrls" => RoleOption::BypassRowSecurity,
            _ => return Err(malformed(format!("unrecognized role option \"{name}\""), offset)),
        };
        Ok(attribute(negated.is_none()))
    }
}

fn reserved(name: &Ident) -> Error {
    Error::new(RESERVED_NAME, format!("role name \"{}\" is reserved", name.name)).at(name.offset)
}
