//! Who may do what. See `README.md`.

mod authority;
pub(crate) mod edit;
pub(crate) mod inquiry;
mod needs;
mod securable;

pub(crate) use authority::Authority;
pub(crate) use securable::Securable;
use stampede_base::Error;
use stampede_base::sqlstate::INSUFFICIENT_PRIVILEGE;

pub(crate) fn denied(message: impl Into<String>) -> Error {
    Error::new(INSUFFICIENT_PRIVILEGE, message)
}
