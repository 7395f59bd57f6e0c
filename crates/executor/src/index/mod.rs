//! What an index holds for each row, and the work on whole indexes. `README.md` has the stored form.

mod build;
mod catch_up;
mod check;
pub(crate) mod entries;
pub(crate) mod form;
pub(crate) mod rows;

pub use build::{build_index, maintenance_helpers};
pub use catch_up::CatchUp;
pub use check::check_index;
