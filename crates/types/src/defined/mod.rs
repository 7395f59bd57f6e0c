//! Types that users define: enums, domains and composite types, and rows whose fields are known.
//!
//! A [`Type`] holds only an [`Identity`], and all that layout and order need. Names, labels and fields change
//! with ALTER, so they are looked up, in the catalog of the session that the calling thread works for.

mod identity;
mod labels;
mod lookup;
mod shapes;

pub use identity::Identity;
pub use labels::Labels;
pub use lookup::{DefinedCast, Definition, Field, TypeCatalog, attach_catalog};
