//! Names the option that would probably have made a file load. A hint never changes how anything is read.

use stampede_base::Error;

use super::Parser;
use crate::options::Header;
use crate::{BINARY_SIGNATURE, Format};

pub(super) const ENCODING: &str =
    "Name the file's encoding with the ENCODING option, such as ENCODING 'WIN1252'.";

const BINARY: &str = "The file is in COPY's binary format. Use FORMAT binary.";

/// The separators that files usually have, each with its name and its spelling in SQL.
const SEPARATORS: [(u8, &str, &str); 4] =
    [(b',', "commas", "','"), (b';', "semicolons", "';'"), (b'\t', "tabs", "E'\\t'"), (b'|', "bars", "'|'")];

/// What files usually hold in place of a missing value.
const NULL_MARKERS: [&str; 9] = ["", "\\N", "NULL", "NA", "N/A", "#N/A", "None", "nil", "-"];

const COLUMN_LIST: &str = "If the file's columns differ from the table's, list them after the table's name.";

pub(super) const MIXED_LINE_ENDS: &str = "If this is the end of a line, make all the file's lines end alike.";

/// For a value that its column's type does not accept.
pub(super) fn for_bad_value(value: &[u8], is_quoted: bool, null: &str) -> Option<String> {
    let marker = str::from_utf8(value).ok()?;
    if !NULL_MARKERS.iter().any(|known| known.eq_ignore_ascii_case(marker)) {
        return None;
    }
    let option = match (is_quoted, marker == null) {
        (true, true) => "FORCE_NULL".into(),
        (true, false) => format!("NULL '{marker}' and FORCE_NULL"),
        (false, false) => format!("NULL '{marker}'"),
        (false, true) => return None,
    };
    Some(format!("If this stands for a missing value, use {option}."))
}

/// For a chunk that is not valid UTF-8.
pub(super) fn for_invalid_text(bytes: &[u8]) -> &'static str {
    match bytes {
        [0xff, 0xfe, ..] | [0xfe, 0xff, ..] | [1..=0x7f, 0, ..] | [0, 1..=0x7f, ..] => {
            "The file looks like UTF-16, which no ENCODING reads. Save it as UTF-8."
        }
        [0x1f, 0x8b, ..] | [b'P', b'K', 3, 4, ..] => {
            "The file is compressed, or a spreadsheet. COPY reads plain text."
        }
        _ if bytes.starts_with(BINARY_SIGNATURE) => BINARY,
        _ => ENCODING,
    }
}

/// A line that could not be loaded.
pub(super) struct BadLine<'a> {
    pub text: &'a [u8],
    pub fields: usize,
    /// Counted from 1.
    pub number: u64,
}

impl BadLine<'_> {
    pub fn add_hints(&self, parser: &Parser, mut error: Error) -> Error {
        if self.text.trim_ascii().is_empty() && parser.targets.len() > 1 {
            return error.hint("The line is blank. Only empty lines are skipped, and only with FORMAT csv.");
        }
        let hints =
            [error.hint.take(), self.separator_hint(parser), self.header_hint(parser).map(String::from)];
        let hint = hints.into_iter().flatten().reduce(|first, second| format!("{first} {second}"));
        error.hint = hint.or_else(|| self.column_hint(parser).map(String::from));
        error
    }

    /// Columns that don't match the table's fail on the first row.
    fn column_hint(&self, parser: &Parser) -> Option<&'static str> {
        let is_first_row = self.number == 1 + u64::from(parser.options.header != Header::Absent);
        match (is_first_row, self.fields > parser.targets.len()) {
            (true, true) => {
                Some("The line has more fields than there are columns, and COPY cannot skip one.")
            }
            (true, false) => (parser.targets.len() > 1).then_some(COLUMN_LIST),
            (false, true) => Some("If a value holds the DELIMITER, it has to be quoted or escaped."),
            (false, false) => None,
        }
    }

    fn separator_hint(&self, parser: &Parser) -> Option<String> {
        let (columns, delimiter) = (parser.targets.len(), parser.options.dialect.delimiter);
        let is_text = parser.options.format == Format::Text;
        if self.fields == columns {
            return (is_text && self.text.contains(&b'"'))
                .then(|| "If fields are quoted, use FORMAT csv.".into());
        }
        if self.fields == columns + 1 && self.text.ends_with(&[delimiter]) {
            return Some("The line ends with the DELIMITER, which starts one more field.".into());
        }
        let fields_at = |separator| self.text.split(|&byte| byte == separator).count();
        let others = SEPARATORS.iter().filter(|&&(separator, ..)| separator != delimiter);
        let (_, &(separator, name, literal)) = others
            .map(|other| (fields_at(other.0), other))
            .filter(|&(fields, _)| fields > 1 && (self.fields == 1 || fields == columns))
            .min_by_key(|&(fields, _)| fields.abs_diff(columns))?;
        let option =
            if is_text && separator == b',' { "FORMAT csv".into() } else { format!("DELIMITER {literal}") };
        Some(format!("If fields are separated by {name}, use {option}."))
    }

    fn header_hint(&self, parser: &Parser) -> Option<&'static str> {
        match (self.number == 1, self.names_the_columns(parser)) {
            (true, _) if self.text == b"PGCOPY" => Some(BINARY),
            (true, _) if parser.options.header != Header::Absent => None,
            (true, true) => Some("The line names the columns. Use HEADER to skip it."),
            (true, false) => Some("If the first line is a header, use HEADER to skip it."),
            (false, true) => {
                Some("The line names the columns, but HEADER skips only the first line of a file.")
            }
            (false, false) => None,
        }
    }

    fn names_the_columns(&self, parser: &Parser) -> bool {
        let is_separator = |byte: &u8| {
            *byte == parser.options.dialect.delimiter
                || SEPARATORS.iter().any(|(separator, ..)| separator == byte)
        };
        self.text.split(is_separator).all(|field| {
            let field = field.trim_ascii();
            let name = field.strip_prefix(b"\"").and_then(|rest| rest.strip_suffix(b"\"")).unwrap_or(field);
            parser.targets.iter().any(|target| target.column.name.as_bytes().eq_ignore_ascii_case(name))
        })
    }
}
