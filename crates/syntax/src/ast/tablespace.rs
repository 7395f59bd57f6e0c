//! Statements about tablespaces.

use super::{Handover, Ident, NamedOption, ObjectKind, Role};

#[derive(Clone, Debug)]
pub enum TablespaceAction {
    Create { owner: Option<Role>, location: String, options: Vec<NamedOption> },
    Alter(Handover),
    SetOptions(Vec<NamedOption>),
    ResetOptions(Vec<NamedOption>),
    Drop { if_exists: bool },
    MoveAll(MoveAll),
}

/// `ALTER … ALL IN TABLESPACE`.
#[derive(Clone, Debug)]
pub struct MoveAll {
    pub kind: ObjectKind,
    /// None means every owner.
    pub owners: Vec<Role>,
    pub to: Ident,
    pub waits: bool,
}

impl TablespaceAction {
    pub fn tag(&self) -> &'static str {
        match self {
            Self::Create { .. } => "CREATE TABLESPACE",
            Self::Alter(_) | Self::SetOptions(_) | Self::ResetOptions(_) => "ALTER TABLESPACE",
            Self::Drop { .. } => "DROP TABLESPACE",
            Self::MoveAll(MoveAll { kind: ObjectKind::Index, .. }) => "ALTER INDEX",
            Self::MoveAll(MoveAll { kind: ObjectKind::MaterializedView, .. }) => "ALTER MATERIALIZED VIEW",
            Self::MoveAll(_) => "ALTER TABLE",
        }
    }
}
