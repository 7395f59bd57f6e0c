//! Functions about the session and the server. Most only pass a question on to the [`Host`](crate::Host).

pub(crate) mod access;
mod advisory;
mod backends;
mod definitions;
mod keywords;
mod log;
mod objects;
mod recovery;
mod session;
mod sizes;
mod statistics;
mod transactions;

pub use recovery::{Recovery, RecoveryFacts};
use stampede_base::sqlstate::WARNING;
use stampede_base::{Error, Severity, backend};

use crate::declare::Registry;

pub(crate) fn declare(registry: &mut Registry) {
    session::declare(registry);
    access::declare(registry);
    objects::declare(registry);
    definitions::declare(registry);
    sizes::declare(registry);
    backends::declare(registry);
    advisory::declare(registry);
    transactions::declare(registry);
    log::declare(registry);
    keywords::declare(registry);
    statistics::declare(registry);
    recovery::declare(registry);
}

fn warn(message: String) {
    backend::raise(Error::new(WARNING, message).severity(Severity::Warning));
}
