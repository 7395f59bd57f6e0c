//! Runs plans and builds indexes.
//!
//! A plan is compiled once into an [`Executable`], a tree of operators that holds no state. Opening an operator
//! gives a stream of batches, cut into *morsels* that different threads can read at once. An operator that
//! looks at one batch at a time wraps its input's stream. One that needs all of its input, such as a sort,
//! reads the morsels with the workers when it opens, and offers its result as new morsels. So a batch stays on
//! the thread that read it for the length of a pipeline, and one-row statements use the same code with no
//! other thread.

mod calls;
mod compile;
mod context;
mod events;
mod executable;
mod gather;
mod handles;
mod index;
mod measure;
mod operators;
mod sample;
mod scope;
mod spill;
mod stream;
mod subquery;
#[cfg(test)]
mod tests;
mod write;

pub use context::{Execution, Isolation, Resources, Session, Settings};
pub use events::{
    Duty, EventQueue, EventRun, Events, Reaction, Round, Transition, TriggerCall, UniqueKey, compared_as,
};
pub use executable::{Executable, Running};
pub use handles::{create_file, open_index, open_table};
pub use index::{CatchUp, build_index, check_index, maintenance_helpers};
pub use sample::{Sample, sample_rows};
pub use spill::{SpillSpace, Spool, SpoolReader, Unspooling};
pub use stampede_sort::TempSpace;
pub use write::{Loader, PreparedRows, truncate_with_triggers};
