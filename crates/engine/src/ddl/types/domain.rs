//! The default and the constraints of a domain.

use stampede_base::sqlstate::*;
use stampede_base::{Error, Result};
use stampede_binder::{Condition, TableScope, resolve_type};
use stampede_catalog::{Column, Domain, DomainCheck, Object, TypeForm, choose_name};
use stampede_plan::{Expr, ExprOp};
use stampede_syntax::ast::{self, ColumnDefinition, Constraint, ConstraintKind, DomainAction};
use stampede_types::Type;

use crate::context::value_scope;
use crate::ddl::table::{check_storable, collation_for};
use crate::ddl::{Ddl, missing, stored_text};

impl Ddl<'_> {
    pub(super) fn new_domain(&self, name: &str, value: &ColumnDefinition) -> Result<TypeForm> {
        let base = resolve_type(&value.type_name)?;
        check_storable(&Column::new("", base)).map_err(|_| {
            Error::new(
                DATATYPE_MISMATCH,
                format!("\"{}\" is not a valid base type for a domain", value.type_name.name),
            )
            .at(value.type_name.name.offset)
        })?;
        let inherited =
            match base.defined_by().filter(|_| base.is_domain()).and_then(|oid| self.catalog.get(oid)) {
                Some(Object::Type(base)) => base.domain().and_then(|base| base.default.clone()),
                _ => None,
            };
        let collation = collation_for(base, value.collation.as_ref())?;
        let mut domain = Domain { base, collation, not_null: None, default: inherited, checks: Vec::new() };
        let (mut has_default, mut is_nullable) = (false, None);
        for constraint in &value.constraints {
            let refuse = |message: &str| Err(Error::new(SYNTAX_ERROR, message).at(constraint.offset));
            match &constraint.kind {
                ConstraintKind::Default(_) if std::mem::replace(&mut has_default, true) => {
                    return refuse("multiple default expressions");
                }
                ConstraintKind::Default(expr) => domain.default = self.domain_default(name, base, expr)?,
                kind @ (ConstraintKind::Null | ConstraintKind::NotNull(_)) => {
                    let allows_null = matches!(kind, ConstraintKind::Null);
                    if is_nullable.replace(allows_null) == Some(!allows_null) {
                        return refuse("conflicting NULL/NOT NULL constraints");
                    } else if !allows_null {
                        self.constrain(name, &mut domain, constraint)?;
                    }
                }
                ConstraintKind::Check(_) => drop(self.constrain(name, &mut domain, constraint)?),
                ConstraintKind::Key(key) if key.primary => {
                    return refuse("primary key constraints not possible for domains");
                }
                ConstraintKind::Key(_) => return refuse("unique constraints not possible for domains"),
                ConstraintKind::ForeignKey(_) => {
                    return refuse("foreign key constraints not possible for domains");
                }
                _ => {
                    return Err(Error::new(
                        FEATURE_NOT_SUPPORTED,
                        "specifying GENERATED not supported for domains",
                    ));
                }
            }
        }
        Ok(TypeForm::Domain(domain))
    }

    pub(super) fn change_domain(
        &self,
        ty: Type,
        name: &str,
        domain: &mut Domain,
        action: &DomainAction,
    ) -> Result<()> {
        let no_such = |constraint: &str| {
            Error::new(
                UNDEFINED_OBJECT,
                format!("constraint \"{constraint}\" of domain \"{name}\" does not exist"),
            )
        };
        match action {
            DomainAction::SetDefault(None) => domain.default = None,
            DomainAction::SetDefault(Some(expr)) => {
                domain.default = self.domain_default(name, domain.base, expr)?
            }
            DomainAction::SetNotNull(false) => domain.not_null = None,
            DomainAction::SetNotNull(true) => {
                self.verify_domain(ty, domain, None)?;
                domain.not_null =
                    domain.not_null.take().or_else(|| Some(free_name(name, domain, "not_null")));
            }
            DomainAction::AddConstraint(constraint) => {
                let condition = self.constrain(name, domain, constraint)?;
                if !constraint.not_valid {
                    self.verify_domain(ty, domain, condition.as_deref())?;
                }
            }
            DomainAction::DropConstraint { name, if_exists } if !has_constraint(domain, &name.name) => {
                missing(no_such(&name.name), *if_exists)?
            }
            DomainAction::DropConstraint { name, .. } => {
                domain.not_null.take_if(|own| *own == name.name);
                domain.checks.retain(|check| check.name != name.name);
            }
            DomainAction::RenameConstraint { from, to } => {
                check_free(name, domain, &to.name)?;
                let mut names =
                    domain.checks.iter_mut().map(|check| &mut check.name).chain(&mut domain.not_null);
                names.find(|own| **own == from.name).ok_or_else(|| no_such(&from.name))?.clone_from(&to.name);
                domain.checks.sort_by(|a, b| a.name.cmp(&b.name));
            }
            DomainAction::ValidateConstraint(name) => {
                let position = domain
                    .checks
                    .iter()
                    .position(|check| check.name == name.name)
                    .ok_or_else(|| no_such(&name.name))?;
                self.verify_domain(ty, domain, Some(&domain.checks[position].condition))?;
                domain.checks[position].is_validated = true;
            }
        }
        Ok(())
    }

    fn domain_default(&self, name: &str, base: Type, expr: &ast::Expr) -> Result<Option<String>> {
        self.default_text(expr, &Column::new(name, base))
    }

    /// Adds a check, and returns its condition, or else adds NOT NULL.
    fn constrain(
        &self,
        domain_name: &str,
        domain: &mut Domain,
        constraint: &Constraint,
    ) -> Result<Option<String>> {
        if constraint.not_enforced {
            let message = "specifying constraint enforceability not supported for domains";
            return Err(Error::new(FEATURE_NOT_SUPPORTED, message).at(constraint.offset));
        }
        let is_check = matches!(constraint.kind, ConstraintKind::Check(_));
        let name = match &constraint.name {
            Some(name) => check_free(domain_name, domain, &name.name).map(|()| name.name.clone())?,
            None => free_name(domain_name, domain, if is_check { "check" } else { "not_null" }),
        };
        let ConstraintKind::Check(expr) = &constraint.kind else {
            domain.not_null.get_or_insert(name);
            return Ok(None);
        };
        let mut scope = value_scope(&self.names, domain.base, domain.collation)?;
        let condition = stored_text(&scope.condition(expr, Condition::Check)?, &scope)?;
        domain.checks.push(DomainCheck {
            oid: Default::default(),
            name,
            condition: condition.clone(),
            is_validated: !constraint.not_valid,
        });
        domain.checks.sort_by(|a, b| a.name.cmp(&b.name));
        Ok(Some(condition))
    }

    /// Checks the stored values against a new condition, or else against NOT NULL.
    fn verify_domain(&self, ty: Type, domain: &Domain, condition: Option<&str>) -> Result<()> {
        for (table, position) in self.columns_holding(ty.defined_by().unwrap_or_default())? {
            let column = &table.columns[position];
            let mut layers =
                std::iter::successors(Some(column.ty), |it| it.definition().filter(|_| it.is_domain())?.base);
            if !layers.any(|layer| layer.oid() == ty.oid()) {
                let message = format!(
                    "cannot alter type \"{ty}\" because column \"{}.{}\" uses it",
                    table.name, column.name
                );
                return Err(Error::new(FEATURE_NOT_SUPPORTED, message));
            }
            let violation = |scope: &mut TableScope| {
                let value = Expr { ty: ty.base(), ..scope.table().column_expr(position) };
                let Some(sql) = condition else { return Ok(value.tested_for_null()) };
                let holds = scope.stored_over(
                    sql,
                    Column { collation: domain.collation, ..Column::new("value", value.ty) },
                    value,
                )?;
                Ok(Expr::new(ExprOp::Is(false), [holds], Type::BOOL))
            };
            if self.table_has_row_where(&table, violation)? {
                let (code, what) = match condition {
                    Some(_) => (CHECK_VIOLATION, "values that violate the new constraint"),
                    None => (NOT_NULL_VIOLATION, "null values"),
                };
                return Err(Error::new(
                    code,
                    format!("column \"{}\" of table \"{}\" contains {what}", column.name, table.name),
                ));
            }
        }
        Ok(())
    }
}

fn has_constraint(domain: &Domain, name: &str) -> bool {
    domain.not_null.as_deref() == Some(name) || domain.checks.iter().any(|check| check.name == name)
}

fn free_name(domain_name: &str, domain: &Domain, label: &str) -> String {
    choose_name(domain_name, &[], label, |name| has_constraint(domain, name))
}

fn check_free(domain_name: &str, domain: &Domain, name: &str) -> Result<()> {
    let message = || format!("constraint \"{name}\" for domain \"{domain_name}\" already exists");
    if has_constraint(domain, name) { Err(Error::new(DUPLICATE_OBJECT, message())) } else { Ok(()) }
}
