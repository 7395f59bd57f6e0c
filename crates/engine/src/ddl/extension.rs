//! Extensions. PL/pgSQL is always installed, and there are no others.

use stampede_base::sqlstate::{DUPLICATE_OBJECT, FEATURE_NOT_SUPPORTED, UNDEFINED_OBJECT};
use stampede_base::{Error, Result};
use stampede_catalog::{Namespace, Object};
use stampede_syntax::ast::Ident;

use super::{Ddl, missing, skip};

impl Ddl<'_> {
    pub(super) fn create_extension(&self, name: &str, if_not_exists: bool) -> Result<()> {
        if self.extension_named(name).is_err() {
            let error = Error::new(FEATURE_NOT_SUPPORTED, format!("extension \"{name}\" is not available"))
                .detail("Stampede has no extensions but plpgsql.");
            return Err(match name {
                "pgcrypto" | "uuid-ossp" => {
                    error.hint("gen_random_uuid(), uuidv4() and uuidv7() are built in.")
                }
                _ => error,
            });
        }
        let exists = Error::new(DUPLICATE_OBJECT, format!("extension \"{name}\" already exists"));
        if !if_not_exists {
            return Err(exists);
        }
        skip(exists);
        Ok(())
    }

    pub(super) fn drop_extensions(&self, names: &[Ident], if_exists: bool) -> Result<()> {
        names.iter().try_for_each(|name| match self.extension_named(&name.name) {
            Ok(_) => Err(Error::unsupported("dropping plpgsql")),
            Err(error) => missing(error, if_exists),
        })
    }

    pub(super) fn extension_named(&self, name: &str) -> Result<Object> {
        let missing = || Error::new(UNDEFINED_OBJECT, format!("extension \"{name}\" does not exist"));
        self.catalog.find(Namespace::Extensions, name).ok_or_else(missing)
    }
}
