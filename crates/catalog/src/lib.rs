//! The schema, as plain values.
//!
//! A [`Catalog`] is immutable and cheap to copy, so a session reads one without a lock, and a transaction's
//! uncommitted DDL is a copy with a few objects replaced. Expressions are kept as SQL text, so no
//! internal tree is part of the stored format.

mod acl;
mod aggregate;
mod catalog;
mod column;
mod comment;
mod constraint;
mod foreign_key;
mod function;
mod index;
mod mentions;
mod names;
mod object;
mod options;
mod ownership;
mod parts;
mod role;
mod role_uses;
mod sequence;
mod stored_text;
mod table;
mod tablespace;
#[cfg(test)]
mod tests;
mod trigger;
mod user_type;
mod view;

pub use acl::{Acl, AclClass, DefaultGrants, Grants};
pub use aggregate::{Accumulation, Aggregate, Support};
pub use catalog::{Catalog, Namespace};
pub use column::{Column, ColumnTuning, Generated, Generation};
pub use comment::{Comments, Subject};
pub use constraint::{NamedConstraint, Rule};
pub use foreign_key::{Deferral, ForeignKey, ReferentialAction, Validity};
pub use function::{Function, FunctionParameter, Language};
pub use index::{AccessMethod, Constraint, Index, IndexKey, KeySource};
pub use mentions::{
    definition_in_name, function_in_name, mention_of, name_of_definition, name_of_function, relations_in,
};
pub use names::{MAX_NAME_BYTES, choose_name};
pub use object::{
    Extension, FIRST_USER_OID, Object, PG_CATALOG_SCHEMA, PUBLIC_SCHEMA, Schema, TEMPORARY_SCHEMA_PREFIX,
};
pub use options::Options;
pub use role::{Database, Membership, Role, SettingList};
pub use role_uses::RoleUse;
pub use sequence::Sequence;
pub use table::{Check, File, Materialized, OnCommit, Persistence, ReplicaIdentity, Table};
pub use tablespace::Tablespace;
pub use trigger::{Firing, Trigger, TriggerEvent, TriggerTiming};
pub use user_type::{
    CastContext, CastMethod, Domain, DomainCheck, TypeForm, UserCast, UserCollation, UserType,
};
pub use view::{References, RelationReference, View};
