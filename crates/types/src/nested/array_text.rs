//! Arrays as text: `[0:1]={a,"b c"}`.

use stampede_base::sqlstate::{ARRAY_SUBSCRIPT_ERROR, INVALID_TEXT_REPRESENTATION, PROGRAM_LIMIT_EXCEEDED};
use stampede_base::{Error, Result};
use stampede_vector::Vector;

use super::array::{Dimensions, too_many_elements};
use super::{Array, Dimension, quote_from};
use crate::scalar::{is_space, print_int, split_sign};
use crate::{Codec, Formats, Type};

pub(crate) fn print_array(array: &Array, formats: &Formats, out: &mut Vec<u8>) -> Result<()> {
    if array.is_empty() {
        out.extend_from_slice(b"{}");
    } else if array.dimensions().iter().any(|dimension| dimension.lower != 1) {
        for &Dimension { len, lower } in array.dimensions() {
            out.push(b'[');
            print_int(lower, out);
            out.push(b':');
            print_int(lower + (len - 1), out);
            out.push(b']');
        }
        out.push(b'=');
    }
    // How many sub-arrays start at a position, which is how many end just before it.
    let boundaries = |position: usize| {
        let strides = array.dimensions().iter().rev().scan(1, |stride, dimension| {
            *stride *= dimension.len as usize;
            Some(*stride)
        });
        strides.take_while(|&stride| position.is_multiple_of(stride)).count()
    };
    let codec = Codec::new(array.element_type());
    for (position, element) in array.iter().enumerate() {
        if position > 0 {
            out.push(b',');
        }
        out.resize(out.len() + boundaries(position), b'{');
        let start = out.len();
        match element {
            Some(value) => codec.print(value, formats, out)?,
            None => out.extend_from_slice(b"NULL"),
        }
        if element.is_some() && needs_quotes(&out[start..]) {
            quote_from(start, |_| b'\\', out)?;
        }
        out.resize(out.len() + boundaries(position + 1), b'}');
    }
    Ok(())
}

fn needs_quotes(text: &[u8]) -> bool {
    let is_special = |&byte: &u8| matches!(byte, b'"' | b'\\' | b'{' | b'}' | b',') || is_space(byte);
    text.is_empty() || text.eq_ignore_ascii_case(b"null") || text.iter().any(is_special)
}

pub(crate) fn parse_array(element: Type, text: &[u8], formats: &Formats, out: &mut Vec<u8>) -> Result<()> {
    let mut parser = Parser {
        text,
        rest: text,
        codec: Codec::new(element),
        formats,
        elements: Vector::new(element.layout()),
        lens: [None; Array::MAX_DIMENSIONS],
        element_depth: None,
        has_bounds: false,
        scratch: Vec::new(),
    };
    let dimensions = parser.array()?;
    Array::write(element, Some(&dimensions), parser.elements.iter(), out)
}

struct Parser<'a> {
    text: &'a [u8],
    rest: &'a [u8],
    codec: Codec,
    formats: &'a Formats,
    elements: Vector,
    /// The length at each depth, once it is declared or a first sub-array has shown it.
    lens: [Option<usize>; Array::MAX_DIMENSIONS],
    element_depth: Option<usize>,
    has_bounds: bool,
    scratch: Vec<u8>,
}

impl Parser<'_> {
    fn array(&mut self) -> Result<Dimensions> {
        let mut dimensions = self.bounds()?;
        self.has_bounds = !dimensions.is_empty();
        if self.has_bounds {
            self.element_depth = Some(dimensions.len() - 1);
            self.lens
                .iter_mut()
                .zip(&dimensions)
                .for_each(|(len, declared)| *len = Some(declared.len as usize));
            self.expect(b'=', "Missing \"=\" after array dimensions.")?;
            self.expect(b'{', "Array contents must start with \"{\".")?;
        } else {
            self.expect(b'{', "Array value must start with \"{\" or dimension information.")?;
        }
        self.level(0)?;
        if self.peek().is_some() {
            return Err(self.malformed("Junk after closing right brace."));
        }
        if !self.has_bounds {
            dimensions.extend(self.lens.iter().flatten().map(|&len| Dimension { len: len as i32, lower: 1 }));
        }
        Ok(dimensions)
    }

    fn bounds(&mut self) -> Result<Dimensions> {
        let mut dimensions = Dimensions::new();
        while self.eat(b'[') {
            check_depth(dimensions.len())?;
            let first = self.bound("\"[\" must introduce explicitly-specified array dimensions.")?;
            let (lower, upper) = match self.rest.strip_prefix(b":") {
                Some(rest) => {
                    self.rest = rest;
                    (first, self.bound("Missing array dimension value.")?)
                }
                None => (1, first),
            };
            let rest = self.rest.strip_prefix(b"]");
            self.rest = rest.ok_or_else(|| self.malformed("Missing \"]\" after array dimensions."))?;
            if upper < lower {
                return Err(Error::new(ARRAY_SUBSCRIPT_ERROR, "upper bound cannot be less than lower bound"));
            }
            let too_large =
                || Error::new(PROGRAM_LIMIT_EXCEEDED, format!("array upper bound is too large: {upper}"));
            let len = upper.checked_add(1).ok_or_else(too_large)?.checked_sub(lower);
            dimensions.push(Dimension { len: len.ok_or_else(too_many_elements)?, lower });
        }
        Ok(dimensions)
    }

    fn bound(&mut self, if_missing: &str) -> Result<i32> {
        let unsigned = split_sign(self.rest).1;
        let digits = unsigned.iter().take_while(|byte| byte.is_ascii_digit()).count();
        if digits == 0 {
            return Err(self.malformed(if_missing));
        }
        let number;
        (number, self.rest) = self.rest.split_at(self.rest.len() - unsigned.len() + digits);
        let bound = String::from_utf8_lossy(number).parse();
        bound.map_err(|_| Error::new(PROGRAM_LIMIT_EXCEEDED, "array bound is out of integer range"))
    }

    /// Reads from after an opening brace to after its closing one.
    fn level(&mut self, depth: usize) -> Result<()> {
        check_depth(depth)?;
        if self.element_depth.is_some_and(|deepest| depth > deepest) {
            return Err(self.ragged());
        }
        let mut len = 0;
        while !self.eat(b'}') {
            if len > 0 && !self.eat(b',') {
                return Err(self.unexpected());
            }
            if self.eat(b'{') {
                self.level(depth + 1)?;
            } else {
                self.element()?;
                if *self.element_depth.get_or_insert(depth) != depth
                    || self.lens[depth + 1..].iter().any(Option::is_some)
                {
                    return Err(self.ragged());
                }
            }
            len += 1;
        }
        if *self.lens[depth].get_or_insert(len) == len { Ok(()) } else { Err(self.ragged()) }
    }

    fn element(&mut self) -> Result<()> {
        if matches!(self.peek(), None | Some(b',' | b'}')) {
            return Err(self.unexpected());
        }
        let is_quoted = self.eat(b'"');
        let (mut is_literal, mut kept) = (is_quoted, 0);
        self.scratch.clear();
        loop {
            let (byte, is_escaped) = match *self.rest {
                [] | [b'\\'] => return Err(self.malformed("Unexpected end of input.")),
                [b'\\', byte, ..] => (byte, true),
                [b'"', ..] if is_quoted => break,
                [b'"', ..] => return Err(self.malformed("Incorrectly quoted array element.")),
                [b'{', ..] if !is_quoted => return Err(self.unexpected()),
                [b',' | b'}', ..] if !is_quoted => break,
                [byte, ..] => (byte, false),
            };
            self.rest = &self.rest[1 + usize::from(is_escaped)..];
            self.scratch.push(byte);
            is_literal |= is_escaped;
            if is_quoted || is_escaped || !is_space(byte) {
                kept = self.scratch.len();
            }
        }
        if self.eat(b'"') && !matches!(self.peek(), None | Some(b',' | b'}' | b'{')) {
            return Err(self.malformed("Incorrectly quoted array element."));
        }
        let text = &self.scratch[..kept];
        if !is_literal && text.eq_ignore_ascii_case(b"null") {
            self.elements.push_null();
            return Ok(());
        }
        self.codec.parse(text, self.formats, &mut self.elements)
    }

    /// The next byte after any white space.
    fn peek(&mut self) -> Option<u8> {
        self.rest = &self.rest[self.rest.iter().take_while(|&&byte| is_space(byte)).count()..];
        self.rest.first().copied()
    }

    fn eat(&mut self, byte: u8) -> bool {
        self.peek() == Some(byte) && self.rest.split_off_first().is_some()
    }

    fn expect(&mut self, byte: u8, if_missing: &str) -> Result<()> {
        if self.eat(byte) { Ok(()) } else { Err(self.malformed(if_missing)) }
    }

    fn unexpected(&self) -> Error {
        match self.rest.first() {
            None => self.malformed("Unexpected end of input."),
            Some(&byte @ (b'{' | b'}' | b',')) => {
                self.malformed(&format!("Unexpected \"{}\" character.", char::from(byte)))
            }
            Some(_) => self.malformed("Unexpected array element."),
        }
    }

    fn ragged(&self) -> Error {
        self.malformed(if self.has_bounds {
            "Specified array dimensions do not match array contents."
        } else {
            "Multidimensional arrays must have sub-arrays with matching dimensions."
        })
    }

    fn malformed(&self, detail: &str) -> Error {
        let message = format!("malformed array literal: \"{}\"", String::from_utf8_lossy(self.text));
        Error::new(INVALID_TEXT_REPRESENTATION, message).detail(detail)
    }
}

fn check_depth(depth: usize) -> Result<()> {
    if depth >= Array::MAX_DIMENSIONS {
        let message =
            format!("number of array dimensions exceeds the maximum allowed ({})", Array::MAX_DIMENSIONS);
        return Err(Error::new(PROGRAM_LIMIT_EXCEEDED, message));
    }
    Ok(())
}
