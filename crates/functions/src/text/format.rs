//! `format`, and quoting text so that it can stand in a statement.

use std::borrow::Cow;

use stampede_base::sqlstate::{NULL_VALUE_NOT_ALLOWED, NUMERIC_VALUE_OUT_OF_RANGE};
use stampede_base::{Error, Result};
use stampede_syntax::{quote_identifier, quote_literal};
use stampede_types::{Codec, Type};
use stampede_vector::Vector;

use super::invalid;
use crate::declare::*;
use crate::kernel::{Rest, check_size, rows_with_nulls};
use crate::{Call, cast};

const PERCENT_HINT: &str = "For a single \"%\" use \"%%\".";

pub(super) fn declare(registry: &mut Registry) {
    scalars! { registry, IMMUTABLE;
        "quote_ident" (TEXT) -> TEXT = rows(|name: &str| quote_identifier(name).into_owned());
        "quote_literal" (TEXT) -> TEXT = rows(quote_literal);
    }
    scalars! { registry, IMMUTABLE.called_on_null();
        "quote_nullable" (TEXT) -> TEXT = rows_with_nulls(quote_nullable);
    }
    scalars! { registry, STABLE;
        "quote_literal" (ANY_ELEMENT) -> TEXT = batch(|call| Ok(call.strict(quote_any(call)?.values)));
    }
    scalars! { registry, STABLE.called_on_null();
        "quote_nullable" (ANY_ELEMENT) -> TEXT = batch(quote_any);
        "format" (TEXT) -> TEXT = rows(format);
    }
    scalars! { registry, STABLE.called_on_null().variadic();
        "format" (TEXT, ANY) -> TEXT =
            rows_with_nulls(|template: Option<_>, values| Some(format(template?, values)));
    }
}

fn quote_nullable(text: Option<&str>) -> String {
    text.map_or("NULL".into(), quote_literal)
}

fn quote_any(call: &Call) -> Result<Vector> {
    let text = cast::argument(call, 0, Type::TEXT)?;
    rows_with_nulls(&Call { args: &[&text], types: &[Type::TEXT], ..*call }, quote_nullable)
}

fn format(template: &str, values: Rest) -> Result<String> {
    let mut formatter = Formatter { rest: template, values, next_value: 0 };
    let mut out = String::with_capacity(template.len() + 128);
    while let Some((text, rest)) = formatter.rest.split_once('%') {
        out += text;
        formatter.rest = rest;
        if formatter.take('%') {
            out.push('%');
        } else {
            formatter.specifier(&mut out)?;
        }
        check_size(out.len())?;
    }
    Ok(out + formatter.rest)
}

struct Formatter<'a> {
    /// What is left of the template.
    rest: &'a str,
    values: Rest<'a>,
    next_value: usize,
}

impl<'a> Formatter<'a> {
    /// Reads what follows a percent sign, `[position$][-][width]type`, and appends its text.
    fn specifier(&mut self, out: &mut String) -> Result<()> {
        let position = self.position()?;
        let mut is_left_aligned = false;
        while self.take('-') {
            is_left_aligned = true;
        }
        let width = self.width()?;
        let kind = self.kind()?;
        let value = self.value(position)?;
        let text = match (kind, value.as_deref()) {
            ('I', None) => {
                let message = "null values cannot be formatted as an SQL identifier";
                return Err(Error::new(NULL_VALUE_NOT_ALLOWED, message));
            }
            ('I', Some(name)) => quote_identifier(name),
            ('L', text) => quote_nullable(text).into(),
            (_, text) => text.unwrap_or_default().into(),
        };
        let (is_left_aligned, width) = (is_left_aligned || width < 0, width.unsigned_abs() as usize);
        check_size(width)?;
        let padding = " ".repeat(width - text.chars().take(width).count());
        out.extend(if is_left_aligned { [&*text, &padding] } else { [&*padding, &text] });
        Ok(())
    }

    fn position(&mut self) -> Result<Option<usize>> {
        let before = self.rest;
        match self.number()? {
            Some(0) if self.take('$') => {
                Err(invalid("format specifies argument 0, but arguments are numbered from 1"))
            }
            Some(number) if self.take('$') => Ok(Some(number as usize - 1)),
            _ => {
                self.rest = before;
                Ok(None)
            }
        }
    }

    /// A star takes the width from the values.
    fn width(&mut self) -> Result<i32> {
        if !self.take('*') {
            return Ok(self.number()?.unwrap_or(0));
        }
        let position = self.position()?;
        if self.number()?.is_some() {
            return Err(invalid("width argument position must be ended by \"$\""));
        }
        let Some(text) = self.value(position)? else { return Ok(0) };
        Ok(Codec::new(Type::INT4).parse_datum(&text, self.values.call.formats())?.fixed().unwrap_or(0))
    }

    fn kind(&mut self) -> Result<char> {
        let message = match self.rest.chars().next() {
            Some(kind @ ('s' | 'I' | 'L')) if self.take(kind) => return Ok(kind),
            Some(other) => format!("unrecognized format() type specifier \"{other}\""),
            None => "unterminated format() type specifier".into(),
        };
        Err(invalid(message).hint(PERCENT_HINT))
    }

    /// The text of the value at `position`, or else of the one after the last that was used.
    fn value(&mut self, position: Option<usize>) -> Result<Option<Cow<'a, str>>> {
        let position = position.unwrap_or(self.next_value);
        self.next_value = position + 1;
        let value = { self.values }.nth(position).ok_or_else(|| invalid("too few arguments for format()"))?;
        let text_of = |bytes| match value.ty {
            Type::TEXT => Ok(str::from_utf8(bytes).unwrap_or_default().into()),
            ty => Codec::new(ty).to_text(bytes, self.values.call.formats()).map(Cow::Owned),
        };
        value.bytes.map(text_of).transpose()
    }

    fn number(&mut self) -> Result<Option<i32>> {
        let digits;
        (digits, self.rest) = self.rest.split_at(self.rest.bytes().take_while(u8::is_ascii_digit).count());
        let number = (!digits.is_empty()).then(|| digits.parse()).transpose();
        number.map_err(|_| Error::new(NUMERIC_VALUE_OUT_OF_RANGE, "number is out of range"))
    }

    fn take(&mut self, expected: char) -> bool {
        self.rest.strip_prefix(expected).map(|rest| self.rest = rest).is_some()
    }
}
