//! The labels of an enum.

use std::collections::HashSet;
use std::sync::Arc;

use stampede_base::sqlstate::{DUPLICATE_OBJECT, INVALID_NAME, INVALID_PARAMETER_VALUE, UNIQUE_VIOLATION};
use stampede_base::{Error, Result};
use stampede_catalog::{MAX_NAME_BYTES, Object, TypeForm, name_of_definition};
use stampede_locks::Mode;
use stampede_syntax::ast::LabelAction;
use stampede_syntax::quote_identifier;
use stampede_types::{Codec, Formats, Labels, Type};

use crate::ddl::{Ddl, skip};

pub(super) fn new_enum(labels: &[String]) -> Result<TypeForm> {
    let mut seen = HashSet::new();
    for label in labels {
        check_length(label)?;
        if !seen.insert(label) {
            let message = "duplicate key value violates unique constraint \"pg_enum_typid_label_index\"";
            return Err(
                Error::new(UNIQUE_VIOLATION, message).detail(format!("Label \"{label}\" already exists."))
            );
        }
    }
    Ok(TypeForm::Enum(Labels::new(labels.to_vec())))
}

impl Ddl<'_> {
    pub(super) fn change_labels(&self, ty: Type, labels: &mut Labels, action: &LabelAction) -> Result<()> {
        let exists =
            |label: &str| Error::new(DUPLICATE_OBJECT, format!("enum label \"{label}\" already exists"));
        let position_of = |label: &str| {
            let message = || format!("\"{label}\" is not an existing enum label");
            labels.position(label).ok_or_else(|| Error::new(INVALID_PARAMETER_VALUE, message()))
        };
        match action {
            LabelAction::Add { label, if_not_exists, neighbor } => {
                check_length(label)?;
                match (labels.position(label), neighbor) {
                    (Some(_), _) if *if_not_exists => skip(exists(label)),
                    (Some(_), _) => return Err(exists(label)),
                    (None, Some((is_after, other))) => {
                        let position = position_of(other)? + usize::from(*is_after);
                        labels.insert(position, label.clone())
                    }
                    (None, None) => labels.insert(labels.iter().count(), label.clone()),
                }
                Ok(())
            }
            LabelAction::Rename { from, to } => {
                check_length(to)?;
                let position = position_of(from)?;
                if labels.position(to).is_some() {
                    return Err(exists(to));
                }
                labels.rename(position, to.clone());
                self.respell_constants(ty, labels)
            }
        }
    }

    /// Stored SQL text spells an enum's constants by their labels. Each is read under the labels that the catalog
    /// still has, and written under the new ones.
    fn respell_constants(&self, ty: Type, labels: &Labels) -> Result<()> {
        let (Some(oid), catalog) = (ty.defined_by(), self.catalog.current()) else { return Ok(()) };
        let Some(Object::Type(old)) = catalog.get(oid) else { return Ok(()) };
        let mut new = (**old).clone();
        new.form = TypeForm::Enum(labels.clone());
        let mut holders = self.types_holding(oid);
        holders.retain(|holder| !holder.is_domain() || holder.is_array || holder.is_record());
        let users: std::collections::BTreeMap<_, _> = holders
            .iter()
            .filter_map(|holder| holder.defined_by())
            .flat_map(|holder| catalog.dependents(holder))
            .map(|user| (user.oid(), user))
            .collect();
        let types: Vec<_> = holders.iter().flat_map(|&holder| [holder, holder.array()]).collect();
        let mut constants = Vec::new();
        let mut users: Vec<_> = users.into_values().cloned().collect();
        users.retain_mut(|user| user.stored_texts().iter().any(|sql| literals(sql, &types).next().is_some()));
        for user in &mut users {
            *user = self.catalog.lock(user, Mode::AccessExclusive)?.unwrap_or_else(|| user.clone());
            for sql in user.stored_texts() {
                for (text, ty) in literals(sql, &types) {
                    constants.push((
                        spelling(&text, ty),
                        ty,
                        Codec::new(ty).parse_datum(&text, &Formats::default())?,
                    ));
                }
            }
        }
        self.catalog.put(Object::Type(Arc::new(new)));
        for (old, ty, value) in constants {
            let new = spelling(
                &Codec::new(ty).to_text(value.bytes().unwrap_or_default(), &Formats::default())?,
                ty,
            );
            users.iter_mut().flat_map(Object::stored_texts).for_each(|sql| *sql = sql.replace(&old, &new));
        }
        users.into_iter().for_each(|user| self.catalog.put(user));
        Ok(())
    }
}

fn cast_to(ty: Type) -> String {
    let name = name_of_definition(ty.defined_by().unwrap_or_default());
    format!("'::{}{}", quote_identifier(&name), if ty.is_array_type() { "[]" } else { "" })
}

fn spelling(text: &str, ty: Type) -> String {
    format!("'{}{}", text.replace('\'', "''"), cast_to(ty))
}

/// The constants of these types in stored text.
fn literals<'a>(sql: &'a str, types: &'a [Type]) -> impl Iterator<Item = (String, Type)> {
    types.iter().flat_map(move |&ty| {
        let cast = cast_to(ty);
        let ends: Vec<_> = sql
            .match_indices(&cast)
            .map(|(end, _)| end)
            .filter(|end| !sql[end + cast.len()..].starts_with('['))
            .collect();
        ends.into_iter().filter_map(move |end| {
            let mut start = sql[..end].rfind('\'')?;
            while let Some(before) = sql[..start].strip_suffix('\'') {
                start = before.rfind('\'')?;
            }
            Some((sql[start + 1..end].replace("''", "'"), ty))
        })
    })
}

fn check_length(label: &str) -> Result<()> {
    if label.len() <= MAX_NAME_BYTES {
        return Ok(());
    }
    Err(Error::new(INVALID_NAME, format!("invalid enum label \"{label}\""))
        .detail(format!("Labels must be {MAX_NAME_BYTES} bytes or less.")))
}
