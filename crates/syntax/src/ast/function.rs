//! Statements that create, change and drop functions.

use super::{DropBehavior, Expr, Ident, QualifiedName, Role, TypeName};

#[derive(Clone, Debug)]
pub struct CreateFunction {
    pub name: QualifiedName,
    pub or_replace: bool,
    pub is_procedure: bool,
    /// The columns of RETURNS TABLE are among these.
    pub parameters: Vec<FunctionParameter>,
    /// Absent where the output parameters decide it.
    pub result: Option<DeclaredType>,
    pub returns_set: bool,
    pub options: FunctionOptions,
    /// The string after AS.
    pub source: Option<String>,
    /// The text of `RETURN expr`, or of the statements in BEGIN ATOMIC.
    pub standard_body: Option<String>,
}

#[derive(Clone, Debug)]
pub struct FunctionParameter {
    pub name: Option<String>,
    pub mode: ParameterMode,
    pub ty: DeclaredType,
    pub default: Option<Expr>,
    pub offset: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ParameterMode {
    In,
    Out,
    InOut,
    Variadic,
    Table,
}

#[derive(Clone, Debug)]
pub enum DeclaredType {
    /// A type, or a table's row.
    Named(TypeName),
    /// `table.column%TYPE`.
    OfColumn { table: QualifiedName, column: String, is_array: bool },
    /// `table%ROWTYPE`.
    RowOf(QualifiedName),
}

/// Each is absent unless it was written. Words are in lower case.
#[derive(Clone, Debug, Default)]
pub struct FunctionOptions {
    pub language: Option<String>,
    pub volatility: Option<String>,
    pub parallel: Option<String>,
    pub is_strict: Option<bool>,
    pub is_leakproof: Option<bool>,
    pub is_security_definer: Option<bool>,
    pub cost: Option<f32>,
    pub rows: Option<f32>,
    pub settings: Vec<super::SettingChange>,
}

/// The word that a statement uses. ROUTINE stands for any of the others.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RoutineKind {
    Function,
    Aggregate,
    Procedure,
    Routine,
}

/// Names a function that exists.
#[derive(Clone, Debug)]
pub struct FunctionSignature {
    pub name: QualifiedName,
    /// The types of its inputs. Without them the name must be unique.
    pub inputs: Option<Vec<DeclaredType>>,
}

#[derive(Clone, Debug)]
pub struct AlterFunction {
    pub function: FunctionSignature,
    pub action: FunctionAction,
    pub kind: RoutineKind,
}

#[derive(Clone, Debug)]
pub enum FunctionAction {
    Set(FunctionOptions),
    Rename(Ident),
    SetSchema(Ident),
    SetOwner(Role),
}

#[derive(Clone, Debug)]
pub struct DropFunctions {
    pub functions: Vec<FunctionSignature>,
    pub if_exists: bool,
    pub behavior: DropBehavior,
    pub kind: RoutineKind,
}

#[derive(Clone, Debug)]
pub struct CreateAggregate {
    pub name: QualifiedName,
    pub or_replace: bool,
    pub parameters: Vec<FunctionParameter>,
    /// By their names, in lower case.
    pub options: Vec<(Ident, AggregateOption)>,
}

#[derive(Clone, Debug)]
pub enum AggregateOption {
    Type(DeclaredType),
    Function(QualifiedName),
    /// A string, a number or a word. An option without a value has "true".
    Text(String),
}
