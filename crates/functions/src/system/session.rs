//! Who and where the session is, its settings, and its sequences.

use std::sync::LazyLock;

use stampede_base::sqlstate::{NULL_VALUE_NOT_ALLOWED, UNDEFINED_OBJECT};
use stampede_base::{Error, Oid, Result};
use stampede_types::Type;

use crate::declare::*;
use crate::kernel::rows;
use crate::{Body, Call, Function, Host, array};

pub(super) fn declare(registry: &mut Registry) {
    scalars! { registry, STABLE.parallel_restricted();
        "stampede_current_row" (TEXT, OID) -> TID = rows(|host: &dyn Host, cursor: &str, table: u32| {
            host.current_row(cursor, stampede_base::Oid(table)).map(|row| row.to_i64())
        });
    }
    scalars! { registry, STABLE;
        "version" () -> TEXT = rows(version);
        "current_user" | "current_role" | "user" () -> NAME =
            rows(|host: &dyn Host| host.user());
        "current_database" | "current_catalog" () -> NAME = rows(|host: &dyn Host| host.database());
        "current_schema" () -> NAME =
            rows(|host: &dyn Host| host.schemas(false).map(|names| names.into_iter().next()));
        "current_schemas" (BOOL) -> NAME_ARRAY = rows(schemas);
        "pg_trigger_depth" () -> INT4 = rows(|host: &dyn Host| host.trigger_depth());
        "current_setting" (TEXT) -> TEXT = rows(setting);
        "current_setting" (TEXT, BOOL) -> TEXT = rows(setting);
        "pg_client_encoding" () -> NAME = rows(|host| setting(host, "client_encoding", None));
        "getdatabaseencoding" () -> NAME = rows(|host| setting(host, "server_encoding", None));
    }
    scalars! { registry, VOLATILE.parallel_unsafe().called_on_null();
        "set_config" (TEXT, TEXT, BOOL) -> TEXT = rows_with_nulls(set_config);
    }
    scalars! { registry, VOLATILE.parallel_unsafe();
        "nextval" (REGCLASS) -> INT8 = rows(|host: &dyn Host, sequence| host.next_value(sequence));
        "currval" (REGCLASS) -> INT8 = rows(|host: &dyn Host, sequence| host.current_value(sequence));
        "lastval" () -> INT8 = rows(|host: &dyn Host| host.last_value());
        "setval" (REGCLASS, INT8) -> INT8 = rows(setval);
        "setval" (REGCLASS, INT8, BOOL) -> INT8 = rows(setval);
    }
}

impl Function {
    /// The `nextval` of an identity column's default. It needs no privilege on the sequence, so SQL cannot name it.
    pub fn next_identity() -> &'static Self {
        static FUNCTION: LazyLock<Function> = LazyLock::new(|| {
            let kernel = |call: &Call| rows(call, |host: &dyn Host, sequence| host.next_identity(sequence));
            VOLATILE.parallel_unsafe().function("nextval", vec![REGCLASS], INT8, Body::Scalar(kernel))
        });
        &FUNCTION
    }
}

/// Clients read the second word to learn which PostgreSQL they may expect.
fn version(_: &Call) -> String {
    let (release, arch, os) = (env!("CARGO_PKG_VERSION"), std::env::consts::ARCH, std::env::consts::OS);
    format!("PostgreSQL 18.0 (Stampede {release}) on {arch}-{os}, {}-bit", usize::BITS)
}

fn schemas(host: &dyn Host, with_implicit: bool) -> Result<Vec<u8>> {
    array::list(Type::NAME, host.schemas(with_implicit)?.iter().map(|name| Some(name.as_bytes())))
}

fn setting(host: &dyn Host, name: &str, may_be_missing: Option<bool>) -> Result<Option<String>> {
    match host.setting(name)? {
        None if may_be_missing != Some(true) => {
            Err(Error::new(UNDEFINED_OBJECT, format!("unrecognized configuration parameter \"{name}\"")))
        }
        value => Ok(value),
    }
}

fn set_config(
    host: &dyn Host,
    name: Option<&str>,
    value: Option<&str>,
    is_local: Option<bool>,
) -> Result<String> {
    let name = name.ok_or_else(|| Error::new(NULL_VALUE_NOT_ALLOWED, "SET requires parameter name"))?;
    host.set_setting(name, value, is_local == Some(true))
}

fn setval(host: &dyn Host, sequence: Oid, value: i64, is_called: Option<bool>) -> Result<i64> {
    host.set_value(sequence, value, is_called.unwrap_or(true)).map(|()| value)
}
