//! The Rust types of a system relation's fields, and the SQL types that they stand for.

use stampede_base::{Oid, Pid, Result, TxnId};
use stampede_types::acl::AclItem;
use stampede_types::numeric::Numeric;
use stampede_types::{Array, Type};
use stampede_vector::Vector;

pub(crate) trait Field {
    const TYPE: Type;

    fn push_to(&self, column: &mut Vector) -> Result<()>;
}

pub(crate) fn column<'a, F: Field + 'a>(values: impl IntoIterator<Item = &'a F>) -> Result<Vector> {
    let mut column = Vector::new(F::TYPE.layout());
    values.into_iter().try_for_each(|value| value.push_to(&mut column))?;
    Ok(column)
}

#[derive(Clone, Default)]
pub(crate) struct Name(pub String);

/// A `"char"`.
#[derive(Clone, Copy, Default)]
pub(crate) struct Char(pub u8);

/// A `timestamptz`.
#[derive(Clone, Copy, Default)]
pub(crate) struct Timestamp(pub i64);

/// The low 32 bits of a transaction's id.
#[derive(Clone, Copy, Default)]
pub(crate) struct Xid(pub TxnId);

macro_rules! fields {
    ($($rust:ty: $sql:ident |$value:ident| $bytes:expr,)*) => {$(
        impl Field for $rust {
            const TYPE: Type = Type::$sql;

            fn push_to(&self, column: &mut Vector) -> Result<()> {
                let $value = self;
                column.push(Some($bytes));
                Ok(())
            }
        }
    )*};
}

fields! {
    bool: BOOL |value| &[u8::from(*value)],
    i16: INT2 |value| &value.to_le_bytes(),
    i32: INT4 |value| &value.to_le_bytes(),
    i64: INT8 |value| &value.to_le_bytes(),
    f32: FLOAT4 |value| &value.to_le_bytes(),
    f64: FLOAT8 |value| &value.to_le_bytes(),
    Oid: OID |oid| &oid.0.to_le_bytes(),
    Pid: INT4 |pid| &pid.0.to_le_bytes(),
    Xid: XID |id| &(id.0.0 as u32).to_le_bytes(),
    Type: REGTYPE |ty| &ty.oid().0.to_le_bytes(),
    Numeric: NUMERIC |number| number.to_datum().bytes().unwrap_or_default(),
    Timestamp: TIMESTAMPTZ |time| &time.0.to_le_bytes(),
    String: TEXT |text| text.as_bytes(),
    &'static str: TEXT |text| text.as_bytes(),
    Char: CHAR |letter| &[letter.0],
    AclItem: ACLITEM |item| &item.to_bytes(),
    Name: NAME |name| name.0.as_bytes(),
}

impl<F: Field> Field for Option<F> {
    const TYPE: Type = F::TYPE;

    fn push_to(&self, column: &mut Vector) -> Result<()> {
        match self {
            Some(value) => return value.push_to(column),
            None => column.push_null(),
        }
        Ok(())
    }
}

impl<F: Field> Field for Vec<F> {
    const TYPE: Type = F::TYPE.array();

    fn push_to(&self, arrays: &mut Vector) -> Result<()> {
        let mut array = Vec::new();
        Array::write(F::TYPE, None, column(self)?.iter(), &mut array)?;
        arrays.push(Some(&array));
        Ok(())
    }
}
