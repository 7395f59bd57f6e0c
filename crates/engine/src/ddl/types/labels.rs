//! The labels of an enum.

use std::collections::HashSet;

use stampede_base::sqlstate::{DUPLICATE_OBJECT, INVALID_NAME, INVALID_PARAMETER_VALUE, UNIQUE_VIOLATION};
use stampede_base::{Error, Result};
use stampede_catalog::{MAX_NAME_BYTES, TypeForm};
use stampede_syntax::ast::LabelAction;
use stampede_types::{Labels, Type};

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
}

fn check_length(label: &str) -> Result<()> {
    if label.len() <= MAX_NAME_BYTES {
        return Ok(());
    }
    Err(Error::new(INVALID_NAME, format!("invalid enum label \"{label}\""))
        .detail(format!("Labels must be {MAX_NAME_BYTES} bytes or less.")))
}
