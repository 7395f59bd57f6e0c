//! The messages that a client sends once it is authenticated. They borrow from the reader's buffer.
//!
//! A message is checked whole when it is parsed, so walking its lists afterwards cannot fail.

use std::slice;

use stampede_base::sqlstate::INVALID_PARAMETER_VALUE;
use stampede_base::{Error, Oid, Result, utf8};

use crate::body::Body;
use crate::{fatal, violation};

/// A message whose body has not been looked at. An error in the body leaves the connection usable.
#[derive(Clone, Copy, Debug)]
pub struct Frame<'a> {
    pub tag: u8,
    pub body: &'a [u8],
}

#[derive(Clone, Debug)]
pub enum Message<'a> {
    Query(&'a str),
    Parse { name: &'a str, sql: &'a str, parameter_types: Oids<'a> },
    Bind(Bind<'a>),
    Describe(Target<'a>),
    Close(Target<'a>),
    Execute { portal: &'a str, max_rows: Option<u32> },
    Sync,
    Flush,
    Terminate,
    FunctionCall,
    CopyData(&'a [u8]),
    CopyDone,
    CopyFail(&'a str),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Target<'a> {
    Statement(&'a str),
    Portal(&'a str),
}

#[derive(Clone, Debug)]
pub struct Bind<'a> {
    pub portal: &'a str,
    pub statement: &'a str,
    pub parameters: Parameters<'a>,
    pub result_formats: Formats<'a>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Parameter<'a> {
    Null,
    Text(&'a str),
    Binary(&'a [u8]),
}

/// How a value is written. The discriminant is the protocol's code.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Format {
    #[default]
    Text = 0,
    Binary = 1,
}

impl<'a> Frame<'a> {
    pub fn parse(self) -> Result<Message<'a>> {
        let mut body = Body(self.body);
        let message = match self.tag {
            b'Q' => Message::Query(body.string()?),
            b'P' => Message::Parse {
                name: body.name()?,
                sql: body.string()?,
                parameter_types: Oids(body.list()?.iter()),
            },
            b'B' => Message::Bind(Bind {
                portal: body.name()?,
                statement: body.name()?,
                parameters: Parameters::parse(&mut body)?,
                result_formats: Formats::parse(&mut body)?,
            }),
            b'D' => Message::Describe(Target::parse(&mut body, "DESCRIBE")?),
            b'C' => Message::Close(Target::parse(&mut body, "CLOSE")?),
            b'E' => Message::Execute {
                portal: body.name()?,
                max_rows: u32::try_from(body.i32()?).ok().filter(|&rows| rows > 0),
            },
            b'S' => Message::Sync,
            b'H' => Message::Flush,
            b'X' => Message::Terminate,
            b'F' => return Ok(Message::FunctionCall),
            b'd' => Message::CopyData(body.rest()),
            b'c' => Message::CopyDone,
            b'f' => Message::CopyFail(body.string()?),
            tag => return Err(Self::invalid_type(tag)),
        };
        body.finish()?;
        Ok(message)
    }

    /// After an error in such a message, the server skips everything up to the next Sync.
    pub fn is_extended(self) -> bool {
        matches!(self.tag, b'P' | b'B' | b'D' | b'C' | b'E' | b'H')
    }

    /// Sync does, and so does Terminate.
    pub fn ends_skipping(self) -> bool {
        matches!(self.tag, b'S' | b'X')
    }

    pub(crate) fn invalid_type(tag: u8) -> Error {
        fatal(violation(format!("invalid frontend message type {tag}")))
    }
}

impl<'a> Target<'a> {
    fn parse(body: &mut Body<'a>, message_name: &str) -> Result<Self> {
        match (body.u8()?, body.name()?) {
            (b'S', name) => Ok(Self::Statement(name)),
            (b'P', name) => Ok(Self::Portal(name)),
            (kind, _) => Err(violation(format!("invalid {message_name} message subtype {kind}"))),
        }
    }
}

/// The declared types of a statement's parameters. `Oid(0)` leaves one to be inferred.
#[derive(Clone, Debug)]
pub struct Oids<'a>(slice::Iter<'a, [u8; 4]>);

impl Iterator for Oids<'_> {
    type Item = Oid;

    fn next(&mut self) -> Option<Oid> {
        self.0.next().map(|&bytes| Oid(u32::from_be_bytes(bytes)))
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        self.0.size_hint()
    }
}

impl ExactSizeIterator for Oids<'_> {}

/// No code (all text), one code for all values, or one for each.
#[derive(Clone, Copy, Debug)]
pub struct Formats<'a>(&'a [[u8; 2]]);

impl<'a> Formats<'a> {
    /// The format of each column of a result.
    pub fn for_columns(self, columns: usize) -> Result<impl ExactSizeIterator<Item = Format>> {
        if !self.fit(columns) {
            let count = self.0.len();
            return Err(violation(format!(
                "bind message has {count} result formats but query has {columns} columns"
            )));
        }
        Ok((0..columns).map(move |column| self.get(column)))
    }

    fn parse(body: &mut Body<'a>) -> Result<Self> {
        let codes = body.list()?;
        match codes.iter().map(|&code| i16::from_be_bytes(code)).find(|code| !matches!(code, 0 | 1)) {
            Some(code) => {
                Err(Error::new(INVALID_PARAMETER_VALUE, format!("unsupported format code: {code}")))
            }
            None => Ok(Self(codes)),
        }
    }

    fn fit(self, values: usize) -> bool {
        self.0.len() <= 1 || self.0.len() == values
    }

    #[inline]
    fn get(self, position: usize) -> Format {
        match self.0.get(position).or(self.0.first()) {
            Some([0, 1]) => Format::Binary,
            _ => Format::Text,
        }
    }
}

#[derive(Clone, Debug)]
pub struct Parameters<'a> {
    formats: Formats<'a>,
    values: Body<'a>,
    position: usize,
    count: usize,
}

impl<'a> Parameters<'a> {
    fn parse(body: &mut Body<'a>) -> Result<Self> {
        let formats = Formats::parse(body)?;
        let count = usize::from(body.u16()?);
        if !formats.fit(count) {
            let codes = formats.0.len();
            return Err(violation(format!(
                "bind message has {codes} parameter formats but {count} parameters"
            )));
        }
        let parameters = Self { formats, values: *body, position: 0, count };
        let mut checked = parameters.clone();
        (0..count).try_for_each(|_| checked.parse_next().map(drop))?;
        *body = checked.values;
        Ok(parameters)
    }

    fn parse_next(&mut self) -> Result<Parameter<'a>> {
        let format = self.formats.get(self.position);
        self.position += 1;
        Ok(match (self.values.nullable_bytes()?, format) {
            (None, _) => Parameter::Null,
            (Some(bytes), Format::Text) => Parameter::Text(utf8::check(bytes)?),
            (Some(bytes), Format::Binary) => Parameter::Binary(bytes),
        })
    }
}

impl<'a> Iterator for Parameters<'a> {
    type Item = Parameter<'a>;

    fn next(&mut self) -> Option<Parameter<'a>> {
        if self.position < self.count { self.parse_next().ok() } else { None }
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        (self.count - self.position, Some(self.count - self.position))
    }
}

impl ExactSizeIterator for Parameters<'_> {}
