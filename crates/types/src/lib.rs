//! SQL's types: what a vector's bytes mean, their text and binary forms, and their order.
//!
//! A *value* here is the bytes that a vector holds for it. The README gives each stored form.

pub mod acl;
mod codec;
mod collation;
pub mod datetime;
mod defined;
mod effects;
mod encoding;
mod formats;
pub mod json;
mod modifier;
mod names;
mod nested;
mod network;
pub mod numeric;
mod order;
mod polymorphic;
mod reader;
pub mod scalar;
mod sql_type;
#[cfg(test)]
mod tests;
mod transaction_snapshot;

pub use codec::{Codec, Conversion};
pub use collation::{COLLATOR_VERSION, Collation, Locale, LocaleSpec, Provider};
pub use datetime::TimeZone;
pub use defined::{DefinedCast, Definition, Field, Identity, Labels, TypeCatalog, attach_catalog};
pub use effects::{Parallel, Volatility};
pub use encoding::Encoding;
pub use formats::{ByteaOutput, DateOrder, DateOutput, DateStyle, Formats, IntervalStyle, RelationNames};
pub use modifier::{Coercion, apply_modifier};
pub use names::Category;
pub use nested::{Array, Dimension, Record};
pub use network::Inet;
pub use order::{KeyCodec, comparator, compare, compare_under, equal_means_identical, hash_column};
pub use polymorphic::Polymorphic;
pub use sql_type::{Kind, SortOrder, Type};
pub use stampede_base::utf8::check as check_utf8;
pub use transaction_snapshot::TransactionSnapshot;
