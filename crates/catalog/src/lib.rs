//! The schema, as plain values.
//!
//! A [`Catalog`] is immutable and cheap to copy, so a session reads one without a lock, and a transaction's
//! uncommitted DDL is a copy with a few objects replaced. Expressions are kept as SQL text, so no
//! internal tree is part of the stored format.

mod access;
mod aggregate;
mod catalog;
mod comment;
mod function;
mod names;
mod object;
mod parts;
mod sequence;
mod table;
mod tablespace;
#[cfg(test)]
mod tests;
mod text;
mod user_type;
mod view;

pub use access::acl::{Acl, AclClass, DefaultGrants, Grants};
pub use access::role::{Database, Membership, Role, SettingList};
pub use access::role_uses::RoleUse;
pub use aggregate::{Accumulation, Aggregate, Support};
pub use catalog::{Catalog, Namespace};
pub use comment::{Comments, Subject};
pub use function::{Function, FunctionParameter, Language};
pub use names::{MAX_NAME_BYTES, choose_name};
pub use object::{
    Extension, FIRST_USER_OID, Object, PG_CATALOG_SCHEMA, PUBLIC_SCHEMA, Schema, TEMPORARY_SCHEMA_PREFIX,
};
pub use sequence::Sequence;
pub use table::column::{Column, ColumnTuning, Generated, Generation};
pub use table::constraint::{NamedConstraint, Rule};
pub use table::foreign_key::{Deferral, ForeignKey, ReferentialAction, Validity};
pub use table::index::{AccessMethod, Constraint, Index, IndexKey, KeySource};
pub use table::options::Options;
pub use table::trigger::{Firing, Trigger, TriggerEvent, TriggerTiming};
pub use table::{Check, File, Materialized, OnCommit, Persistence, ReplicaIdentity, Table};
pub use tablespace::Tablespace;
pub use text::mentions::{
    definition_in_name, function_in_name, mention_of, name_of_definition, name_of_function, names_object,
    relations_in,
};
pub use user_type::{
    CastContext, CastMethod, Domain, DomainCheck, TypeForm, UserCast, UserCollation, UserType,
};
pub use view::{References, RelationReference, View};
