//! The order of `jsonb`, and its keys. Both visit a value's nodes, parents first, and look at each alone.

use std::cmp::Ordering;

use smallvec::SmallVec;
use stampede_base::stack;

use super::stored::Directory;
use super::{ArrayWriter, Document, Jsonb, ObjectWriter, Shape};
use super::{write_bool, write_null, write_number, write_string};
use crate::numeric::{self, Decimal, Numeric};
use crate::reader::Reader;

/// An empty array at the top sorts below everything. Any other node has its shape plus one.
const EMPTY_TOP_ARRAY: u8 = 0;

fn is_empty_array(value: Jsonb) -> bool {
    value.shape() == Shape::Array && value.member_count() == 0
}

/// Each value inside `top`, and `top` first, with its key if it has one. Takes no stack, so it cannot fail.
fn nodes(top: Jsonb<'_>) -> impl Iterator<Item = (Option<&[u8]>, Jsonb<'_>)> {
    let (mut first, mut open) = (Some((None, top)), SmallVec::<[(Shape, Directory, usize); 8]>::new());
    std::iter::from_fn(move || {
        let node = first.take().or_else(|| {
            while open.last().is_some_and(|(_, members, next)| *next == members.len) {
                open.pop();
            }
            let (shape, members, next) = open.last_mut()?;
            let position = std::mem::replace(next, *next + 1);
            Some(match shape {
                Shape::Object => (Some(members.key(position)), members.value(position)),
                _ => (None, members.element(position)),
            })
        })?;
        if !node.1.shape().is_scalar() {
            open.push((node.1.shape(), node.1.directory(node.1.shape()), 0));
        }
        Some(node)
    })
}

impl Jsonb<'_> {
    /// Orders scalars fully, and containers by their shapes and sizes.
    #[inline]
    pub fn compare_shallow(self, other: Jsonb) -> Ordering {
        self.shape().cmp(&other.shape()).then_with(|| match self.shape() {
            Shape::Array | Shape::Object => self.member_count().cmp(&other.member_count()),
            Shape::Number if self.bytes() != other.bytes() => {
                match Decimal::parse(self.scalar_text()).zip(Decimal::parse(other.scalar_text())) {
                    Some((left, right)) => left.compare(right),
                    None => self.as_number().cmp(&other.as_number()),
                }
            }
            _ => self.scalar_text().cmp(other.scalar_text()),
        })
    }
}

pub(crate) fn compare(left: &[u8], right: &[u8]) -> Ordering {
    let (left, right) = (Jsonb::read(left), Jsonb::read(right));
    is_empty_array(right).cmp(&is_empty_array(left)).then_with(|| {
        let mut orders = nodes(left).zip(nodes(right)).map(|((left_key, left), (right_key, right))| {
            left_key.cmp(&right_key).then_with(|| left.compare_shallow(right))
        });
        orders.find(|order| order.is_ne()).unwrap_or(Ordering::Equal)
    })
}

pub(crate) fn encode(value: &[u8], out: &mut Vec<u8>) {
    if is_empty_array(Jsonb::read(value)) {
        return out.push(EMPTY_TOP_ARRAY);
    }
    let push_string = |text: &[u8], out: &mut Vec<u8>| {
        out.extend_from_slice(text);
        out.push(0);
    };
    for (key, node) in nodes(Jsonb::read(value)) {
        key.into_iter().for_each(|key| push_string(key, out));
        out.push(node.shape() as u8 + 1);
        match node.shape() {
            Shape::Null => {}
            Shape::String => push_string(node.scalar_text(), out),
            Shape::Number => {
                let number = node.as_number().unwrap_or(Numeric::ZERO).to_datum();
                numeric::key::encode(number.bytes().unwrap_or_default(), out);
            }
            Shape::Boolean => out.push(u8::from(node.as_bool() == Some(true))),
            Shape::Array | Shape::Object => out.extend((node.member_count() as u32).to_be_bytes()),
        }
    }
}

/// Appends the value whose key, XORed with `invert`, comes next.
pub(crate) fn decode(key: &mut Reader, invert: u8, out: &mut Vec<u8>) -> Option<()> {
    use Shape::*;
    stack::check_depth().ok()?;
    let copy_string = |key: &mut Reader, out: &mut Vec<u8>| {
        let text = key.take(memchr::memchr(invert, key.0)?)?;
        out.extend(text.iter().map(|byte| byte ^ invert));
        key.byte().map(drop)
    };
    let count = |key: &mut Reader| Some(u32::from_be_bytes(key.chunk()?.map(|byte| byte ^ invert)));
    let Some(shape) = usize::from(key.byte()? ^ invert).checked_sub(1) else {
        ArrayWriter::new(out).finish(out);
        return Some(());
    };
    match [Null, String, Number, Boolean, Array, Object].get(shape)? {
        Null => write_null(out),
        String => copy_string(key, out).map(|()| write_string(&[], out))?,
        Number => {
            numeric::key::decode(key, invert)?.print(out);
            write_number(&[], out);
        }
        Boolean => write_bool(key.byte()? != invert, out),
        Array => {
            let mut array = ArrayWriter::new(out);
            for _ in 0..count(key)? {
                decode(key, invert, out)?;
                array.end_element(out).ok()?;
            }
            array.finish(out);
        }
        Object => {
            let mut object = ObjectWriter::new(out);
            for _ in 0..count(key)? {
                copy_string(key, out)?;
                object.end_key(out);
                decode(key, invert, out)?;
                object.end_value(out).ok()?;
            }
            object.finish(out);
        }
    }
    Some(())
}
