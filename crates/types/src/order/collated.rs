//! The order of text, and of arrays of text, under a language's rules.
//!
//! A value's key is a prefix that orders it, and then its usual key, which alone is decoded.

use std::cmp::Ordering;

use super::Form;
use super::key_value::{END, MEMBER, NULL_MEMBER, take_string};
use crate::reader::Reader;
use crate::scalar::trim_blanks;
use crate::{Array, Collation, Locale, Type, compare};

pub fn compare_under(ty: Type, collation: Collation, left: &[u8], right: &[u8]) -> Ordering {
    let Some(locale) = locale_for(ty, collation) else { return compare(ty, left, right) };
    match Form::of(ty) {
        Form::Array => {
            let keys = [left, right].map(|value| {
                let mut key = Vec::new();
                write_prefix(Form::Array, locale, value, &mut key);
                key
            });
            keys[0].cmp(&keys[1]).then_with(|| compare(ty, left, right))
        }
        form => locale.compare(significant(form, left), significant(form, right)),
    }
}

pub(super) fn locale_for(ty: Type, collation: Collation) -> Option<Locale> {
    collation.linguistic().filter(|_| ty.is_collatable())
}

#[inline]
pub(super) fn write_prefix(form: Form, locale: Locale, value: &[u8], out: &mut Vec<u8>) {
    if form == Form::Array {
        write_elements(locale, &Array::read(value), out);
    } else {
        locale.write_sort_key(significant(form, value), out);
    }
    out.push(END);
}

fn write_elements(locale: Locale, array: &Array, out: &mut Vec<u8>) {
    let form = Form::of(array.element_type());
    for element in array.iter() {
        out.push(if element.is_some() { MEMBER } else { NULL_MEMBER });
        if let Some(text) = element {
            // An array within an array is ordered by its bytes alone.
            if form == Form::Array {
                out.extend([END; 2]);
                continue;
            }
            locale.write_sort_key(significant(form, text), out);
            out.push(END);
            out.extend_from_slice(significant(form, text));
            out.push(END);
        }
    }
}

pub(super) fn skip_prefix(form: Form, key: &mut Reader, invert: u8) -> Option<()> {
    if form != Form::Array {
        return take_string(key, invert).map(drop);
    }
    loop {
        match key.byte()? ^ invert {
            END => return Some(()),
            MEMBER => take_string(key, invert).and_then(|_| take_string(key, invert)).map(drop)?,
            _ => {}
        }
    }
}

fn significant(form: Form, text: &[u8]) -> &[u8] {
    if form == Form::Padded { trim_blanks(text) } else { text }
}
