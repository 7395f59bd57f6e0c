//! The checks that every statement of DDL passes through, before it starts and after it ends.

use stampede_base::{Error, Result};
use stampede_catalog::Object;
use stampede_syntax::ast::{self, Statement};
use stampede_types::acl::Privileges;

use crate::access::denied;
use crate::ddl::Ddl;
use crate::schema::CatalogSavepoint;

impl Ddl<'_> {
    /// A kind of statement is for superusers alone until it is listed as making its own checks.
    pub(in crate::ddl) fn admit(&self, statement: &Statement, tag: &str) -> Result<()> {
        use Statement::*;
        let makes_its_own_checks = matches!(
            statement,
            Administration(_)
                | AlterFunction(_)
                | AlterSequence(_)
                | AlterTable(_)
                | Analyze { .. }
                | Cluster { .. }
                | Comment(_)
                | CreateAggregate(_)
                | CreateDatabase { .. }
                | CreateFunction(_)
                | CreateIndex(_)
                | CreateSchema(_)
                | CreateSequence(_)
                | CreateTable(_)
                | CreateTableAs(_)
                | CreateView(_)
                | Drop(_)
                | DropDatabase { .. }
                | DropFunctions(_)
                | Reindex(_)
                | Refresh { .. }
                | Trigger(_)
                | Truncate { .. }
                | Type(_)
                | Vacuum { .. }
        );
        if !makes_its_own_checks && !self.catalog.is_superuser() {
            return Err(denied(format!("must be superuser to execute {tag}")));
        }
        // What the statement makes will name its role.
        self.find_role(&ast::Role::CurrentUser).map(drop)
    }

    /// An object may come to rest on a type only if the current role may use that type, and on a temporary
    /// object only if it is temporary itself.
    pub(in crate::ddl) fn check_mentions_since(&self, start: CatalogSavepoint) -> Result<()> {
        for (oid, is_for_temporary) in self.catalog.mentions_added_since(start) {
            match self.catalog.get(oid) {
                Some(used) if used.is_temporary() && !is_for_temporary => {
                    return Err(Error::unsupported("a lasting object that depends on a temporary one"));
                }
                Some(ty @ Object::Type(_)) => self.catalog.require(&ty, Privileges::USAGE)?,
                _ => {}
            }
        }
        Ok(())
    }
}
