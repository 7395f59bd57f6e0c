//! The SQL text that objects keep, and the objects that it names.

pub(crate) mod mentions;
pub(crate) mod stored_text;
