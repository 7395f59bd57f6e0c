//! Statements about triggers.

use super::{Expr, Ident, QualifiedName};

#[derive(Clone, Debug)]
pub struct TriggerStatement {
    pub name: Ident,
    pub table: QualifiedName,
    pub action: TriggerAction,
}

#[derive(Clone, Debug)]
pub enum TriggerAction {
    Create(Box<TriggerDefinition>),
    Rename(Ident),
    Drop { if_exists: bool },
}

#[derive(Clone, Debug)]
pub struct TriggerDefinition {
    pub or_replace: bool,
    pub timing: TriggerTiming,
    /// The parser has refused a list that repeats one.
    pub events: Vec<TriggerEvent>,
    /// Those of UPDATE OF.
    pub columns: Vec<Ident>,
    pub constraint: Option<TriggerConstraint>,
    pub transitions: Vec<Transition>,
    pub for_each_row: bool,
    pub condition: Option<Expr>,
    pub function: QualifiedName,
    pub arguments: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TriggerTiming {
    Before,
    After,
    InsteadOf,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TriggerEvent {
    Insert,
    Delete,
    Update,
    Truncate,
}

#[derive(Clone, Debug)]
pub struct TriggerConstraint {
    pub from: Option<QualifiedName>,
    pub deferrable: bool,
    pub initially_deferred: bool,
}

/// An item of REFERENCING.
#[derive(Clone, Debug)]
pub struct Transition {
    pub is_new: bool,
    /// TABLE, or else ROW.
    pub is_table: bool,
    pub name: Ident,
}

/// Whose firing ALTER TABLE changes.
#[derive(Clone, Debug)]
pub enum TriggerChoice {
    All,
    /// All but those of foreign keys.
    User,
    Named(Ident),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Firing {
    Enable,
    EnableReplica,
    EnableAlways,
    Disable,
}
