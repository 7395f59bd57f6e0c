//! The Rust types of a system relation's fields, and the SQL types that they stand for.

use std::net::IpAddr;

use stampede_base::{Lsn, Oid, Pid, Result, TxnId};
use stampede_types::acl::AclItem;
use stampede_types::datetime::Interval;

use stampede_types::numeric::Numeric;
use stampede_types::{Array, Dimension, Inet, Kind, Type};
use stampede_vector::{Batch, Vector};

pub(crate) trait Field {
    const TYPE: Type;

    fn push_to(&self, column: &mut Vector) -> Result<()>;
}

/// A field of any type, so that the code that fills columns exists once.
pub(crate) trait Value {
    fn append_to(&self, column: &mut Vector) -> Result<()>;
}

impl<F: Field> Value for F {
    fn append_to(&self, column: &mut Vector) -> Result<()> {
        self.push_to(column)
    }
}

pub(crate) fn to_batch<Row>(
    rows: &[Row],
    columns: &[(&str, Type)],
    fields: &[fn(&Row) -> &dyn Value],
    wanted: &[usize],
) -> Result<Batch> {
    let mut vectors = Vec::new();
    for &position in wanted {
        let mut vector = Vector::with_capacity(columns[position].1.layout(), rows.len());
        for row in rows {
            fields[position](row).append_to(&mut vector)?;
        }
        vectors.push(vector);
    }
    Ok(Batch::new(vectors, rows.len()))
}

fn column<'a, F: Field + 'a>(values: impl IntoIterator<Item = &'a F>) -> Result<Vector> {
    let mut column = Vector::new(F::TYPE.layout());
    values.into_iter().try_for_each(|value| value.push_to(&mut column))?;
    Ok(column)
}

#[derive(Clone, Default)]
pub(crate) struct Name(pub String);

/// A `"char"`.
#[derive(Clone, Copy, Default)]
pub(crate) struct Char(pub u8);

#[derive(Clone, Copy, Default)]
pub(crate) struct Regproc(pub Oid);

/// Stored SQL text.
#[derive(Default)]
pub(crate) struct NodeTree(pub String);

#[derive(Default)]
pub(crate) struct Bytes(pub Vec<u8>);

/// An `int2vector` or an `oidvector`.
#[derive(Default)]
pub(crate) struct List<F>(pub Vec<F>);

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
    Lsn: LSN |lsn| &lsn.0.to_le_bytes(),
    Interval: INTERVAL |span| &[span.micros.to_le_bytes().as_slice(), &span.days.to_le_bytes(), &span.months.to_le_bytes()].concat(),
    Pid: INT4 |pid| &pid.0.to_le_bytes(),
    Xid: XID |id| &(id.0.0 as u32).to_le_bytes(),
    Type: REGTYPE |ty| &ty.oid().0.to_le_bytes(),
    Numeric: NUMERIC |number| number.to_datum().bytes().unwrap_or_default(),
    Timestamp: TIMESTAMPTZ |time| &time.0.to_le_bytes(),
    String: TEXT |text| text.as_bytes(),
    &'static str: TEXT |text| text.as_bytes(),
    Char: CHAR |letter| &[letter.0],
    AclItem: ACLITEM |item| &item.to_bytes(),
    Regproc: REGPROC |function| &function.0.0.to_le_bytes(),
    NodeTree: NODE_TREE |sql| sql.0.as_bytes(),
    Bytes: BYTEA |bytes| &bytes.0,
    IpAddr: INET |address| Inet::from(*address).to_datum().bytes().unwrap_or_default(),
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

impl<F: Field> Field for List<F> {
    const TYPE: Type = if matches!(F::TYPE.kind, Kind::Oid) { Type::OID_VECTOR } else { Type::INT2_VECTOR };

    fn push_to(&self, lists: &mut Vector) -> Result<()> {
        let (numbers, dimension) = (column(&self.0)?, Dimension { len: self.0.len() as i32, lower: 0 });
        lists.strings_mut().push_with(|out| Array::write(F::TYPE, Some(&[dimension]), numbers.iter(), out))
    }
}
