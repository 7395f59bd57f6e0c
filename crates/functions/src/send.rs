//! The functions that give a value's binary form, such as `float8send`.

use stampede_base::Result;
use stampede_types::Codec;

use crate::declare::*;
use crate::kernel::{Value, writes};
use crate::{Body, Parameter};

#[rustfmt::skip]
const SENDERS: [(&str, Parameter); 18] = [
    ("boolsend", BOOL), ("int2send", INT2), ("int4send", INT4), ("int8send", INT8), ("float4send", FLOAT4),
    ("float8send", FLOAT8), ("numeric_send", NUMERIC), ("textsend", TEXT), ("byteasend", BYTEA), ("oidsend", OID),
    ("uuid_send", UUID), ("date_send", DATE), ("time_send", TIME), ("timetz_send", TIMETZ),
    ("timestamp_send", TIMESTAMP), ("timestamptz_send", TIMESTAMPTZ), ("interval_send", INTERVAL), ("jsonb_send", JSONB),
];

pub(crate) fn declare(registry: &mut Registry) {
    for (name, parameter) in SENDERS {
        registry.add(&[name], &[parameter], BYTEA, IMMUTABLE, Body::Scalar(|call| writes(call, send)));
    }
}

fn send(value: Value, out: &mut Vec<u8>) -> Result<()> {
    value.bytes.map_or(Ok(()), |bytes| Codec::new(value.ty).send(bytes, out))
}
