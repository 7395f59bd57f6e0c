//! Changes a `jsonb` at the end of a path. Only the containers on the path are rebuilt.

use std::borrow::Cow;

use smallvec::SmallVec;
use stampede_base::sqlstate::{INVALID_TEXT_REPRESENTATION, NULL_VALUE_NOT_ALLOWED, PROGRAM_LIMIT_EXCEEDED};
use stampede_base::{Error, Result, stack};
use stampede_types::json::{ArrayWriter, Document, Jsonb, ObjectWriter, Shape};
use stampede_types::{Array, Kind};

use super::change::check_flat;
use super::{as_position, invalid};
use crate::declare::*;
use crate::kernel::Rest;

/// Bounds the nulls that one subscript can ask for.
const MAX_ELEMENTS: i64 = 33_554_431;

pub(super) fn declare(registry: &mut Registry) {
    scalars! { registry, IMMUTABLE;
        "#-" (JSONB, TEXT_ARRAY) -> JSONB =
            writes(|value, path, out: &mut Vec<u8>| edit(value, path, Action::Delete, Jsonb::NULL, out));
        "jsonb_set" (JSONB, TEXT_ARRAY, JSONB) -> JSONB = writes(set);
        "jsonb_set" (JSONB, TEXT_ARRAY, JSONB, BOOL) -> JSONB = writes(set);
        "jsonb_insert" (JSONB, TEXT_ARRAY, JSONB) -> JSONB = writes(insert);
        "jsonb_insert" (JSONB, TEXT_ARRAY, JSONB, BOOL) -> JSONB = writes(insert);
    }
    scalars! { registry, IMMUTABLE.called_on_null();
        "jsonb_set_lax" (JSONB, TEXT_ARRAY, JSONB) -> JSONB = rows_with_nulls(set_lax);
        "jsonb_set_lax" (JSONB, TEXT_ARRAY, JSONB, BOOL) -> JSONB = rows_with_nulls(set_lax);
        "jsonb_set_lax" (JSONB, TEXT_ARRAY, JSONB, BOOL, TEXT) -> JSONB = rows_with_nulls(set_lax);
    }
    // What `SET document[a][b] = value` calls, with the subscripts last.
    scalars! { registry, IMMUTABLE.called_on_null().variadic();
        "jsonb_subscript_assign" (JSONB, JSONB, ANY) -> JSONB = writes_with_nulls(assign);
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Action {
    Delete,
    Replace,
    ReplaceOrAdd,
    InsertBefore,
    InsertAfter,
    /// Also makes the containers that are missing, and pads arrays with nulls.
    Assign,
}

fn set(value: Jsonb, path: Array, new: Jsonb, may_add: Option<bool>, out: &mut Vec<u8>) -> Result<()> {
    edit(value, path, if may_add == Some(false) { Action::Replace } else { Action::ReplaceOrAdd }, new, out)
}

fn insert(value: Jsonb, path: Array, new: Jsonb, is_after: Option<bool>, out: &mut Vec<u8>) -> Result<()> {
    edit(
        value,
        path,
        if is_after == Some(true) { Action::InsertAfter } else { Action::InsertBefore },
        new,
        out,
    )
}

fn set_lax(mut row: Rest) -> Result<Option<Vec<u8>>> {
    let (count, mut out) = (row.call.args.len(), Vec::new());
    let (Some(value), Some(path), new) = (row.read(), row.read(), row.read()) else { return Ok(None) };
    let Some(may_add) = row.read::<Option<bool>>().or((count < 4).then_some(true)) else { return Ok(None) };
    match (new, row.read::<Option<&str>>().or((count < 5).then_some("use_json_null"))) {
        (Some(_), Some(_)) | (None, Some("use_json_null")) => {
            set(value, path, new.unwrap_or(Jsonb::NULL), Some(may_add), &mut out)?;
        }
        (None, Some("delete_key")) => edit(value, path, Action::Delete, Jsonb::NULL, &mut out)?,
        (None, Some("return_target")) => out.extend_from_slice(value.bytes()),
        (None, Some("raise_exception")) => {
            return Err(Error::new(NULL_VALUE_NOT_ALLOWED, "JSON value must not be null")
                .detail("Exception was raised because null_value_treatment is \"raise_exception\".")
                .hint("To avoid, either change the null_value_treatment argument or ensure that an SQL NULL is not passed."));
        }
        _ => {
            return Err(invalid(
                r#"null_value_treatment must be "delete_key", "return_target", "use_json_null", or "raise_exception""#,
            ));
        }
    }
    Ok(Some(out))
}

fn assign(value: Option<Jsonb>, new: Option<Jsonb>, subscripts: Rest, out: &mut Vec<u8>) -> Result<()> {
    let steps = subscripts.map(|subscript| match subscript.bytes {
        None => Err(Error::new(NULL_VALUE_NOT_ALLOWED, "jsonb subscript in assignment must not be null")),
        Some(bytes) if subscript.ty.kind == Kind::Text => Ok(Cow::Borrowed(bytes)),
        Some(_) => {
            let mut text = Vec::new();
            subscript.print(subscripts.call.formats(), &mut text).map(|()| text.into())
        }
    });
    let steps: SmallVec<[_; 4]> = steps.collect::<Result<_>>()?;
    let path: SmallVec<[_; 4]> = steps.iter().map(|step| Some(&**step)).collect();
    let edit = Edit { path: &path, action: Action::Assign, new: new.unwrap_or(Jsonb::NULL) };
    match value {
        Some(value) => edit.apply(value, 0, out),
        None if subscripts.call.types[2].kind == Kind::Text => edit.in_object(Jsonb::NULL, 0, out),
        None => edit.in_array(Jsonb::NULL, 0, out),
    }
}

fn edit(value: Jsonb, path: Array, action: Action, new: Jsonb, out: &mut Vec<u8>) -> Result<()> {
    check_flat(&path)?;
    if value.shape().is_scalar() {
        return Err(invalid(format!(
            "cannot {} path in scalar",
            if action == Action::Delete { "delete" } else { "set" }
        )));
    } else if path.is_empty()
        || value.member_count() == 0 && matches!(action, Action::Delete | Action::Replace)
    {
        out.extend_from_slice(value.bytes());
        return Ok(());
    }
    Edit { path: &path.iter().collect::<SmallVec<[_; 8]>>(), action, new }.apply(value, 0, out)
}

struct Edit<'a> {
    path: &'a [Option<&'a [u8]>],
    action: Action,
    new: Jsonb<'a>,
}

impl Edit<'_> {
    fn step(&self, level: usize) -> Result<&[u8]> {
        let null =
            || Error::new(NULL_VALUE_NOT_ALLOWED, format!("path element at position {} is null", level + 1));
        self.path[level].ok_or_else(null)
    }

    /// Writes what becomes of `value`, which is `level` steps down the path.
    fn apply(&self, value: Jsonb, level: usize, out: &mut Vec<u8>) -> Result<()> {
        stack::check_depth()?;
        match value.shape() {
            _ if level == self.path.len() => out.extend_from_slice(self.new.bytes()),
            Shape::Object => self.in_object(value, level, out)?,
            Shape::Array => self.in_array(value, level, out)?,
            _ if self.action == Action::Assign => {
                return Err(invalid("cannot replace existing key")
                    .detail("The path assumes key is a composite object, but it is a scalar value."));
            }
            _ => self.step(level).map(|_| out.extend_from_slice(value.bytes()))?,
        }
        Ok(())
    }

    fn adds_missing(&self, level: usize) -> bool {
        self.action == Action::Assign
            || level + 1 == self.path.len() && !matches!(self.action, Action::Delete | Action::Replace)
    }

    /// Writes the new value, inside a container for each step from `level` on.
    fn create(&self, level: usize, out: &mut Vec<u8>) -> Result<()> {
        stack::check_depth()?;
        match self.path.get(level).map(|step| step.and_then(as_position)) {
            None => self.apply(self.new, level, out),
            Some(None) => self.in_object(Jsonb::NULL, level, out),
            Some(Some(position)) => self.at_position(Jsonb::NULL, position.max(0).into(), level, out),
        }
    }

    fn in_object(&self, value: Jsonb, level: usize, out: &mut Vec<u8>) -> Result<()> {
        let (step, is_last) = (self.step(level)?, level + 1 == self.path.len());
        let mut object = ObjectWriter::new(out);
        for (key, member) in value.pairs() {
            match self.action {
                _ if key != step => object.push(key, member.bytes(), out)?,
                Action::Delete if is_last => {}
                Action::InsertBefore | Action::InsertAfter if is_last => {
                    return Err(invalid("cannot replace existing key")
                        .hint("Try using the function jsonb_set to replace key value."));
                }
                _ => {
                    object.push_key(key, out);
                    self.apply(member, level + 1, out)?;
                    object.end_value(out)?;
                }
            }
        }
        if self.adds_missing(level) && value.get(step).is_none() {
            object.push_key(step, out);
            self.create(level + 1, out)?;
            object.end_value(out)?;
        }
        object.finish(out);
        Ok(())
    }

    fn in_array(&self, value: Jsonb, level: usize, out: &mut Vec<u8>) -> Result<()> {
        let step = self.step(level)?;
        let problem = |what: String| format!("path element at position {} is {what}", level + 1);
        let written = as_position(step).ok_or_else(|| {
            let message = problem(format!("not an integer: \"{}\"", String::from_utf8_lossy(step)));
            Error::new(INVALID_TEXT_REPRESENTATION, message)
        })?;
        let position = i64::from(written) + if written < 0 { value.member_count() as i64 } else { 0 };
        if position < 0 && self.action == Action::Assign {
            return Err(invalid(problem(format!("out of range: {written}"))));
        }
        self.at_position(value, position, level, out)
    }

    /// `position` may lie before or after all the elements.
    fn at_position(&self, value: Jsonb, position: i64, level: usize, out: &mut Vec<u8>) -> Result<()> {
        let (len, is_last) = (value.member_count() as i64, level + 1 == self.path.len());
        if self.action == Action::Assign && position >= MAX_ELEMENTS {
            let message =
                format!("number of jsonb array elements exceeds the maximum allowed ({MAX_ELEMENTS})");
            return Err(Error::new(PROGRAM_LIMIT_EXCEEDED, message));
        }
        let mut array = ArrayWriter::new(out);
        if position < 0 && self.adds_missing(level) {
            array.push(self.new.bytes(), out)?;
        }
        for (at, member) in (0..).zip(value.elements()) {
            let mut push = |values: &[Jsonb]| values.iter().try_for_each(|it| array.push(it.bytes(), out));
            match self.action {
                _ if at != position => push(&[member])?,
                Action::Delete if is_last => {}
                Action::InsertBefore if is_last => push(&[self.new, member])?,
                Action::InsertAfter if is_last => push(&[member, self.new])?,
                _ => self.apply(member, level + 1, out).and_then(|()| array.end_element(out))?,
            }
        }
        if position >= len && self.adds_missing(level) {
            if self.action == Action::Assign {
                (len..position).try_for_each(|_| array.push(Jsonb::NULL.bytes(), out))?;
            }
            self.create(level + 1, out)?;
            array.end_element(out)?;
        }
        array.finish(out);
        Ok(())
    }
}
