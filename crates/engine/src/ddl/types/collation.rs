//! CREATE and ALTER COLLATION.

use std::sync::Arc;

use stampede_base::sqlstate::*;
use stampede_base::{Error, Oid, Result};
use stampede_binder::resolve_collation;
use stampede_catalog::{Namespace, Object, UserCollation};
use stampede_locks::Mode;
use stampede_syntax::ast::{NamedOption, OptionValue, QualifiedName, TypeAction};
use stampede_types::scalar::parse_bool;
use stampede_types::{COLLATOR_VERSION, Collation, Locale, LocaleSpec, Provider, Type};

use crate::ddl::database::locale::{provider_in, with_character_type};
use crate::ddl::options::{conflicting_options, value_of};
use crate::ddl::{Ddl, notify, skip};

const OPTIONS: [&str; 8] =
    ["from", "provider", "locale", "lc_collate", "lc_ctype", "deterministic", "rules", "version"];

impl Ddl<'_> {
    pub(super) fn create_collation(
        &self,
        name: &QualifiedName,
        if_not_exists: bool,
        options: &[NamedOption],
    ) -> Result<()> {
        let schema = self.definition_schema(name)?;
        if schema.is_temporary() {
            return Err(Error::unsupported("a temporary collation"));
        }
        let (provider, locale) = locale_in(options)?;
        match self.claim_collation_name(schema.oid(), &name.name) {
            Err(error) if error.code == DUPLICATE_OBJECT && if_not_exists => {
                skip(error);
                return Ok(());
            }
            claimed => claimed?,
        }
        let locale =
            Locale::new(LocaleSpec::new(self.catalog.new_oid()?, name.name.clone(), provider, locale))?;
        self.catalog.put(Object::Collation(Arc::new(UserCollation {
            schema: schema.oid(),
            name: name.name.clone(),
            owner: self.catalog.role().oid,
            collation: Collation::Locale(locale),
        })));
        Ok(())
    }

    pub(super) fn alter_collation(&self, name: &QualifiedName, action: &TypeAction) -> Result<()> {
        let mut collation = match (self.lock_collation(name), action) {
            (Err(error), TypeAction::RefreshVersion) if error.code == INSUFFICIENT_PRIVILEGE => {
                notify("version has not changed".into());
                return Ok(());
            }
            (locked, _) => Arc::unwrap_or_clone(locked?),
        };
        let old = (collation.schema, collation.name.clone());
        match action {
            TypeAction::Rename(name) => collation.name.clone_from(&name.name),
            TypeAction::SetSchema(name) => collation.schema = self.schema_to_move_to(&name.name, false)?,
            TypeAction::SetOwner(role) => {
                return self.set_owner(&Object::Collation(Arc::new(collation)), role);
            }
            _ if collation.collation.is_outdated() => {
                notify(format!("changing version to {COLLATOR_VERSION}"));
                collation.collation = collation.collation.up_to_date();
            }
            _ => notify("version has not changed".into()),
        }
        if (collation.schema, &collation.name) != (old.0, &old.1) {
            self.claim_collation_name(collation.schema, &collation.name)
                .map_err(|error| super::in_schema(error, &self.catalog.schema_name(collation.schema)))?;
        }
        self.catalog.put(Object::Collation(Arc::new(collation)));
        Ok(())
    }

    pub(super) fn lock_collation(&self, name: &QualifiedName) -> Result<Arc<UserCollation>> {
        let found = self.catalog.find_collation(name.schema(), &name.name)?;
        found.iter().try_for_each(|it| self.catalog.require_owner(it))?;
        match self.catalog.lock_found(found, Mode::AccessExclusive)? {
            Some(Object::Collation(collation)) => Ok(collation),
            _ => {
                resolve_collation(name, Type::TEXT)?;
                Err(Error::new(
                    INSUFFICIENT_PRIVILEGE,
                    format!("collation \"{name}\" is required by the database system"),
                ))
            }
        }
    }

    fn claim_collation_name(&self, schema: Oid, name: &str) -> Result<()> {
        match self.catalog.claim_name(Namespace::Collations(schema), name)? {
            Some(_) => Err(Error::new(DUPLICATE_OBJECT, format!("collation \"{name}\" already exists"))),
            None => Ok(()),
        }
    }
}

fn locale_in(options: &[NamedOption]) -> Result<(Provider, String)> {
    for (at, option) in options.iter().enumerate() {
        if !OPTIONS.contains(&&*option.name) {
            let message = format!("collation attribute \"{}\" not recognized", option.name);
            return Err(Error::new(SYNTAX_ERROR, message).at(option.offset));
        } else if options[..at].iter().any(|earlier| earlier.name == option.name)
            || option.name == "from" && options.len() > 1
        {
            return Err(conflicting_options().at(option.offset));
        } else if option.name == "from" {
            return copied(option);
        }
    }
    let given = |name: &str| value_of(options, name);
    if given("deterministic").is_some_and(|value| parse_bool(value.as_bytes()) != Some(true)) {
        return Err(Error::unsupported("a nondeterministic collation"));
    } else if given("rules").is_some() {
        return Err(Error::unsupported("a collation with rules of its own"));
    }
    let provider = provider_in(options, "provider", "collation")?;
    let needs =
        |name: &str| Error::new(INVALID_OBJECT_DEFINITION, format!("parameter \"{name}\" must be specified"));
    let locale = match (provider, given("locale")) {
        (_, Some(_)) if given("lc_collate").or(given("lc_ctype")).is_some() => {
            return Err(conflicting_options()
                .detail("LOCALE cannot be specified together with LC_COLLATE or LC_CTYPE."));
        }
        (_, Some(locale)) => locale,
        (Provider::Libc, None) => {
            let collate = given("lc_collate").ok_or_else(|| needs("lc_collate"))?;
            given("lc_ctype").ok_or_else(|| needs("lc_ctype"))?;
            with_character_type(collate, options)?
        }
        (_, None) => return Err(needs("locale")),
    };
    Ok((provider, locale))
}

fn copied(from: &NamedOption) -> Result<(Provider, String)> {
    let mut qualifiers = match &from.value {
        Some(OptionValue::List(parts)) => parts.clone(),
        other => other.iter().map(ToString::to_string).collect(),
    };
    let name = qualifiers.pop().unwrap_or_default();
    Ok(match resolve_collation(&QualifiedName { qualifiers, name, offset: from.offset }, Type::TEXT)? {
        Collation::Default => {
            return Err(Error::new(INVALID_OBJECT_DEFINITION, "collation \"default\" cannot be copied"));
        }
        Collation::Locale(locale) => (locale.spec().provider, locale.spec().locale.clone()),
        Collation::UcsBasic => (Provider::Builtin, "C".into()),
        Collation::PgCUtf8 => (Provider::Builtin, "C.UTF-8".into()),
        libc @ (Collation::C | Collation::Posix) => (Provider::Libc, libc.name().into()),
    })
}
