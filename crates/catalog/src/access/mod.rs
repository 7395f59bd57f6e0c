//! Roles, what they own and what they have been granted.

pub(crate) mod acl;
pub(crate) mod ownership;
pub(crate) mod role;
pub(crate) mod role_uses;
