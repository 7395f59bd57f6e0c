//! The constants of users' types in stored SQL text, which spells them as their types were at the time.

use std::collections::{BTreeMap, HashMap};
use std::ops::Range;
use std::sync::Arc;

use stampede_base::{Error, Oid, Result};
use stampede_catalog::{Object, TypeForm, UserType, name_of_definition};
use stampede_locks::Mode;
use stampede_syntax::quote_identifier;
use stampede_types::{Codec, Formats, Labels, Type};

use crate::ddl::Ddl;

struct Literal {
    /// What lies between its quotes.
    place: Range<usize>,
    text: String,
    ty: Type,
}

impl Ddl<'_> {
    /// Each constant is read under the labels that the catalog still has, and written under the new ones.
    pub(super) fn respell_constants(&self, ty: Type, labels: &Labels) -> Result<()> {
        let Some(Object::Type(old)) = ty.defined_by().and_then(|oid| self.catalog.get(oid)) else {
            return Ok(());
        };
        let mut holders = self.types_holding(old.oid);
        holders.retain(|holder| !holder.is_domain() || holder.is_array || holder.is_record());
        let (mut users, mut values, formats) = (self.users_of(&holders), HashMap::new(), Formats::default());
        users.retain_mut(|user| user.stored_texts().iter().any(|sql| !literals(sql, &holders).is_empty()));
        for user in &mut users {
            *user = self.catalog.lock(user, Mode::AccessExclusive)?.unwrap_or_else(|| user.clone());
            for sql in user.stored_texts() {
                for Literal { text, ty, .. } in literals(sql, &holders) {
                    let value = Codec::new(ty).parse_datum(&text, &formats)?;
                    values.insert((ty.oid(), text), value);
                }
            }
        }
        let new = UserType { form: TypeForm::Enum(labels.clone()), ..(*old).clone() };
        self.catalog.put(Object::Type(Arc::new(new)));
        for sql in users.iter_mut().flat_map(Object::stored_texts) {
            for Literal { place, text, ty } in literals(sql, &holders).into_iter().rev() {
                let value = values[&(ty.oid(), text)].bytes().unwrap_or_default();
                sql.replace_range(place, &Codec::new(ty).to_text(value, &formats)?.replace('\'', "''"));
            }
        }
        users.into_iter().for_each(|user| self.catalog.put(user));
        Ok(())
    }

    /// For a row type that gains or loses a field. A row that is spelled out gives its fields by position.
    pub(in crate::ddl) fn check_no_constants_of(&self, row_type: Oid) -> Result<()> {
        let holders = self.types_holding(row_type);
        let constructor = format!("){}", cast_to(Type::of_composite(row_type)));
        let has_row = |sql: &str| {
            // A column's default takes its type from the column.
            sql.starts_with("ROW(")
                || ends_before(sql, &constructor).next().is_some()
                || literals(sql, &holders).iter().any(|literal| literal.text.contains('('))
        };
        let is_holder = |ty: Type| holders.iter().any(|holder| holder.defined_by() == ty.defined_by());
        for mut user in self.users_of(&holders) {
            let recorded = user.references().map_or(&[][..], |it| &it.constants);
            let is_recorded = recorded.iter().any(|(text, ty, _)| is_holder(*ty) && text.contains('('));
            if is_recorded || user.stored_texts().iter().any(|sql| has_row(sql)) {
                let detail = format!("One is part of {}.", self.describe(&user));
                let what = "adding or dropping a field of a type whose rows a definition spells out";
                return Err(Error::unsupported(what).detail(detail));
            }
        }
        Ok(())
    }

    /// In the order of their ids.
    fn users_of(&self, types: &[Type]) -> Vec<Object> {
        let catalog = self.catalog.current();
        let users = types.iter().filter_map(|ty| ty.defined_by()).flat_map(|ty| catalog.dependents(ty));
        let by_oid: BTreeMap<_, _> = users.map(|user| (user.oid(), user)).collect();
        by_oid.into_values().cloned().collect()
    }
}

fn cast_to(ty: Type) -> String {
    let name = name_of_definition(ty.defined_by().unwrap_or_default());
    format!("::{}{}", quote_identifier(&name), if ty.is_array_type() { "[]" } else { "" })
}

/// Where `cast` starts, unless it goes on to name the array type.
fn ends_before<'a>(sql: &'a str, cast: &'a str) -> impl Iterator<Item = usize> {
    sql.match_indices(cast).map(|(end, _)| end).filter(move |end| !sql[end + cast.len()..].starts_with('['))
}

/// The constants of these types and of their arrays, in their order in `sql`.
fn literals(sql: &str, types: &[Type]) -> Vec<Literal> {
    let literal = |end: usize, ty| {
        let mut start = sql[..end].rfind('\'')?;
        while let Some(before) = sql[..start].strip_suffix('\'') {
            start = before.rfind('\'')?;
        }
        Some(Literal { place: start + 1..end, text: sql[start + 1..end].replace("''", "'"), ty })
    };
    let mut found = BTreeMap::new();
    for ty in types.iter().flat_map(|&ty| [ty, ty.array()]) {
        let cast = format!("'{}", cast_to(ty));
        found.extend(ends_before(sql, &cast).filter_map(|end| Some((end, literal(end, ty)?))));
    }
    found.into_values().collect()
}
