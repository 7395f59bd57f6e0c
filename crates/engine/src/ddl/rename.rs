//! Gives a relation another name or schema. Stored SQL text names relations by id, so it needs no change.

use std::sync::Arc;

use stampede_base::sqlstate::{DUPLICATE_TABLE, FEATURE_NOT_SUPPORTED, WRONG_OBJECT_TYPE};
use stampede_base::{Error, Oid, Result};
use stampede_catalog::{Index, Namespace, Object, Sequence, Table, View};
use stampede_locks::Mode;

use super::Ddl;
use super::place::check_movable;

impl Ddl<'_> {
    pub(super) fn rename_relation(&self, relation: &Object, name: &str) -> Result<()> {
        let schema = relation.schema().unwrap_or_default();
        self.hold_schema(&self.catalog.schema_name(schema))?;
        self.claim_relation_name(schema, name, false)?;
        self.put_at(relation, schema, name);
        Ok(())
    }

    /// A table takes its indexes and sequences along.
    pub(super) fn move_relation(&self, relation: &Object, schema: &str) -> Result<()> {
        match relation {
            Object::Index(index) => {
                return Err(Error::new(
                    WRONG_OBJECT_TYPE,
                    format!("cannot change schema of index \"{}\"", index.name),
                )
                .hint("Change the schema of the table instead."));
            }
            _ if relation.parent().is_some() => {
                return Err(Error::new(
                    FEATURE_NOT_SUPPORTED,
                    "cannot move an owned sequence into another schema",
                ));
            }
            _ => {}
        }
        let schema = self.hold_schema(schema)?;
        check_movable(relation.is_temporary(), &schema)?;
        if relation.schema() == Some(schema.oid()) {
            return Ok(());
        }
        for member in [relation].into_iter().chain(&self.catalog.children(relation.oid())) {
            let Some(member) = self.catalog.lock(member, Mode::AccessExclusive)? else { continue };
            if self.catalog.find(Namespace::Relations(schema.oid()), member.name()).is_some() {
                let message =
                    format!("relation \"{}\" already exists in schema \"{}\"", member.name(), schema.name());
                return Err(Error::new(DUPLICATE_TABLE, message));
            }
            self.claim_relation_name(schema.oid(), member.name(), false)?;
            self.put_at(&member, schema.oid(), member.name());
        }
        Ok(())
    }

    fn put_at(&self, relation: &Object, schema: Oid, name: &str) {
        let name = name.to_owned();
        self.catalog.put(match relation {
            Object::Table(it) => Object::Table(Arc::new(Table { schema, name, ..(**it).clone() })),
            Object::Index(it) => Object::Index(Arc::new(Index { schema, name, ..(**it).clone() })),
            Object::Sequence(it) => Object::Sequence(Arc::new(Sequence { schema, name, ..(**it).clone() })),
            Object::View(it) => Object::View(Arc::new(View { schema, name, ..(**it).clone() })),
            _ => return,
        });
    }
}
