//! COMMENT ON.

use super::{FunctionSignature, Ident, ObjectKind, QualifiedName, TypeName};

#[derive(Clone, Debug)]
pub struct Comment {
    pub on: Commented,
    /// Absent for NULL.
    pub text: Option<String>,
}

#[derive(Clone, Debug)]
pub enum Commented {
    /// A relation or a schema.
    Object(ObjectKind, QualifiedName),
    Column(QualifiedName, String),
    Constraint(QualifiedName, Ident),
    DomainConstraint(TypeName, Ident),
    Trigger(QualifiedName, Ident),
    Function(FunctionSignature),
    Type {
        name: TypeName,
        is_domain: bool,
    },
    Cast(TypeName, TypeName),
    Collation(QualifiedName),
    Database(Ident),
    Extension(Ident),
    Role(Ident),
    Tablespace(Ident),
}
