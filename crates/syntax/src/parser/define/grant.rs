//! GRANT, REVOKE and ALTER DEFAULT PRIVILEGES.

use stampede_base::sqlstate::INVALID_GRANT_OPERATION;

use super::*;

const KINDS: [(&str, GrantedKind); 11] = [
    ("TABLE", GrantedKind::Table),
    ("SEQUENCE", GrantedKind::Sequence),
    ("FUNCTION", GrantedKind::Function),
    ("PROCEDURE", GrantedKind::Function),
    ("ROUTINE", GrantedKind::Function),
    ("DATABASE", GrantedKind::Database),
    ("SCHEMA", GrantedKind::Schema),
    ("LANGUAGE", GrantedKind::Language),
    ("TABLESPACE", GrantedKind::Tablespace),
    ("TYPE", GrantedKind::Type),
    ("DOMAIN", GrantedKind::Domain),
];

/// The first five can follow ALL, and all but the first can have default privileges.
const PLURALS: [(&str, GrantedKind); 7] = [
    ("PROCEDURES", GrantedKind::Procedure),
    ("TABLES", GrantedKind::Table),
    ("SEQUENCES", GrantedKind::Sequence),
    ("FUNCTIONS", GrantedKind::Function),
    ("ROUTINES", GrantedKind::Routine),
    ("TYPES", GrantedKind::Type),
    ("SCHEMAS", GrantedKind::Schema),
];

const UNBUILT_KINDS: &str = "FOREIGN DATA WRAPPER, FOREIGN SERVER, LARGE OBJECTS, LARGE OBJECT, PARAMETER";

impl Parser<'_> {
    /// From GRANT or REVOKE.
    pub(super) fn grant(&mut self) -> Result<Administration> {
        let is_grant = self.advance().kind == GRANT;
        let is_of_option = !is_grant && self.eat_phrase(&[GRANT, OPTION, FOR])?;
        let mut options = MembershipOptions::default();
        if !is_grant && !is_of_option && self.peek_at(1) == OPTION {
            self.membership_option(&mut options, |it| it.expect_all(&[OPTION, FOR]).map(|()| false))?;
        }
        let privileges = self.privileges()?;
        if options == MembershipOptions::default() && self.eat(ON) {
            let objects = self.granted_objects()?;
            return Ok(Administration::Grant {
                objects,
                grant: self.grantees(is_grant, is_of_option, privileges)?,
            });
        } else if is_of_option {
            return self.syntax_error();
        }
        self.grant_roles(is_grant, privileges, options).map(Administration::GrantRoles)
    }

    /// After ALTER DEFAULT PRIVILEGES.
    pub(super) fn alter_default_privileges(&mut self) -> Result<Administration> {
        let (mut roles, mut schemas) = (None, None);
        loop {
            let offset = self.offset();
            if self.eat_all(&[FOR, ROLE]) || self.eat_all(&[FOR, USER]) {
                let list = self.list(Self::role)?;
                self.set_once(&mut roles, list, offset)?;
            } else if self.eat_phrase(&[IN, SCHEMA])? {
                let list = self.list(Self::ident)?;
                self.set_once(&mut schemas, list, offset)?;
            } else {
                break;
            }
        }
        let is_grant = self.expect_words_choice(&[("GRANT", true), ("REVOKE", false)])?;
        let is_of_option = !is_grant && self.eat_phrase(&[GRANT, OPTION, FOR])?;
        let privileges = self.followed_by(Self::privileges, ON)?;
        let kind = self.kind_among(&PLURALS[1..])?;
        Ok(Administration::AlterDefaultPrivileges {
            roles: roles.unwrap_or_default(),
            schemas: schemas.unwrap_or_default(),
            kind,
            grant: self.grantees(is_grant, is_of_option, privileges)?,
        })
    }

    fn privileges(&mut self) -> Result<Vec<Privilege>> {
        if self.eat(ALL) {
            self.eat_words("PRIVILEGES");
            return Ok(vec![Privilege { name: None, columns: self.optional_column_list()? }]);
        }
        self.list(|parser| {
            if parser.at_all(&[ALTER, SYSTEM]) {
                return parser.unsupported("a privilege on a PARAMETER");
            }
            let name =
                parser.word(|kind| kind.is_column_name() || matches!(kind, SELECT | REFERENCES | CREATE))?;
            Ok(Privilege { name: Some(name), columns: parser.optional_column_list()? })
        })
    }

    fn kind_among(&mut self, kinds: &[(&str, GrantedKind)]) -> Result<GrantedKind> {
        self.eat_words_choice(kinds).map_or_else(|| self.unbuilt("a privilege on ", UNBUILT_KINDS), Ok)
    }

    fn granted_objects(&mut self) -> Result<GrantedObjects> {
        if self.eat(ALL) {
            let kind = self.kind_among(&PLURALS[..5])?;
            self.expect_all(&[IN, SCHEMA])?;
            return Ok(GrantedObjects::AllInSchemas(kind, self.list(Self::ident)?));
        }
        let is_table_name = matches!(self.peek_at(1), TO | FROM | Comma | Dot);
        Ok(match if is_table_name { GrantedKind::Table } else { self.kind_among(&KINDS)? } {
            GrantedKind::Function => GrantedObjects::Functions(self.list(Self::function_signature)?),
            kind => GrantedObjects::Named(kind, self.list(Self::qualified_name)?),
        })
    }

    /// From TO or FROM, to the end.
    fn grantees(&mut self, is_grant: bool, is_of_option: bool, privileges: Vec<Privilege>) -> Result<Grant> {
        self.expect(if is_grant { TO } else { FROM })?;
        let grantees = self.list(|parser| {
            parser.eat(GROUP);
            parser.role()
        })?;
        let is_of_option = is_of_option || is_grant && self.eat_phrase(&[WITH, GRANT, OPTION])?;
        let (grantor, behavior) = self.grantor_and_behavior(is_grant)?;
        Ok(Grant { is_grant, privileges, grantees, is_of_option, grantor, behavior })
    }

    fn grant_roles(
        &mut self,
        is_grant: bool,
        names: Vec<Privilege>,
        mut options: MembershipOptions,
    ) -> Result<GrantRoles> {
        if names.iter().any(|it| !it.columns.is_empty()) {
            let message = "column names cannot be included in GRANT/REVOKE ROLE";
            return self.refuse(Error::new(INVALID_GRANT_OPERATION, message));
        }
        let Some(roles) = names.into_iter().map(|it| it.name.map(Role::Named)).collect() else {
            return self.syntax_error();
        };
        self.expect(if is_grant { TO } else { FROM })?;
        let members = self.list(Self::role)?;
        let mut has_option = is_grant && self.eat(WITH);
        while has_option {
            self.membership_option(&mut options, |it| {
                it.expect_choice(&[(OPTION, true), (TRUE, true), (FALSE, false)])
            })?;
            has_option = self.eat(Comma);
        }
        let (grantor, behavior) = self.grantor_and_behavior(is_grant)?;
        Ok(GrantRoles { is_grant, roles, members, options, grantor, behavior })
    }

    fn membership_option(
        &mut self,
        options: &mut MembershipOptions,
        value: fn(&mut Self) -> Result<bool>,
    ) -> Result<()> {
        let Ident { name, offset } = self.word(Kind::is_label)?;
        let slot = match &*name {
            "admin" => &mut options.admin,
            "inherit" => &mut options.inherit,
            "set" => &mut options.set,
            _ => return self.refuse(malformed(format!("unrecognized role option \"{name}\""), offset)),
        };
        *slot = Some(value(self)?);
        Ok(())
    }

    fn grantor_and_behavior(&mut self, is_grant: bool) -> Result<(Option<Role>, DropBehavior)> {
        let grantor = self.eat_words("GRANTED BY").then(|| self.role()).transpose()?;
        Ok((grantor, if is_grant { DropBehavior::Restrict } else { self.drop_behavior() }))
    }
}
