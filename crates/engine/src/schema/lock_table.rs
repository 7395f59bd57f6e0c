//! LOCK TABLE.

use std::collections::HashSet;

use stampede_base::sqlstate::{LOCK_NOT_AVAILABLE, WRONG_OBJECT_TYPE};
use stampede_base::{Error, Result};
use stampede_catalog::Object;
use stampede_locks::Mode;
use stampede_syntax::ast::{QualifiedName, TableLockMode};
use stampede_types::acl::Privileges;

use super::SessionCatalog;

impl SessionCatalog {
    pub fn lock_tables(&self, names: &[QualifiedName], mode: TableLockMode, nowait: bool) -> Result<()> {
        // Both list PostgreSQL's eight modes, from the weakest.
        let mode = Mode::ALL[mode as usize];
        for name in names {
            let relation = self.find_relation(name)?.ok_or_else(|| self.missing_relation(name))?;
            if !is_lockable(&relation) {
                let error = Error::new(WRONG_OBJECT_TYPE, format!("cannot lock relation \"{}\"", name.name));
                return Err(error.detail(super::names::not_supported_for(&relation)));
            }
            self.admit_lock(&relation, mode, nowait)?;
            self.lock_sources(self.lock_with(name, mode, privileges_for(mode))?, mode, nowait)?;
        }
        Ok(())
    }

    /// Locks what a view reads, at any depth, with the privileges that reading it would use.
    fn lock_sources(&self, relation: Object, mode: Mode, nowait: bool) -> Result<()> {
        let mut seen = HashSet::from([relation.oid()]);
        let mut unread = vec![relation];
        while let Some(relation) = unread.pop() {
            let Object::View(view) = relation else { continue };
            let _acting = (!view.has_option("security_invoker")).then(|| self.act_as(view.owner));
            let sources = view.references.relations.iter().filter_map(|source| self.get(source.oid));
            for source in sources.filter(|source| is_lockable(source) && !is_materialized(source)) {
                self.admit_lock(&source, mode, nowait)?;
                unread.extend(self.lock(&source, mode)?.filter(|source| seen.insert(source.oid())));
            }
        }
        Ok(())
    }

    fn admit_lock(&self, relation: &Object, mode: Mode, nowait: bool) -> Result<()> {
        self.require(relation, privileges_for(mode))?;
        if nowait && !self.try_lock(relation, mode) {
            let message = format!("could not obtain lock on relation \"{}\"", relation.name());
            return Err(Error::new(LOCK_NOT_AVAILABLE, message));
        }
        Ok(())
    }
}

fn is_lockable(relation: &Object) -> bool {
    matches!(relation, Object::Table(_) | Object::View(_))
}

/// Any of these will do.
fn privileges_for(mode: Mode) -> Privileges {
    let mut wanted = Privileges::MAINTAIN | Privileges::UPDATE | Privileges::DELETE | Privileges::TRUNCATE;
    for (strongest, privilege) in
        [(Mode::AccessShare, Privileges::SELECT), (Mode::RowExclusive, Privileges::INSERT)]
    {
        wanted |= if mode <= strongest { privilege } else { Privileges::NONE };
    }
    wanted
}

fn is_materialized(relation: &Object) -> bool {
    matches!(relation, Object::Table(table) if table.materialized.is_some())
}
