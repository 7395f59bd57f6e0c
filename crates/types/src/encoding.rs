//! Converts between the server's UTF-8 and the encodings that clients and files use.
//!
//! `encoding_rs` follows web browsers, which read LATIN1 and LATIN5 as their Windows supersets and give
//! meanings to the bytes that Windows leaves unassigned. PostgreSQL does neither.

use std::borrow::Cow;

use encoding_rs::{self as web, DecoderResult, EncoderResult};
use stampede_base::sqlstate::{CHARACTER_NOT_IN_REPERTOIRE, UNTRANSLATABLE_CHARACTER};
use stampede_base::{Error, Result, utf8};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Family {
    Utf8,
    /// One byte each, with the control characters from 0x80 to 0x9F.
    Iso(&'static web::Encoding),
    /// One byte each, without those control characters.
    CodePage(&'static web::Encoding),
    /// Every byte of a longer character has its high bit set.
    Euc(&'static web::Encoding),
    /// The later bytes of a character can look like ASCII.
    Shifted(&'static web::Encoding),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Encoding(&'static Definition);

/// PostgreSQL's number and name, its other names without punctuation, and the family.
#[derive(Debug, PartialEq, Eq)]
struct Definition(i32, &'static str, &'static str, Family);

const CONTROLS: std::ops::Range<u32> = 0x80..0xA0;

static UTF8: Definition = Definition(6, "UTF8", "unicode", Family::Utf8);

static OTHERS: [Definition; 35] = [
    Definition(0, "SQL_ASCII", "", Family::Utf8),
    Definition(1, "EUC_JP", "", Family::Euc(&web::EUC_JP_INIT)),
    Definition(2, "EUC_CN", "", Family::Euc(&web::GBK_INIT)),
    Definition(3, "EUC_KR", "", Family::Euc(&web::EUC_KR_INIT)),
    Definition(8, "LATIN1", "iso88591", Family::Iso(&web::WINDOWS_1252_INIT)),
    Definition(9, "LATIN2", "iso88592", Family::Iso(&web::ISO_8859_2_INIT)),
    Definition(10, "LATIN3", "iso88593", Family::Iso(&web::ISO_8859_3_INIT)),
    Definition(11, "LATIN4", "iso88594", Family::Iso(&web::ISO_8859_4_INIT)),
    Definition(12, "LATIN5", "iso88599", Family::Iso(&web::WINDOWS_1254_INIT)),
    Definition(13, "LATIN6", "iso885910", Family::Iso(&web::ISO_8859_10_INIT)),
    Definition(14, "LATIN7", "iso885913", Family::Iso(&web::ISO_8859_13_INIT)),
    Definition(15, "LATIN8", "iso885914", Family::Iso(&web::ISO_8859_14_INIT)),
    Definition(16, "LATIN9", "iso885915", Family::Iso(&web::ISO_8859_15_INIT)),
    Definition(17, "LATIN10", "iso885916", Family::Iso(&web::ISO_8859_16_INIT)),
    Definition(18, "WIN1256", "windows1256", Family::CodePage(&web::WINDOWS_1256_INIT)),
    Definition(
        19,
        "WIN1258",
        "windows1258 abc tcvn tcvn5712 vscii",
        Family::CodePage(&web::WINDOWS_1258_INIT),
    ),
    Definition(20, "WIN866", "windows866 alt", Family::CodePage(&web::IBM866_INIT)),
    Definition(21, "WIN874", "windows874", Family::CodePage(&web::WINDOWS_874_INIT)),
    Definition(22, "KOI8R", "koi8", Family::CodePage(&web::KOI8_R_INIT)),
    Definition(23, "WIN1251", "windows1251 win", Family::CodePage(&web::WINDOWS_1251_INIT)),
    Definition(24, "WIN1252", "windows1252", Family::CodePage(&web::WINDOWS_1252_INIT)),
    Definition(25, "ISO_8859_5", "", Family::Iso(&web::ISO_8859_5_INIT)),
    Definition(26, "ISO_8859_6", "", Family::Iso(&web::ISO_8859_6_INIT)),
    Definition(27, "ISO_8859_7", "", Family::Iso(&web::ISO_8859_7_INIT)),
    Definition(28, "ISO_8859_8", "", Family::Iso(&web::ISO_8859_8_INIT)),
    Definition(29, "WIN1250", "windows1250", Family::CodePage(&web::WINDOWS_1250_INIT)),
    Definition(30, "WIN1253", "windows1253", Family::CodePage(&web::WINDOWS_1253_INIT)),
    Definition(31, "WIN1254", "windows1254", Family::CodePage(&web::WINDOWS_1254_INIT)),
    Definition(32, "WIN1255", "windows1255", Family::CodePage(&web::WINDOWS_1255_INIT)),
    Definition(33, "WIN1257", "windows1257", Family::CodePage(&web::WINDOWS_1257_INIT)),
    Definition(35, "SJIS", "shiftjis mskanji win932 windows932", Family::Shifted(&web::SHIFT_JIS_INIT)),
    Definition(36, "BIG5", "win950 windows950", Family::Shifted(&web::BIG5_INIT)),
    Definition(37, "GBK", "win936 windows936", Family::Shifted(&web::GBK_INIT)),
    Definition(38, "UHC", "win949 windows949", Family::Shifted(&web::EUC_KR_INIT)),
    Definition(39, "GB18030", "", Family::Shifted(&web::GB18030_INIT)),
];

impl Default for Encoding {
    fn default() -> Self {
        Self::UTF8
    }
}

impl Encoding {
    pub const UTF8: Self = Self(&UTF8);

    pub fn all() -> impl Iterator<Item = Self> {
        [&UTF8].into_iter().chain(&OTHERS).map(Self)
    }

    /// Case and punctuation don't count.
    pub fn from_name(name: &str) -> Option<Self> {
        let plain = |name: &str| name.replace(|c: char| !c.is_ascii_alphanumeric(), "").to_ascii_lowercase();
        let wanted = plain(name);
        Self::all()
            .find(|it| plain(it.name()) == wanted || it.0.2.split_whitespace().any(|alias| alias == wanted))
    }

    pub fn id(self) -> i32 {
        self.0.0
    }

    pub fn name(self) -> &'static str {
        self.0.1
    }

    /// Whether text passes unconverted.
    #[inline]
    pub fn is_utf8(self) -> bool {
        matches!(self.0.3, Family::Utf8)
    }

    /// The longest prefix that cuts no character in two.
    pub fn whole_chars_len(self, bytes: &[u8]) -> usize {
        let mut end = match self.0.3 {
            Family::Iso(_) | Family::CodePage(_) => bytes.len(),
            Family::Utf8 => bytes.iter().rposition(|&byte| byte & 0xC0 != 0x80).unwrap_or(0),
            // In all of these, such a byte is a character on its own.
            _ => bytes.iter().rposition(|&byte| byte < b'0').unwrap_or(0),
        };
        while let Some(character) = bytes.get(end..end + self.char_len(&bytes[end..])) {
            end += character.len();
        }
        end
    }

    pub fn decode(self, bytes: &[u8]) -> Result<Cow<'_, str>> {
        let Some(tables) = self.tables() else { return utf8::check(bytes).map(Cow::Borrowed) };
        if memchr::memchr(0, bytes).is_some() {
            return Err(self.invalid(&[0]));
        } else if bytes.is_ascii() {
            return utf8::check(bytes).map(Cow::Borrowed);
        }
        let mut text = String::with_capacity(3 * bytes.len() + 4);
        let mut decoder = tables.new_decoder_without_bom_handling();
        let (result, read) = decoder.decode_to_string_without_replacement(bytes, &mut text, true);
        if let DecoderResult::Malformed(len, after) = result {
            let rest = &bytes[read - usize::from(len + after)..];
            let character = &rest[..self.char_len(rest).min(rest.len())];
            let is_single = matches!(self.0.3, Family::Iso(_) | Family::CodePage(_));
            return Err(if is_single {
                self.untranslatable(character, Self::UTF8)
            } else {
                self.invalid(character)
            });
        }
        match self.0.3 {
            Family::Iso(_) => {
                let control_or = |(character, &byte)| {
                    if CONTROLS.contains(&u32::from(byte)) { char::from(byte) } else { character }
                };
                Ok(text.chars().zip(bytes).map(control_or).collect())
            }
            Family::CodePage(_) => match text.chars().find(|&character| CONTROLS.contains(&character.into()))
            {
                Some(control) => Err(self.untranslatable(&[control as u8], Self::UTF8)),
                None => Ok(text.into()),
            },
            _ => Ok(text.into()),
        }
    }

    pub fn encode(self, text: &[u8]) -> Result<Cow<'_, [u8]>> {
        let Some(tables) = self.tables().filter(|_| !text.is_ascii()) else { return Ok(text.into()) };
        let (mut encoder, mut out) = (tables.new_encoder(), Vec::with_capacity(text.len()));
        for character in String::from_utf8_lossy(text).chars() {
            let (mut source, mut target) = ([0; 4], [0; 8]);
            let source = character.encode_utf8(&mut source);
            let (result, _, len) = encoder.encode_from_utf8_without_replacement(source, &mut target, false);
            let is_control = CONTROLS.contains(&character.into());
            let is_refused = match self.0.3 {
                Family::Iso(_) if is_control => {
                    out.push(character as u8);
                    continue;
                }
                Family::Iso(_) => CONTROLS.contains(&target[0].into()),
                Family::Euc(_) => len > 1 && target[..len].iter().any(u8::is_ascii),
                _ => is_control,
            };
            if is_refused || result != EncoderResult::InputEmpty {
                return Err(Self::UTF8.untranslatable(source.as_bytes(), self));
            }
            out.extend_from_slice(&target[..len]);
        }
        Ok(out.into())
    }

    fn tables(self) -> Option<&'static web::Encoding> {
        match self.0.3 {
            Family::Utf8 => None,
            Family::Iso(tables)
            | Family::CodePage(tables)
            | Family::Euc(tables)
            | Family::Shifted(tables) => Some(tables),
        }
    }

    /// The length that the character at the start of `bytes` announces.
    fn char_len(self, bytes: &[u8]) -> usize {
        match (self.0.3, bytes) {
            (Family::Iso(_) | Family::CodePage(_), _) | (_, [] | [..0x80, ..]) => 1,
            (Family::Utf8, [first, ..]) => first.leading_ones().min(4) as usize,
            (Family::Euc(_), [0x8F, ..]) => 3,
            (Family::Shifted(tables), [0xA1..=0xDF, ..]) if tables == web::SHIFT_JIS => 1,
            (Family::Shifted(tables), [_, b'0'..=b'9', ..]) if tables == web::GB18030 => 4,
            _ => 2,
        }
    }

    fn invalid(self, character: &[u8]) -> Error {
        let message = format!("invalid byte sequence for encoding \"{}\": {}", self.name(), spell(character));
        Error::new(CHARACTER_NOT_IN_REPERTOIRE, message)
    }

    fn untranslatable(self, character: &[u8], target: Self) -> Error {
        let (bytes, from, to) = (spell(character), self.name(), target.name());
        let message = format!(
            "character with byte sequence {bytes} in encoding \"{from}\" has no equivalent in encoding \"{to}\""
        );
        Error::new(UNTRANSLATABLE_CHARACTER, message)
    }
}

fn spell(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("0x{byte:02x}")).collect::<Vec<_>>().join(" ")
}
