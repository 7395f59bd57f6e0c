//! CREATE ROLE and ALTER ROLE.

use stampede_base::sqlstate::RESERVED_NAME;

use super::*;

impl Parser<'_> {
    pub(super) fn at_role_keyword(&self) -> bool {
        let is_mapping = self.at_words("USER MAPPING FOR") || self.at_words("USER MAPPING IF");
        matches!(self.peek(), ROLE | USER | GROUP) && !is_mapping
    }

    pub(super) fn role(&mut self) -> Result<Role> {
        if self.eat(CURRENT_USER) || self.eat(CURRENT_ROLE) {
            Ok(Role::CurrentUser)
        } else if self.eat(SESSION_USER) {
            Ok(Role::SessionUser)
        } else {
            self.word(Kind::is_nonreserved_word).map(Role::Named)
        }
    }

    pub(super) fn create_role(&mut self) -> Result<Statement> {
        let is_user = self.advance().kind == USER;
        let token = self.token();
        let reserved = |message| Err(Error::new(RESERVED_NAME, message).at(token.start));
        let Role::Named(name) = self.role()? else {
            return reserved(format!("{:?} cannot be used as a role name here", token.kind));
        };
        if let "public" | "none" = name.name.as_str() {
            return reserved(format!("role name \"{}\" is reserved", name.name));
        }
        let mut options = self.role_options()?;
        if is_user && !options.iter().any(|option| matches!(option, RoleOption::Login(_))) {
            options.push(RoleOption::Login(true));
        }
        Ok(Statement::CreateRole { name, options })
    }

    pub(super) fn alter_role(&mut self) -> Result<Statement> {
        self.advance();
        if self.at(ALL) {
            return self.unsupported("ALTER ROLE ALL");
        }
        let role = self.role()?;
        if let RENAME | SET | RESET | IN = self.peek() {
            return self.unbuilt("ALTER ROLE ... ", "RENAME, SET, RESET, IN DATABASE");
        }
        Ok(Statement::AlterRole { role, options: self.role_options()? })
    }

    fn role_options(&mut self) -> Result<Vec<RoleOption>> {
        self.eat(WITH);
        self.distinct_options(Self::role_option)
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
        } else if self.at_words("UNENCRYPTED") || matches!(self.peek(), IN | ROLE | USER | ADMIN | SYSID) {
            return self.unbuilt(
                "the role option ",
                "ADMIN, IN GROUP, IN ROLE, ROLE, SYSID, UNENCRYPTED PASSWORD, USER",
            );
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
