//! Constraints of every kind, as clients see them: each with an id and a name, wherever it is kept.

use std::borrow::Cow;

use stampede_base::Oid;

use crate::{Catalog, Constraint, Deferral, ForeignKey, Index, Object, Trigger, Validity};

pub struct NamedConstraint<'a> {
    pub oid: Oid,
    pub name: Cow<'a, str>,
    /// The table or the domain.
    pub subject: &'a Object,
    pub rule: Rule<'a>,
    pub deferral: Deferral,
    pub validity: Validity,
}

#[derive(Clone, Copy)]
pub enum Rule<'a> {
    /// With the column's position, unless it is a domain's.
    NotNull(Option<usize>),
    Check(&'a str),
    Key(&'a Index, Constraint),
    ForeignKey(&'a ForeignKey),
    Trigger(&'a Trigger),
}

impl Catalog {
    /// The constraints that an object holds. Those of a table leave out its keys, which its indexes hold.
    pub fn constraints_in<'a>(&'a self, object: &'a Object) -> Vec<NamedConstraint<'a>> {
        let mut all = Vec::new();
        let mut add = |oid, name: Cow<'a, str>, subject, rule, deferral, validity| {
            all.push(NamedConstraint { oid, name, subject, rule, deferral, validity });
        };
        let now = Deferral::NotDeferrable;
        match object {
            Object::Table(table) if table.file.is_some() => {
                for (position, column) in table.live_columns().filter(|(_, column)| column.not_null) {
                    let name = table.not_null_name(position);
                    add(
                        column.oid,
                        name,
                        object,
                        Rule::NotNull(Some(position)),
                        now,
                        column.not_null_validity,
                    );
                }
                for it in &table.checks {
                    add(it.oid, Cow::from(&it.name), object, Rule::Check(&it.condition), now, it.validity);
                }
                for it in &table.foreign_keys {
                    add(it.oid, Cow::from(&it.name), object, Rule::ForeignKey(it), it.deferral, it.validity);
                }
                for (it, deferral) in table.triggers.iter().filter_map(|it| Some((it, it.deferral?))) {
                    add(it.oid, Cow::from(&it.name), object, Rule::Trigger(it), deferral, Validity::Valid);
                }
            }
            Object::Index(it) if let Some((kind, table)) = it.constraint.zip(self.get(it.table)) => {
                add(it.oid, Cow::from(&it.name), table, Rule::Key(it, kind), it.deferral, Validity::Valid);
            }
            Object::Type(ty) if let Some(domain) = ty.domain() => {
                if let Some(name) = &domain.not_null {
                    add(ty.oid, Cow::from(name), object, Rule::NotNull(None), now, Validity::Valid);
                }
                for it in &domain.checks {
                    let validity = if it.is_validated { Validity::Valid } else { Validity::NotValid };
                    add(it.oid, Cow::from(&it.name), object, Rule::Check(&it.condition), now, validity);
                }
            }
            _ => {}
        }
        all
    }

    /// All those of a table or a domain.
    pub fn constraints_of<'a>(&'a self, subject: &'a Object) -> Vec<NamedConstraint<'a>> {
        let holders = std::iter::once(subject).chain(self.children(subject.oid()));
        holders.flat_map(|holder| self.constraints_in(holder)).collect()
    }

    pub fn constraint(&self, oid: Oid) -> Option<NamedConstraint<'_>> {
        self.constraints_in(self.holder_of(oid)?).into_iter().find(|constraint| constraint.oid == oid)
    }
}
