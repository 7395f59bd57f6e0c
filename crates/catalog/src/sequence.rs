//! Sequences. The counter itself lives in storage, as it does not roll back.

use serde::{Deserialize, Serialize};
use stampede_base::Oid;
use stampede_types::Type;

use crate::File;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Sequence {
    pub oid: Oid,
    pub schema: Oid,
    pub name: String,
    pub owner: Oid,
    pub file: File,
    pub ty: Type,
    pub start: i64,
    pub increment: i64,
    pub min: i64,
    pub max: i64,
    pub cache: i64,
    pub cycles: bool,
    /// A table, and the position of its column.
    pub owned_by: Option<(Oid, usize)>,
}
