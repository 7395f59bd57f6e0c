//! Statements that create, change and drop types, domains, collations and casts.

use super::{
    ColumnDefinition, Constraint, DropBehavior, Expr, FunctionSignature, Ident, NamedOption, QualifiedName,
    Role, TypeName,
};

#[derive(Clone, Debug)]
pub enum TypeStatement {
    CreateEnum {
        name: QualifiedName,
        labels: Vec<String>,
    },
    CreateComposite {
        name: QualifiedName,
        attributes: Vec<ColumnDefinition>,
    },
    /// A domain is written as a column is. That column's name is `value`.
    CreateDomain {
        name: QualifiedName,
        value: ColumnDefinition,
    },
    /// `FROM other` is the option `from`.
    CreateCollation {
        name: QualifiedName,
        if_not_exists: bool,
        options: Vec<NamedOption>,
    },
    CreateCast(CreateCast),
    Alter {
        kind: DefinitionKind,
        name: QualifiedName,
        actions: Vec<TypeAction>,
    },
    Drop {
        kind: DefinitionKind,
        names: Vec<QualifiedName>,
        if_exists: bool,
        behavior: DropBehavior,
    },
    DropCast {
        source: TypeName,
        target: TypeName,
        if_exists: bool,
        behavior: DropBehavior,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DefinitionKind {
    Type,
    Domain,
    Collation,
}

#[derive(Clone, Debug)]
pub struct CreateCast {
    pub source: TypeName,
    pub target: TypeName,
    /// Absent for WITH INOUT.
    pub function: Option<FunctionSignature>,
    pub is_implicit: bool,
    pub is_assignment: bool,
}

#[derive(Clone, Debug)]
pub enum TypeAction {
    Rename(Ident),
    SetSchema(Ident),
    SetOwner(Role),
    Label(LabelAction),
    Attribute(AttributeAction),
    Domain(DomainAction),
    RefreshVersion,
}

#[derive(Clone, Debug)]
pub enum LabelAction {
    /// The neighbour comes with whether the new label goes after it.
    Add {
        label: String,
        if_not_exists: bool,
        neighbor: Option<(bool, String)>,
    },
    Rename {
        from: String,
        to: String,
    },
}

#[derive(Clone, Debug)]
pub enum AttributeAction {
    Add(ColumnDefinition),
    Drop { name: Ident, if_exists: bool, behavior: DropBehavior },
    SetType(ColumnDefinition),
    Rename { from: Ident, to: Ident },
}

#[derive(Clone, Debug)]
pub enum DomainAction {
    SetDefault(Option<Expr>),
    SetNotNull(bool),
    AddConstraint(Constraint),
    DropConstraint { name: Ident, if_exists: bool },
    RenameConstraint { from: Ident, to: Ident },
    ValidateConstraint(Ident),
}

impl TypeStatement {
    pub fn tag(&self) -> &'static str {
        match self {
            Self::CreateEnum { .. } | Self::CreateComposite { .. } => "CREATE TYPE",
            Self::CreateDomain { .. } => "CREATE DOMAIN",
            Self::CreateCollation { .. } => "CREATE COLLATION",
            Self::CreateCast(_) => "CREATE CAST",
            Self::Alter { kind, .. } => ["ALTER TYPE", "ALTER DOMAIN", "ALTER COLLATION"][*kind as usize],
            Self::Drop { kind, .. } => ["DROP TYPE", "DROP DOMAIN", "DROP COLLATION"][*kind as usize],
            Self::DropCast { .. } => "DROP CAST",
        }
    }
}
