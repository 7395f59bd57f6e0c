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
    pub is_first: bool,
}

impl BadLine<'_> {
    pub fn add_hints(&self, parser: &Parser, mut error: Error) -> Error {
        let hints =
            [error.hint.take(), self.separator_hint(parser), self.header_hint(parser).map(String::from)];
        error.hint = hints.into_iter().flatten().reduce(|first, second| format!("{first} {second}"));
        error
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
        match (self.is_first, self.names_the_columns(parser)) {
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
