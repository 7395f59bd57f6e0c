//! What one session's SQL script cannot reach: restarts, crashes and other sessions.

mod concurrency;
mod durability;
mod histories;
mod maintenance;
mod refusals;
