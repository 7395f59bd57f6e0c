//! Brings stored rows up to date once their type has gained or lost a field.

use std::sync::LazyLock;

use stampede_base::{Oid, Result, stack};
use stampede_types::{Array, Record, Type};

use crate::declare::{ANY, IMMUTABLE, INT4, OID};
use crate::kernel::writes;
use crate::{Body, Call, Function};

static RESHAPE: LazyLock<Function> = LazyLock::new(|| {
    let kernel = |call: &Call| {
        writes(call, |value: &[u8], changed: u32, position: i32, added: u32, out: &mut Vec<u8>| {
            let change = Change {
                changed: Oid(changed),
                position: position as usize,
                added: Type::from_oid(Oid(added)),
            };
            change.write(call.result, value, out)
        })
    };
    IMMUTABLE.function("reshape", vec![ANY, OID, INT4, OID], ANY, Body::Scalar(kernel))
});

/// Takes a value, the id of the type that changed, a field's position, and the id of that field's type if it is
/// new, or 0 if it has gone.
pub fn reshaping() -> &'static Function {
    &RESHAPE
}

struct Change {
    changed: Oid,
    position: usize,
    added: Option<Type>,
}

impl Change {
    fn write(&self, ty: Type, value: &[u8], out: &mut Vec<u8>) -> Result<()> {
        stack::check_depth()?;
        let member = |ty: Type, value: Option<&[u8]>| {
            let mut bytes = Vec::new();
            value.map(|value| self.write(ty, value, &mut bytes).map(|()| bytes)).transpose()
        };
        if ty.is_array {
            let array = Array::read(value);
            let elements =
                array.iter().map(|it| member(array.element_type(), it)).collect::<Result<Vec<_>>>()?;
            Array::write(
                array.element_type(),
                Some(array.dimensions()),
                elements.iter().map(Option::as_deref),
                out,
            )
        } else if ty.is_record() {
            let fields = Record::read(value).fields().map(|(ty, value)| Ok((ty, member(ty, value)?)));
            let mut fields = fields.collect::<Result<Vec<_>>>()?;
            match self.added {
                _ if ty.base().defined_by() != Some(self.changed) => {}
                Some(added) => fields.push((added, None)),
                None if self.position < fields.len() => drop(fields.remove(self.position)),
                None => {}
            }
            Record::write(fields.iter().map(|(ty, value)| (*ty, value.as_deref())), out)
        } else {
            out.extend_from_slice(value);
            Ok(())
        }
    }
}
