//! The variables of a function, as the statements in its body name them.

use stampede_base::sqlstate::{AMBIGUOUS_COLUMN, UNDEFINED_COLUMN, UNDEFINED_TABLE};
use stampede_base::{Error, Result};
use stampede_plan::Expr;

use crate::binder::Binder;
use crate::expr::Arguments;
use crate::range::Field;

pub trait Variables {
    /// The value of `[label.]variable[.field]`.
    fn named(&self, names: &[String]) -> Result<Option<Expr>>;

    /// The value of `$1` is at position 0.
    fn numbered(&self, position: usize) -> Result<Option<Expr>>;

    /// The fields of `record.*`.
    fn fields(&self, _names: &[String]) -> Result<Option<Vec<(String, Expr)>>> {
        Ok(None)
    }

    /// Whether a column hides a variable of its name. Otherwise the name is ambiguous.
    fn yield_to_columns(&self) -> bool {
        true
    }

    /// Whether a variable hides a column of its name.
    fn hide_columns(&self) -> bool {
        false
    }
}

/// What a name may mean besides a column.
#[derive(Default)]
pub(crate) enum Outside<'a> {
    #[default]
    None,
    Variables(&'a dyn Variables),
    /// Those of a function that is being inlined.
    Arguments(Arguments),
}

impl Binder<'_> {
    pub fn variables(&self) -> Option<&dyn Variables> {
        match &self.outside {
            Outside::None => None,
            Outside::Variables(variables) => Some(*variables),
            Outside::Arguments(arguments) => Some(arguments),
        }
    }

    /// Resolves the name of a column or a variable.
    pub fn column(&mut self, names: &[String], offset: u32) -> Result<Field> {
        let column = self.table_column(names, offset);
        let Some(variables) = self.variables() else { return column };
        match &column {
            Ok(_) if variables.yield_to_columns() => column,
            Ok(_) if matches!(variables.named(names), Ok(None) | Err(_)) => column,
            Ok(field) if variables.hide_columns() => Ok(variables
                .named(names)?
                .map_or(field.clone(), |value| Field { offset, ..Field::new(&field.name, value) })),
            Ok(_) => Err(Error::new(
                AMBIGUOUS_COLUMN,
                format!("column reference \"{}\" is ambiguous", names.join(".")),
            )
            .detail("It could refer to either a PL/pgSQL variable or a table column.")),
            Err(error) if error.code != UNDEFINED_COLUMN && error.code != UNDEFINED_TABLE => column,
            Err(_) => match (variables.named(names)?, names.last()) {
                (Some(value), Some(name)) => Ok(Field { offset, ..Field::new(name, value) }),
                _ => column,
            },
        }
    }

    /// The fields of `*`, `table.*` or `record.*`.
    pub fn star(&mut self, qualifiers: &[String], offset: u32) -> Result<Vec<Field>> {
        self.table_star(qualifiers, offset).or_else(|error| {
            let fields = self.variables().map(|variables| variables.fields(qualifiers)).transpose()?;
            let fields = fields.flatten().ok_or(error)?;
            Ok(fields.into_iter().map(|(name, value)| Field { offset, ..Field::new(name, value) }).collect())
        })
    }
}
