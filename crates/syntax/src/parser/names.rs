//! Names, and the constants that stand outside expressions.

use stampede_base::Severity;
use stampede_base::sqlstate::{INVALID_TEXT_REPRESENTATION, NAME_TOO_LONG, NUMERIC_VALUE_OUT_OF_RANGE};

use super::*;
use crate::lexer::number::integer_value;
use crate::lexer::{MAX_NAME_BYTES, decode, is_space};

impl Parser<'_> {
    /// The name of a column, a table or most other things.
    pub(super) fn ident(&mut self) -> Result<Ident> {
        self.word(Kind::is_column_name)
    }

    pub(super) fn optional_ident(&mut self) -> Result<Option<Ident>> {
        self.peek().is_column_name().then(|| self.ident()).transpose()
    }

    pub(super) fn optional_column_list(&mut self) -> Result<Vec<Ident>> {
        self.optional_parenthesized_list(Self::ident)
    }

    /// A name where even a reserved word will do.
    pub(super) fn label(&mut self) -> Result<String> {
        Ok(self.word(Kind::is_label)?.name)
    }

    pub(super) fn word(&mut self, is_allowed: fn(Kind) -> bool) -> Result<Ident> {
        let token = self.expect_any(is_allowed)?;
        let text = self.text(token);
        let mut name = match token.kind {
            QuotedName if text.starts_with('"') => decode::quoted_name(text),
            QuotedName => self.unicode_escapes(&decode::quoted_name(&text[2..]), token)?,
            _ => text.to_ascii_lowercase(),
        };
        if name.len() > MAX_NAME_BYTES {
            let kept = &name[..name.floor_char_boundary(MAX_NAME_BYTES)];
            let message = format!("identifier \"{name}\" will be truncated to \"{kept}\"");
            self.notices.push(Error::new(NAME_TOO_LONG, message).severity(Severity::Notice));
            name.truncate(kept.len());
        }
        Ok(Ident { name, offset: token.start })
    }

    pub(super) fn qualified_name(&mut self) -> Result<QualifiedName> {
        let first = self.ident()?;
        self.qualified_name_after(first)
    }

    pub(super) fn qualified_name_after(&mut self, first: Ident) -> Result<QualifiedName> {
        let name = self.dotted_name_after(first)?;
        if name.qualifiers.len() > 2 {
            return Err(malformed(
                format!("improper qualified name (too many dotted names): {name}"),
                name.offset,
            ));
        }
        Ok(name)
    }

    /// A name with any number of parts.
    pub(super) fn dotted_name(&mut self) -> Result<QualifiedName> {
        let first = self.ident()?;
        self.dotted_name_after(first)
    }

    fn dotted_name_after(&mut self, first: Ident) -> Result<QualifiedName> {
        let mut name = QualifiedName::bare(first.name, first.offset);
        while self.eat(Dot) {
            let part = self.label()?;
            name.qualifiers.push(std::mem::replace(&mut name.name, part));
        }
        Ok(name)
    }

    /// A table's name, with ONLY or `*`.
    pub(super) fn relation(&mut self) -> Result<QualifiedName> {
        if self.eat(ONLY) {
            return if self.at(LeftParen) {
                self.parenthesized(Self::qualified_name)
            } else {
                self.qualified_name()
            };
        }
        let name = self.qualified_name()?;
        self.eat(Star);
        Ok(name)
    }

    /// `+`, or `OPERATOR(schema.+)`.
    pub(super) fn operator_name(&mut self) -> Result<Box<QualifiedName>> {
        let offset = self.offset();
        let mut qualifiers = Vec::new();
        let is_spelled_out = self.eat_phrase(&[OPERATOR, LeftParen])?;
        while is_spelled_out && !self.peek().is_operator() {
            qualifiers.push(self.followed_by(Self::ident, Dot)?.name);
        }
        let token = self.expect_any(Kind::is_operator)?;
        if is_spelled_out {
            self.expect(RightParen)?;
        }
        let name = match self.text(token) {
            "!=" => "<>",
            name => name,
        };
        Ok(Box::new(QualifiedName { qualifiers, name: name.into(), offset }))
    }

    pub(super) fn string(&mut self) -> Result<String> {
        let token = self.expect_any(|kind| kind == StringLiteral)?;
        let text = self.text(token);
        match text.as_bytes()[0] {
            b'\'' => Ok(decode::plain_string(text)),
            b'$' => Ok(decode::dollar_string(text)),
            b'e' | b'E' => decode::escaped_string(text, token.start),
            _ => self.unicode_escapes(&decode::plain_string(&text[2..]), token),
        }
    }

    /// Decodes the value of a `U&` token, taking the UESCAPE clause after it.
    fn unicode_escapes(&mut self, value: &str, token: Token) -> Result<String> {
        let mut marker = b'\\';
        if self.eat(UESCAPE) {
            if !self.at(StringLiteral) || self.text(self.token()).starts_with(['u', 'U']) {
                return Err(self.error_here("UESCAPE must be followed by a simple string literal"));
            }
            marker = match *self.string()?.as_bytes() {
                [byte] if !byte.is_ascii_hexdigit() && !is_space(byte) && !b"+'\"".contains(&byte) => byte,
                _ => {
                    self.position -= 1;
                    return Err(self.error_here("invalid Unicode escape character"));
                }
            };
        }
        decode::unicode_escapes(value, marker, token.start + 3)
    }

    pub(super) fn word_or_string(&mut self) -> Result<String> {
        if self.at(StringLiteral) { self.string() } else { Ok(self.word(Kind::is_nonreserved_word)?.name) }
    }

    pub(super) fn unsigned_int4(&mut self) -> Result<i32> {
        let value = self.at(IntegerLiteral).then(|| integer_value(self.text(self.token()))).flatten();
        let Some(Ok(value)) = value.map(i32::try_from) else { return self.syntax_error() };
        self.advance();
        Ok(value)
    }

    /// Whether there is a minus sign. Takes a plus sign too.
    fn sign(&mut self) -> bool {
        !self.eat(Plus) && self.eat(Minus)
    }

    pub(super) fn signed_int4(&mut self) -> Result<i32> {
        let sign = if self.sign() { -1 } else { 1 };
        Ok(sign * self.unsigned_int4()?)
    }

    pub(super) fn at_signed_number(&self) -> bool {
        matches!(self.peek(), Plus | Minus | IntegerLiteral | DecimalLiteral)
    }

    pub(super) fn signed_number(&mut self) -> Result<OptionValue> {
        let sign = if self.sign() { "-" } else { "" };
        let token = self.expect_any(|kind| matches!(kind, IntegerLiteral | DecimalLiteral))?;
        let text = [sign, self.text(token)].concat();
        Ok(integer_value(&text).map_or(OptionValue::Numeric(text), OptionValue::Integer))
    }

    pub(super) fn signed_int8(&mut self) -> Result<i64> {
        match self.signed_number()? {
            OptionValue::Integer(value) => Ok(value),
            other => self.refuse(bad_integer(&other.to_string(), "bigint")),
        }
    }
}

/// The error of an integer type's input function.
pub(super) fn bad_integer(text: &str, type_name: &str) -> Error {
    let digits = text.strip_prefix('-').unwrap_or(text);
    if !digits.is_empty() && digits.bytes().all(|byte| byte.is_ascii_digit()) {
        return Error::new(
            NUMERIC_VALUE_OUT_OF_RANGE,
            format!("value \"{text}\" is out of range for type {type_name}"),
        );
    }
    Error::new(INVALID_TEXT_REPRESENTATION, format!("invalid input syntax for type {type_name}: \"{text}\""))
}
