//! Comments. Those on one object and on its parts are together an object of their own, which goes when it does.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use stampede_base::Oid;

use crate::{Catalog, Namespace, Object};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Comments {
    pub oid: Oid,
    pub object: Oid,
    pub is_temporary: bool,
    /// The object is a role, a database or a tablespace.
    pub is_shared: bool,
    /// A subject may have been dropped since.
    pub texts: Vec<(Subject, String)>,
}

/// What in an object a comment is on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Subject {
    Itself,
    /// By position.
    Column(usize),
    Constraint(Oid),
    Trigger(Oid),
}

impl Catalog {
    pub fn comments(&self, object: Oid) -> Option<&Arc<Comments>> {
        if let Object::Comments(it) = self.find(Namespace::Comments(object), "")? { Some(it) } else { None }
    }
}
