//! The parts of an object that clients know by ids of their own: constraints, defaults and triggers.

use std::sync::Arc;

use stampede_base::Oid;

use crate::{Catalog, Column, Object, TypeForm};

impl Column {
    fn needs_oid(&self) -> bool {
        self.not_null || self.default.is_some()
    }
}

impl Object {
    pub fn part_oids(&self) -> Vec<Oid> {
        let mut oids: Vec<Oid> = self.columns().iter().filter(|it| it.needs_oid()).map(|it| it.oid).collect();
        oids.extend(self.triggers().iter().map(|it| it.oid));
        match self {
            Self::Table(table) => {
                oids.extend(
                    table.checks.iter().map(|it| it.oid).chain(table.foreign_keys.iter().map(|it| it.oid)),
                );
            }
            Self::Type(ty) => oids.extend(ty.domain().into_iter().flat_map(|it| &it.checks).map(|it| it.oid)),
            _ => {}
        }
        oids
    }

    /// Gives an id to each part that has none, or that was copied with another object's.
    pub fn identify_parts(&mut self, catalog: &Catalog, mut new_oid: impl FnMut() -> Oid) {
        let own = self.oid();
        let is_unfit =
            |oid: Oid| oid == Oid(0) || catalog.holder_of(oid).is_some_and(|holder| holder.oid() != own);
        if !self.part_oids().into_iter().any(is_unfit) {
            return;
        }
        let (columns, checks): (&mut [Column], Vec<&mut Oid>) = match self {
            Self::Table(table) => {
                let table = Arc::make_mut(table);
                (&mut table.columns, table.checks.iter_mut().map(|it| &mut it.oid).collect())
            }
            Self::View(view) => (&mut Arc::make_mut(view).columns, Vec::new()),
            Self::Type(ty) => match &mut Arc::make_mut(ty).form {
                TypeForm::Domain(domain) => {
                    (&mut [], domain.checks.iter_mut().map(|it| &mut it.oid).collect())
                }
                _ => return,
            },
            _ => return,
        };
        let columns = columns.iter_mut().filter(|it| it.needs_oid()).map(|it| &mut it.oid);
        columns.chain(checks).filter(|oid| is_unfit(**oid)).for_each(|oid| *oid = new_oid());
    }
}
