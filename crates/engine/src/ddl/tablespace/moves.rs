//! Which tablespace a relation starts in, and its moves to another.
//!
//! Undo names a row by its file, so pages cannot simply be copied. A table moves as VACUUM FULL rewrites it, and an
//! index is built again.

use stampede_base::sqlstate::{INVALID_PARAMETER_VALUE, NO_DATA_FOUND, OBJECT_IN_USE};
use stampede_base::{Error, Oid, Result, Severity, backend};
use stampede_catalog::{File, Index, Namespace, Object, Persistence, Tablespace};
use stampede_locks::Mode;
use stampede_syntax::ast::{Ident, MoveAll};

use crate::ddl::{Ddl, kind_name};
use crate::schema::no_such_tablespace;

impl Ddl<'_> {
    pub(in crate::ddl) fn tablespace_asked_for(&self, name: Option<&Ident>) -> Result<Option<Oid>> {
        name.map(|name| self.hold_tablespace(&self.catalog.tablespace_named(&name.name)?)).transpose()
    }

    /// The first file of a table or an index. Unless a tablespace was `asked` for, the settings choose one.
    pub(in crate::ddl) fn first_file(&self, asked: Option<Oid>, persistence: Persistence) -> Result<File> {
        let settings = &self.context.settings;
        let chosen = asked.or_else(|| match persistence {
            Persistence::Temporary => self.catalog.temporary_tablespace(&settings.temp_tablespaces),
            _ => self.catalog.find(Namespace::Tablespaces, &settings.default_tablespace).map(|it| it.oid()),
        });
        let tablespace = match chosen.and_then(|oid| self.catalog.shared().get(oid).cloned()) {
            Some(tablespace) => self.hold_tablespace(&tablespace)?,
            None => self.catalog.database().tablespace,
        };
        self.catalog.new_file(tablespace, persistence)
    }

    /// Keeps a tablespace, in which the current role must be able to create, from being dropped until the
    /// transaction ends.
    pub(in crate::ddl) fn hold_tablespace(&self, tablespace: &Object) -> Result<Oid> {
        self.catalog.require_tablespace(tablespace)?;
        if tablespace.oid() == Tablespace::GLOBAL {
            let message = "only shared relations can be placed in pg_global tablespace";
            return Err(Error::new(INVALID_PARAMETER_VALUE, message));
        }
        let held = self.catalog.lock(tablespace, Mode::AccessShare)?;
        held.map(|it| it.oid()).ok_or_else(|| no_such_tablespace(tablespace.name()))
    }

    /// The caller has the relation to itself.
    pub(in crate::ddl) fn set_tablespace(&self, relation: &Object, to: &Ident) -> Result<()> {
        let tablespace = self.hold_tablespace(&self.catalog.tablespace_named(&to.name)?)?;
        match relation {
            _ if relation.file().is_none_or(|file| file.tablespace == tablespace) => Ok(()),
            Object::Table(table) => self.repack(table, None, Some(tablespace)).map(drop),
            Object::Index(index) => {
                // A rebuild puts the new file where the old one is said to be.
                let moved = Index { file: File { tablespace, ..index.file }, ..(**index).clone() };
                self.context.check_not_in_use(index.table, &index.name, "ALTER INDEX")?;
                self.rebuild(&*self.table_of(index)?, moved)
            }
            _ => Ok(()),
        }
    }

    /// Locks every relation before it moves any.
    pub(super) fn move_all(&self, from: &str, request: &MoveAll) -> Result<()> {
        let owners: Vec<_> =
            request.owners.iter().map(|it| Ok(self.find_role(it)?.oid)).collect::<Result<_>>()?;
        let (source, target) =
            (self.catalog.tablespace_named(from)?.oid(), self.catalog.tablespace_named(&request.to.name)?);
        if [source, target.oid()].contains(&Tablespace::GLOBAL) {
            let message = "cannot move relations in to or out of pg_global tablespace";
            return Err(Error::new(INVALID_PARAMETER_VALUE, message));
        } else if self.hold_tablespace(&target)? == source {
            return Ok(());
        }
        let is_wanted = |it: &Object| {
            it.kind_name() == kind_name(request.kind)
                && it.file().is_some_and(|file| file.tablespace == source)
                && !it.is_temporary()
                && (owners.is_empty() || owners.contains(&self.catalog.owner_of(it)))
        };
        let mut locked = Vec::new();
        for relation in self.catalog.current().objects().filter(|it| is_wanted(it)) {
            self.catalog.require_owner(relation)?;
            if !request.waits && !self.catalog.try_lock(relation, Mode::AccessExclusive) {
                let name = self.catalog.qualified_name(relation);
                let message = format!("aborting because lock on relation \"{name}\" is not available");
                return Err(Error::new(OBJECT_IN_USE, message));
            }
            self.context.check_not_in_use(relation.oid(), relation.name(), "ALTER TABLE")?;
            locked.extend(self.catalog.lock(relation, Mode::AccessExclusive)?.filter(is_wanted));
        }
        if locked.is_empty() {
            let name = if source == self.catalog.database().tablespace { "(database default)" } else { from };
            let message = format!("no matching relations in tablespace \"{name}\" found");
            backend::raise(Error::new(NO_DATA_FOUND, message).severity(Severity::Notice));
        }
        locked.iter().try_for_each(|relation| self.set_tablespace(relation, &request.to))
    }
}
