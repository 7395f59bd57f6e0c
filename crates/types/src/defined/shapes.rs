//! The fields of anonymous rows, such as a subquery's. Each list gets a number for as long as the process
//! lives, and no such row is ever stored.

use std::collections::HashMap;
use std::sync::{Arc, LazyLock, PoisonError, RwLock};

use super::Field;
use crate::Type;

/// Bounds the memory, since nothing is ever freed.
const MAX_FIELDS: usize = 1 << 20;

#[derive(Default)]
struct Shapes {
    numbers: HashMap<Arc<[Field]>, u32>,
    by_number: Vec<Arc<[Field]>>,
    field_count: usize,
}

static SHAPES: LazyLock<RwLock<Shapes>> = LazyLock::new(RwLock::default);

pub(super) fn fields_of(number: u32) -> Option<Arc<[Field]>> {
    SHAPES.read().unwrap_or_else(PoisonError::into_inner).by_number.get(number as usize).cloned()
}

impl Type {
    /// A `record` that knows its fields, or a plain one once the process has met too many.
    pub fn row_of(fields: &[Field]) -> Self {
        if let Some(&number) = SHAPES.read().unwrap_or_else(PoisonError::into_inner).numbers.get(fields) {
            return Self::of_shape(number);
        }
        let shapes = &mut *SHAPES.write().unwrap_or_else(PoisonError::into_inner);
        if shapes.field_count > MAX_FIELDS {
            return Self::RECORD;
        }
        Self::of_shape(*shapes.numbers.entry(fields.into()).or_insert_with_key(|fields| {
            shapes.field_count += fields.len();
            shapes.by_number.push(fields.clone());
            shapes.by_number.len() as u32 - 1
        }))
    }

    /// The same, for fields of the default collation.
    pub fn row_of_columns(columns: &[(String, Self)]) -> Self {
        let field = |(name, ty): &(String, Self)| Field {
            name: name.clone(),
            ty: *ty,
            collation: ty.own_collation(),
        };
        Self::row_of(&columns.iter().map(field).collect::<Vec<_>>())
    }
}
