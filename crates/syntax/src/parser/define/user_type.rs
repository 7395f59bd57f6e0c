//! CREATE, ALTER and DROP of types, domains, collations and casts, each after its first word.

use super::*;

const KINDS: [(&str, DefinitionKind); 3] = [
    ("TYPE", DefinitionKind::Type),
    ("DOMAIN", DefinitionKind::Domain),
    ("COLLATION", DefinitionKind::Collation),
];

impl Parser<'_> {
    pub(super) fn at_definition(&self) -> bool {
        self.at_words("CAST") || KINDS.iter().any(|kind| self.at_words(kind.0))
    }

    pub(super) fn create_definition(&mut self) -> Result<Statement> {
        let statement = match self.eat_words_choice(&KINDS) {
            Some(DefinitionKind::Type) => self.create_type()?,
            Some(DefinitionKind::Domain) => {
                let (name, offset) = (self.dotted_name()?, self.offset());
                self.eat(AS);
                let value = self.column_named(Ident { name: "value".into(), offset })?;
                TypeStatement::CreateDomain { name, value }
            }
            Some(DefinitionKind::Collation) => self.create_collation()?,
            None => self.create_cast()?,
        };
        Ok(Statement::Type(Box::new(statement)))
    }

    pub(super) fn alter_definition(&mut self) -> Result<Statement> {
        let kind = self.expect_words_choice(&KINDS)?;
        let name = self.dotted_name()?;
        let actions = match kind {
            _ if self.eat_all(&[RENAME, TO]) => vec![TypeAction::Rename(self.ident()?)],
            _ if self.eat_all(&[SET, SCHEMA]) => vec![TypeAction::SetSchema(self.ident()?)],
            _ if self.eat_all(&[OWNER, TO]) => vec![TypeAction::SetOwner(self.role()?)],
            DefinitionKind::Type => self.list(Self::type_action)?,
            DefinitionKind::Domain => vec![TypeAction::Domain(self.domain_action()?)],
            DefinitionKind::Collation => {
                self.expect_words("REFRESH VERSION").map(|()| vec![TypeAction::RefreshVersion])?
            }
        };
        Ok(Statement::Type(Box::new(TypeStatement::Alter { kind, name, actions })))
    }

    pub(super) fn drop_definition(&mut self) -> Result<Statement> {
        let statement = if let Some(kind) = self.eat_words_choice(&KINDS) {
            let if_exists = self.if_exists();
            let names = self.list(match kind {
                DefinitionKind::Collation => Self::dotted_name,
                _ => Self::catalog_type_name,
            })?;
            TypeStatement::Drop { kind, names, if_exists, behavior: self.drop_behavior() }
        } else {
            self.expect_words("CAST")?;
            let (if_exists, (source, target)) = (self.if_exists(), self.cast_types()?);
            TypeStatement::DropCast { source, target, if_exists, behavior: self.drop_behavior() }
        };
        Ok(Statement::Type(Box::new(statement)))
    }

    fn catalog_type_name(&mut self) -> Result<QualifiedName> {
        let TypeName { mut name, is_array, .. } = self.type_name()?;
        if is_array {
            name.name.insert(0, '_');
        }
        Ok(name)
    }

    fn create_type(&mut self) -> Result<TypeStatement> {
        let name = self.dotted_name()?;
        if !self.eat(AS) {
            self.unsupported("a base or shell type")
        } else if self.at_words("RANGE") {
            self.unsupported("a range type")
        } else if self.eat_words("ENUM") {
            self.expect(LeftParen)?;
            Ok(TypeStatement::CreateEnum { name, labels: self.list_until(RightParen, Self::string)? })
        } else {
            self.expect(LeftParen)?;
            let attributes =
                self.list_until(RightParen, |it| it.ident().and_then(|name| it.type_attribute(name)))?;
            Ok(TypeStatement::CreateComposite { name, attributes })
        }
    }

    fn type_attribute(&mut self, name: Ident) -> Result<ColumnDefinition> {
        let (type_name, collation) = (self.type_name()?, self.clause(&[COLLATE], Self::qualified_name)?);
        Ok(ColumnDefinition {
            name,
            type_name,
            collation,
            storage: None,
            compression: None,
            constraints: Vec::new(),
        })
    }

    fn create_collation(&mut self) -> Result<TypeStatement> {
        let (if_not_exists, name, offset) = (self.if_not_exists()?, self.dotted_name()?, self.offset());
        let options = match self.clause(&[FROM], Self::dotted_name)? {
            Some(other) => {
                let parts = other.qualifiers.into_iter().chain([other.name]).collect();
                vec![NamedOption { name: "from".into(), value: Some(OptionValue::List(parts)), offset }]
            }
            None => self.storage_options()?,
        };
        Ok(TypeStatement::CreateCollation { name, if_not_exists, options })
    }

    fn create_cast(&mut self) -> Result<TypeStatement> {
        self.expect_words("CAST")?;
        let (source, target) = self.cast_types()?;
        let function = if self.at_words("WITHOUT FUNCTION") {
            return self.unsupported("a cast WITHOUT FUNCTION");
        } else if self.eat_words("WITH INOUT") {
            None
        } else {
            self.expect_words("WITH FUNCTION")?;
            Some(self.function_signature()?)
        };
        let is_implicit = self.eat_words("AS IMPLICIT");
        let is_assignment = !is_implicit && self.eat_words("AS ASSIGNMENT");
        Ok(TypeStatement::CreateCast(CreateCast { source, target, function, is_implicit, is_assignment }))
    }

    pub(super) fn cast_types(&mut self) -> Result<(TypeName, TypeName)> {
        self.parenthesized(|parser| Ok((parser.followed_by(Self::type_name, AS)?, parser.type_name()?)))
    }

    fn type_action(&mut self) -> Result<TypeAction> {
        if self.eat_words("ADD VALUE") {
            let (if_not_exists, label) = (self.if_not_exists()?, self.string()?);
            let side = self.eat_words_choice(&[("BEFORE", false), ("AFTER", true)]);
            let neighbor = side.map(|is_after| self.string().map(|label| (is_after, label))).transpose()?;
            return Ok(TypeAction::Label(LabelAction::Add { label, if_not_exists, neighbor }));
        } else if self.eat_words("RENAME VALUE") {
            let from = self.followed_by(Self::string, TO)?;
            return Ok(TypeAction::Label(LabelAction::Rename { from, to: self.string()? }));
        } else if self.at_words("DROP VALUE") {
            let message = "dropping an enum value is not implemented";
            let error = Error::new(FEATURE_NOT_SUPPORTED, message);
            return self.refuse(error.at(self.offset()));
        }
        let action = if self.eat_words("ADD ATTRIBUTE") {
            let name = self.ident()?;
            AttributeAction::Add(self.type_attribute(name)?)
        } else if self.eat_words("DROP ATTRIBUTE") {
            AttributeAction::Drop {
                if_exists: self.if_exists(),
                name: self.ident()?,
                behavior: self.drop_behavior(),
            }
        } else if self.eat_words("ALTER ATTRIBUTE") {
            let name = self.ident()?;
            self.eat_words("SET DATA");
            self.expect(TYPE)?;
            AttributeAction::SetType(self.type_attribute(name)?)
        } else if self.eat_words("RENAME ATTRIBUTE") {
            AttributeAction::Rename { from: self.followed_by(Self::ident, TO)?, to: self.ident()? }
        } else {
            return self.unbuilt("ALTER TYPE ... ", "SET (");
        };
        // It concerns only typed tables.
        self.drop_behavior();
        Ok(TypeAction::Attribute(action))
    }

    fn domain_action(&mut self) -> Result<DomainAction> {
        Ok(if self.eat_words("SET DEFAULT") {
            DomainAction::SetDefault(Some(self.expr()?))
        } else if self.eat_words("DROP DEFAULT") {
            DomainAction::SetDefault(None)
        } else if let Some(is_set) =
            self.eat_words_choice(&[("SET NOT NULL", true), ("DROP NOT NULL", false)])
        {
            DomainAction::SetNotNull(is_set)
        } else if self.eat_words("DROP CONSTRAINT") {
            let action = DomainAction::DropConstraint { if_exists: self.if_exists(), name: self.ident()? };
            self.drop_behavior();
            action
        } else if self.eat_words("RENAME CONSTRAINT") {
            DomainAction::RenameConstraint { from: self.followed_by(Self::ident, TO)?, to: self.ident()? }
        } else if self.eat_words("VALIDATE CONSTRAINT") {
            DomainAction::ValidateConstraint(self.ident()?)
        } else {
            self.expect_words("ADD")?;
            DomainAction::AddConstraint(self.domain_constraint()?)
        })
    }

    fn domain_constraint(&mut self) -> Result<Constraint> {
        match self.peek_at(if self.at(CONSTRAINT) { 2 } else { 0 }) {
            CHECK => self.table_constraint(),
            NOT => {
                let value = Ident { name: "value".into(), offset: self.offset() };
                self.column_constraint(&value)?.map_or_else(|| self.syntax_error(), Ok)
            }
            _ => self.syntax_error(),
        }
    }
}
