//! The types, collations and casts that users define.

use serde::{Deserialize, Serialize};
use stampede_base::Oid;
use stampede_types::{Collation, Labels, Type};

use crate::{Column, relations_in};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct UserType {
    pub oid: Oid,
    pub schema: Oid,
    pub name: String,
    pub owner: Oid,
    pub is_temporary: bool,
    pub form: TypeForm,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum TypeForm {
    Enum(Labels),
    Domain(Domain),
    /// A dropped attribute keeps its place here, but has none in a value.
    Composite(Vec<Column>),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Domain {
    /// It may be another domain.
    pub base: Type,
    pub collation: Collation,
    /// The name of the NOT NULL constraint, if there is one.
    pub not_null: Option<String>,
    /// SQL text.
    pub default: Option<String>,
    /// In the order of their names, which is the order in which they are made.
    pub checks: Vec<DomainCheck>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct DomainCheck {
    /// Zero until the catalog assigns it.
    pub oid: Oid,
    pub name: String,
    /// SQL text over one column, named `value`.
    pub condition: String,
    pub is_validated: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct UserCollation {
    pub schema: Oid,
    pub name: String,
    pub owner: Oid,
    /// It holds the object's id, its provider and its locale.
    pub collation: Collation,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct UserCast {
    pub oid: Oid,
    /// See [`UserCast::name_of`].
    pub name: String,
    pub source: Type,
    pub target: Type,
    pub method: CastMethod,
    pub context: CastContext,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum CastMethod {
    Function(Oid),
    ThroughText,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum CastContext {
    Implicit,
    Assignment,
    Explicit,
}

impl UserCast {
    /// What the catalog finds a cast by.
    pub fn name_of(source: Type, target: Type) -> String {
        format!("{} {}", source.oid(), target.oid())
    }

    pub(crate) fn mentions(&self) -> Vec<Oid> {
        let function = if let CastMethod::Function(oid) = self.method { Some(oid) } else { None };
        [self.source.defined_by(), self.target.defined_by(), function].into_iter().flatten().collect()
    }
}

impl UserType {
    pub fn ty(&self) -> Type {
        match &self.form {
            TypeForm::Enum(_) => Type::of_enum(self.oid),
            TypeForm::Domain(domain) => Type::of_domain(self.oid, domain.base),
            TypeForm::Composite(_) => Type::of_composite(self.oid),
        }
    }

    pub fn domain(&self) -> Option<&Domain> {
        if let TypeForm::Domain(domain) = &self.form { Some(domain) } else { None }
    }

    pub(crate) fn mentions(&self) -> Vec<Oid> {
        match &self.form {
            TypeForm::Enum(_) => Vec::new(),
            TypeForm::Domain(domain) => {
                let checks = domain.checks.iter().map(|check| &*check.condition);
                let named = checks.chain(domain.default.as_deref()).flat_map(relations_in);
                named.chain(domain.base.defined_by()).chain(domain.collation.defined_by()).collect()
            }
            TypeForm::Composite(attributes) => attributes.iter().flat_map(Column::definitions).collect(),
        }
    }
}

impl Column {
    /// The objects that define its type and its collation.
    pub fn definitions(&self) -> impl Iterator<Item = Oid> {
        self.ty.defined_by().into_iter().chain(self.collation.defined_by()).filter(|_| !self.is_dropped)
    }
}
