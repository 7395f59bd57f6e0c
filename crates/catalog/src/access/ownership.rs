//! Who owns an object.

use std::sync::Arc;

use stampede_base::Oid;

use crate::Object;

macro_rules! owned {
    ($($kind:ident)*; $($other:ident)*) => {
        impl Object {
            /// `None` for the kinds that have no owner of their own. An index belongs to its table's.
            pub fn owner(&self) -> Option<Oid> {
                match self {
                    $(Self::$kind(it) => Some(it.owner),)*
                    $(Self::$other(_))|* => None,
                }
            }

            pub fn with_owner(mut self, owner: Oid) -> Self {
                match &mut self {
                    $(Self::$kind(it) => Arc::make_mut(it).owner = owner,)*
                    $(Self::$other(_))|* => {}
                }
                self
            }
        }
    };
}

owned!(Database Tablespace Schema Table Sequence View Function Type Collation; Role Index Cast Grants DefaultGrants Comments Extension);
