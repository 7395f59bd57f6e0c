//! PostgreSQL's settings for machinery that isn't here, so that its tools and configurations work unchanged.

mod fixed;
mod inert;

use super::Setting;
use super::declared::{LOG_LEVELS, MAX};

pub(super) fn all() -> impl Iterator<Item = Setting> {
    inert::all().chain(fixed::all())
}
