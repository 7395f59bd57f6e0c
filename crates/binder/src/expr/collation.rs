//! Which collation an expression has. An explicit one beats a column's, and a column's beats the default.

use stampede_base::sqlstate::{COLLATION_MISMATCH, DATATYPE_MISMATCH, UNDEFINED_OBJECT};
use stampede_base::{Error, Result};
use stampede_plan::{Expr, ExprOp};
use stampede_syntax::ast;
use stampede_types::{Collation, Type};

use crate::binder::Binder;

/// Finds the collation that COLLATE gives a value of type `ty`.
pub fn resolve_collation(name: &ast::QualifiedName, ty: Type) -> Result<Collation> {
    let Some(collation) = Collation::from_name(&name.name) else {
        return Err(if name.name.ends_with("-x-icu") || name.name.contains('_') || name.name == "unicode" {
            Error::unsupported(format!("collation \"{}\"", name.name))
        } else {
            Error::new(UNDEFINED_OBJECT, format!("collation \"{name}\" for encoding \"UTF8\" does not exist"))
        });
    };
    if !ty.is_collatable() {
        let message = format!("collations are not supported by type {}", ty.without_modifier());
        return Err(Error::new(DATATYPE_MISMATCH, message));
    }
    Ok(collation)
}

#[derive(Clone, Copy, Default)]
struct Derived {
    collation: Collation,
    is_explicit: bool,
}

impl Binder<'_> {
    pub(super) fn collate(&mut self, operand: &ast::Expr, name: &ast::QualifiedName) -> Result<Expr> {
        let term = self.expr(operand)?;
        let value = self.resolved(term)?;
        let (ty, collation) = (value.ty, resolve_collation(name, value.ty)?);
        self.has_collations = true;
        Ok(Expr::new(ExprOp::Collate(collation), [value], ty))
    }

    /// The collation under which a function of `args` runs.
    pub fn collation_of<'e>(&self, args: impl IntoIterator<Item = &'e Expr>) -> Result<Collation> {
        if !self.has_collations {
            return Ok(Collation::Default);
        }
        Ok(self.derive(&mut args.into_iter())?.collation)
    }

    fn derive(&self, args: &mut dyn Iterator<Item = &Expr>) -> Result<Derived> {
        args.filter(|arg| arg.ty.is_collatable()).try_fold(Derived::default(), |known, arg| {
            let of_column = |id| Derived {
                collation: self.collations.get(id).copied().unwrap_or_default(),
                is_explicit: false,
            };
            let next = match &arg.op {
                ExprOp::Collate(collation) => Derived { collation: *collation, is_explicit: true },
                ExprOp::Column(id) => of_column(id),
                ExprOp::Subquery(subquery) => subquery.outputs.first().map(of_column).unwrap_or_default(),
                _ => self.derive(&mut arg.args.iter())?,
            };
            if known.is_explicit && next.is_explicit && known.collation != next.collation {
                let (known, next) = (known.collation.name(), next.collation.name());
                let message =
                    format!("collation mismatch between explicit collations \"{known}\" and \"{next}\"");
                return Err(Error::new(COLLATION_MISMATCH, message));
            }
            let yields = !known.is_explicit && (next.is_explicit || known.collation == Collation::Default);
            Ok(if yields { next } else { known })
        })
    }
}
