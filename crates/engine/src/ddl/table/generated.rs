//! Generated columns. Their values are computed whenever rows are written, so a rewrite brings them up to date.

use stampede_base::sqlstate::{FEATURE_NOT_SUPPORTED, OBJECT_NOT_IN_PREREQUISITE_STATE};
use stampede_base::{Error, Result};
use stampede_catalog::Generated;
use stampede_syntax::ast;

use super::Editor;
use crate::ddl::{missing, stored_text};

impl Editor<'_> {
    pub(super) fn set_generation(&mut self, position: usize, expr: &ast::Expr) -> Result<()> {
        let mut scope = self.ddl.scope(&self.table)?;
        let value = scope.generation(expr, &self.table.columns[position])?;
        self.table.columns[position].default = Some(stored_text(&value, &scope)?);
        Ok(())
    }

    pub(super) fn set_expression(&mut self, position: usize, expr: &ast::Expr) -> Result<()> {
        if self.table.columns[position].generated.is_none() {
            return Err(self.not_generated(position));
        }
        self.set_generation(position, expr)?;
        self.rewrite(self.ddl.scope(&self.table)?, Vec::new(), None)?;
        self.verify_column(position)?;
        self.rebuild_indexes()?;
        self.verify_keys_over(position)
    }

    pub(super) fn drop_expression(&mut self, position: usize, if_exists: bool) -> Result<()> {
        match self.table.columns[position].generated {
            None => missing(self.not_generated(position), if_exists),
            Some(Generated::Virtual) => {
                let message = "ALTER TABLE / DROP EXPRESSION is not supported for virtual generated columns";
                let detail =
                    format!("C{} is a virtual generated column.", &self.describe_column(position)[1..]);
                Err(Error::new(FEATURE_NOT_SUPPORTED, message).detail(detail))
            }
            Some(Generated::Stored) => {
                let column = &mut self.table.columns[position];
                (column.generated, column.default) = (None, None);
                Ok(())
            }
        }
    }

    /// The positions of the generated columns that read a column.
    pub(super) fn generated_from(&self, position: usize) -> Result<Vec<usize>> {
        let scope = self.ddl.scope(&self.table)?;
        let (generated, id) = (&scope.table().rules.generated, scope.table().columns[position]);
        Ok(generated.iter().filter(|it| it.value.columns().contains(&id)).map(|it| it.position).collect())
    }

    fn not_generated(&self, position: usize) -> Error {
        Error::new(
            OBJECT_NOT_IN_PREREQUISITE_STATE,
            format!("{} is not a generated column", self.describe_column(position)),
        )
    }
}
