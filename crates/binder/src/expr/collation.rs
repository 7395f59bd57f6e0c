//! Which collation an expression has. An explicit one beats a column's, and a column's beats the default.

use stampede_base::sqlstate::{COLLATION_MISMATCH, INDETERMINATE_COLLATION};
use stampede_base::{Error, Result};
use stampede_plan::{Expr, ExprOp};
use stampede_syntax::ast;
use stampede_types::{Collation, Kind};

use crate::binder::Binder;

#[derive(Clone, Copy, Default)]
struct Derived {
    collation: Collation,
    is_explicit: bool,
    /// Another implicit collation, which leaves it undecided.
    rival: Option<Collation>,
}

impl Binder<'_> {
    pub(super) fn collate(&mut self, operand: &ast::Expr, name: &ast::QualifiedName) -> Result<Expr> {
        let term = self.expr(operand)?;
        let value = self.resolved(term)?;
        let (ty, collation) = (value.ty, self.collation_named(name, value.ty)?);
        self.has_collations = true;
        Ok(Expr::new(ExprOp::Collate(collation), [value], ty))
    }

    /// The collation under which a function of `args` runs.
    pub fn collation_of<'e>(&self, args: impl IntoIterator<Item = &'e Expr>) -> Result<Collation> {
        Ok(self.derive_in_force(&mut args.into_iter())?.collation)
    }

    /// The same, for an operation that orders text and so cannot leave it undecided.
    pub fn ordering_collation_of<'e>(&self, args: impl IntoIterator<Item = &'e Expr>) -> Result<Collation> {
        match self.derive_in_force(&mut args.into_iter())? {
            Derived { collation, rival: Some(rival), .. } if !collation.orders_like(rival) => {
                Err(Error::new(
                    INDETERMINATE_COLLATION,
                    "could not determine which collation to use for string comparison",
                )
                .hint("Use the COLLATE clause to set the collation explicitly."))
            }
            derived => Ok(derived.collation),
        }
    }

    /// The collation that a column of these values is declared with.
    pub fn declared_collation_of(&self, value: &Expr) -> Result<Collation> {
        Ok(Some(self.collation_of([value])?).filter(|collation| !collation.is_default()).unwrap_or_default())
    }

    fn derive_in_force(&self, args: &mut dyn Iterator<Item = &Expr>) -> Result<Derived> {
        if !self.has_collations {
            return Ok(Derived::default());
        }
        let texts: Vec<_> = args.filter(|arg| arg.ty.is_collatable()).collect();
        let derived = self.derive(&mut texts.iter().copied())?;
        // A name is ordered by its bytes, and so is whatever is compared with one.
        let ty = texts.iter().map(|text| text.ty).max_by_key(|ty| ty.kind == Kind::Name);
        Ok(Derived {
            collation: ty.map_or(derived.collation, |ty| derived.collation.in_force(ty)),
            ..derived
        })
    }

    fn derive(&self, args: &mut dyn Iterator<Item = &Expr>) -> Result<Derived> {
        args.filter(|arg| arg.ty.is_collatable()).try_fold(Derived::default(), |known, arg| {
            let next = self.derive_one(arg)?;
            let differs = known.collation != next.collation;
            Ok(match (known.is_explicit, next.is_explicit) {
                (true, true) if differs => {
                    let (known, next) = (known.collation.name(), next.collation.name());
                    let message =
                        format!("collation mismatch between explicit collations \"{known}\" and \"{next}\"");
                    return Err(Error::new(COLLATION_MISMATCH, message));
                }
                (true, _) => known,
                (_, true) => next,
                _ if known.collation.is_default() => next,
                _ if differs && !next.collation.is_default() => {
                    Derived { rival: Some(next.collation), ..known }
                }
                _ => known,
            })
        })
    }

    fn derive_one(&self, value: &Expr) -> Result<Derived> {
        let implicit = |collation: Option<Collation>| Derived {
            collation: collation.unwrap_or_default(),
            ..Derived::default()
        };
        let of_column = |id| self.collations.get(id).copied();
        Ok(match &value.op {
            ExprOp::Collate(collation) => Derived { is_explicit: true, ..implicit(Some(*collation)) },
            ExprOp::Column(id) => implicit(of_column(id)),
            ExprOp::Subquery(subquery) => implicit(subquery.outputs.first().and_then(of_column)),
            ExprOp::Field(at) => {
                implicit(value.args[0].ty.fields().and_then(|it| Some(it.get(*at)?.collation)))
            }
            _ => match (self.derive(&mut value.args.iter())?, value.ty.own_collation()) {
                (derived, own) if own.is_default() || derived.is_explicit => derived,
                (_, own) => implicit(Some(own)),
            },
        })
    }
}
