//! The ways into the engine: the server, the embedded shell and the checker.

pub mod allocator;
pub mod directory;
pub mod log;
pub mod server;
pub mod shell;

use std::thread;

use stampede_base::stack::THREAD_STACK_BYTES;
use stampede_base::{Error, Result};

/// A name and its value, as given on the command line.
pub type Setting = (String, String);

/// Runs `work` on a thread whose stack is deep enough for statements, and waits for it.
pub fn on_statement_stack<T: Send>(work: impl FnOnce() -> Result<T> + Send) -> Result<T> {
    thread::scope(|scope| {
        let thread = thread::Builder::new().stack_size(THREAD_STACK_BYTES).spawn_scoped(scope, work);
        let thread = thread.map_err(|cause| Error::io("could not start a thread", &cause))?;
        thread.join().unwrap_or_else(|panic| Err(Error::from_panic(&*panic)))
    })
}
