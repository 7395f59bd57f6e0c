//! The messages that the server sends. Each function appends one whole message to `out`.
//!
//! Counts of columns and parameters fit in 16 bits, and a message in 31: the layers above limit both.

use stampede_base::{Error, Oid, Pid, Severity};

use crate::{CancelKey, Format};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u8)]
pub enum TransactionStatus {
    Idle = b'I',
    InTransaction = b'T',
    Failed = b'E',
}

/// One column of a result.
#[derive(Clone, Copy, Debug)]
pub struct Field<'a> {
    pub name: &'a str,
    /// Zero, as is `column_number`, unless the field is a table's column.
    pub table: Oid,
    pub column_number: i16,
    pub type_oid: Oid,
    /// Negative for a type of varying size.
    pub type_size: i16,
    pub type_modifier: i32,
    pub format: Format,
}

/// A message that is being written. Dropping it fills in its length.
struct Draft<'a> {
    out: &'a mut Vec<u8>,
    length_at: usize,
}

impl<'a> Draft<'a> {
    #[inline]
    fn new(out: &'a mut Vec<u8>, tag: u8) -> Self {
        out.extend_from_slice(&[tag, 0, 0, 0, 0]);
        Self { length_at: out.len() - 4, out }
    }

    #[inline]
    fn bytes(&mut self, bytes: &[u8]) -> &mut Self {
        self.out.extend_from_slice(bytes);
        self
    }

    #[inline]
    fn u16(&mut self, value: u16) -> &mut Self {
        self.bytes(&value.to_be_bytes())
    }

    #[inline]
    fn u32(&mut self, value: u32) -> &mut Self {
        self.bytes(&value.to_be_bytes())
    }

    /// Stops at a zero byte, after which the client would take the rest for other fields.
    fn string(&mut self, text: &str) -> &mut Self {
        let length = memchr::memchr(0, text.as_bytes()).unwrap_or(text.len());
        self.bytes(&text.as_bytes()[..length]).bytes(&[0])
    }

    #[inline]
    fn patch_u32(&mut self, at: usize, value: usize) {
        self.out[at..at + 4].copy_from_slice(&(value as u32).to_be_bytes());
    }
}

impl Drop for Draft<'_> {
    #[inline]
    fn drop(&mut self) {
        self.patch_u32(self.length_at, self.out.len() - self.length_at);
    }
}

/// A row that is being written. Dropping it completes the message.
pub struct DataRow<'a>(Draft<'a>);

impl<'a> DataRow<'a> {
    #[inline]
    pub fn begin(out: &'a mut Vec<u8>, columns: usize) -> Self {
        let mut draft = Draft::new(out, b'D');
        draft.u16(columns as u16);
        Self(draft)
    }

    #[inline]
    pub fn null(&mut self) {
        self.0.u32(u32::MAX);
    }

    #[inline]
    pub fn value(&mut self, bytes: &[u8]) {
        self.0.u32(bytes.len() as u32).bytes(bytes);
    }

    /// Adds the value that `write` appends to the buffer it is given.
    #[inline]
    pub fn value_with<R>(&mut self, write: impl FnOnce(&mut Vec<u8>) -> R) -> R {
        let start = self.0.u32(0).out.len();
        let result = write(self.0.out);
        self.0.patch_u32(start - 4, self.0.out.len() - start);
        result
    }
}

#[derive(Clone, Copy)]
pub(crate) enum Authentication {
    Ok = 0,
    Cleartext = 3,
    Md5 = 5,
    Sasl = 10,
    SaslContinue = 11,
    SaslFinal = 12,
}

pub(crate) fn authentication(out: &mut Vec<u8>, step: Authentication, data: &[u8]) {
    Draft::new(out, b'R').u32(step as u32).bytes(data);
}

pub fn authentication_ok(out: &mut Vec<u8>) {
    authentication(out, Authentication::Ok, b"");
}

pub(crate) fn negotiate_protocol_version(out: &mut Vec<u8>, version: u32, unknown_options: &[String]) {
    let mut draft = Draft::new(out, b'v');
    draft.u32(version).u32(unknown_options.len() as u32);
    for option in unknown_options {
        draft.string(option);
    }
}

pub fn parameter_status(out: &mut Vec<u8>, name: &str, value: &str) {
    Draft::new(out, b'S').string(name).string(value);
}

pub fn backend_key_data(out: &mut Vec<u8>, pid: Pid, key: &CancelKey) {
    Draft::new(out, b'K').u32(pid.0).bytes(key.bytes());
}

pub fn ready_for_query(out: &mut Vec<u8>, status: TransactionStatus) {
    Draft::new(out, b'Z').bytes(&[status as u8]);
}

pub fn parse_complete(out: &mut Vec<u8>) {
    Draft::new(out, b'1');
}

pub fn bind_complete(out: &mut Vec<u8>) {
    Draft::new(out, b'2');
}

pub fn close_complete(out: &mut Vec<u8>) {
    Draft::new(out, b'3');
}

pub fn no_data(out: &mut Vec<u8>) {
    Draft::new(out, b'n');
}

pub fn portal_suspended(out: &mut Vec<u8>) {
    Draft::new(out, b's');
}

pub fn empty_query_response(out: &mut Vec<u8>) {
    Draft::new(out, b'I');
}

/// The count of rows follows the tag: `INSERT 0` and one row give `INSERT 0 1`.
pub fn command_complete(out: &mut Vec<u8>, tag: &str, rows: Option<u64>) {
    let mut draft = Draft::new(out, b'C');
    draft.bytes(tag.as_bytes());
    if let Some(rows) = rows {
        draft.bytes(b" ").bytes(itoa::Buffer::new().format(rows).as_bytes());
    }
    draft.bytes(&[0]);
}

pub fn parameter_description(out: &mut Vec<u8>, types: impl ExactSizeIterator<Item = Oid>) {
    let mut draft = Draft::new(out, b't');
    draft.u16(types.len() as u16);
    for oid in types {
        draft.u32(oid.0);
    }
}

pub fn row_description<'a>(out: &mut Vec<u8>, fields: impl ExactSizeIterator<Item = Field<'a>>) {
    let mut draft = Draft::new(out, b'T');
    draft.u16(fields.len() as u16);
    for field in fields {
        draft.string(field.name).u32(field.table.0).u16(field.column_number as u16);
        draft.u32(field.type_oid.0).u16(field.type_size as u16).u32(field.type_modifier as u32);
        draft.u16(field.format as u16);
    }
}

/// An error or a notice, according to its severity. `sql` is the text that its offset points into; if it is
/// empty, no position is sent.
pub fn report(out: &mut Vec<u8>, report: &Error, sql: &str) {
    let position = report.offset.filter(|_| !sql.is_empty()).map(|offset| {
        let characters_before = sql.char_indices().take_while(|&(at, _)| at < offset as usize).count();
        (characters_before + 1).to_string()
    });
    let fields = [
        (b'S', Some(report.severity.name())),
        (b'V', Some(report.severity.name())),
        (b'C', Some(report.code.as_str())),
        (b'M', Some(report.message.as_str())),
        (b'D', report.detail.as_deref()),
        (b'H', report.hint.as_deref()),
        (b'P', position.as_deref()),
        (b'W', report.context.as_deref()),
        (b's', report.schema.as_deref()),
        (b't', report.table.as_deref()),
        (b'c', report.column.as_deref()),
        (b'd', report.data_type.as_deref()),
        (b'n', report.constraint.as_deref()),
    ];
    let mut draft = Draft::new(out, if report.severity >= Severity::Error { b'E' } else { b'N' });
    for (code, text) in fields {
        if let Some(text) = text {
            draft.bytes(&[code]).string(text);
        }
    }
    draft.bytes(&[0]);
}

pub fn notification(out: &mut Vec<u8>, sender: Pid, channel: &str, payload: &str) {
    Draft::new(out, b'A').u32(sender.0).string(channel).string(payload);
}

pub fn copy_in_response(out: &mut Vec<u8>, format: Format, columns: usize) {
    copy_response(out, b'G', format, columns);
}

pub fn copy_out_response(out: &mut Vec<u8>, format: Format, columns: usize) {
    copy_response(out, b'H', format, columns);
}

pub fn copy_both_response(out: &mut Vec<u8>) {
    copy_response(out, b'W', Format::Text, 0);
}

fn copy_response(out: &mut Vec<u8>, tag: u8, format: Format, columns: usize) {
    let mut draft = Draft::new(out, tag);
    draft.bytes(&[format as u8]).u16(columns as u16);
    for _ in 0..columns {
        draft.u16(format as u16);
    }
}

#[inline]
pub fn copy_data(out: &mut Vec<u8>, data: &[u8]) {
    Draft::new(out, b'd').bytes(data);
}

/// As [`copy_data`], for what `write` appends to the buffer it is given.
pub fn copy_data_with<T>(out: &mut Vec<u8>, write: impl FnOnce(&mut Vec<u8>) -> T) -> T {
    write(Draft::new(out, b'd').out)
}

pub fn copy_done(out: &mut Vec<u8>) {
    Draft::new(out, b'c');
}
