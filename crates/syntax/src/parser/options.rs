//! Lists of named options.

use std::mem::discriminant;

use super::*;

pub(super) fn option(name: &str, value: Option<OptionValue>, offset: u32) -> NamedOption {
    NamedOption { name: name.into(), value, offset }
}

pub(super) fn text_option(name: &str, value: impl Into<String>, offset: u32) -> NamedOption {
    option(name, Some(OptionValue::Text(value.into())), offset)
}

impl Parser<'_> {
    /// A number, a string or a word.
    pub(super) fn option_value(&mut self) -> Result<OptionValue> {
        match self.peek() {
            _ if self.at_signed_number() => self.signed_number(),
            TRUE | FALSE | ON => self.label().map(OptionValue::Text),
            _ => self.word_or_string().map(OptionValue::Text),
        }
    }

    /// `(name value, ...)`, if it comes next.
    pub(super) fn utility_options(&mut self) -> Result<Vec<NamedOption>> {
        self.optional_parenthesized_list(|parser| {
            let Ident { name, offset } =
                parser.word(|kind| kind.is_nonreserved_word() || matches!(kind, ANALYZE | ANALYSE))?;
            let value =
                (!matches!(parser.peek(), Comma | RightParen)).then(|| parser.option_value()).transpose()?;
            Ok(NamedOption { name: if name == "analyse" { "analyze".into() } else { name }, value, offset })
        })
    }

    /// Options that are single keywords, each optional, in the order given.
    pub(super) fn keyword_options(&mut self, keywords: &[Kind]) -> Vec<NamedOption> {
        let mut options = Vec::new();
        for &keyword in keywords {
            let offset = self.offset();
            if self.eat(keyword) || keyword == ANALYZE && self.eat(ANALYSE) {
                options.push(option(&format!("{keyword:?}").to_ascii_lowercase(), None, offset));
            }
        }
        options
    }

    /// `WITH (name = value, ...)`, if it comes next.
    pub(super) fn with_storage_options(&mut self) -> Result<Vec<NamedOption>> {
        Ok(self.clause(&[WITH], Self::storage_options)?.unwrap_or_default())
    }

    pub(super) fn storage_options(&mut self) -> Result<Vec<NamedOption>> {
        self.parenthesized_list(|parser| {
            let Ident { mut name, offset } = parser.word(Kind::is_label)?;
            if parser.eat(Dot) {
                name = format!("{name}.{}", parser.label()?);
            }
            let value = parser.clause(&[Equals], |parser| {
                if parser.peek().is_label() {
                    parser.label().map(OptionValue::Text)
                } else {
                    parser.option_value()
                }
            })?;
            Ok(NamedOption { name, value, offset })
        })
    }

    /// Refuses an option that has been given before.
    pub(super) fn set_once<T>(&mut self, slot: &mut Option<T>, value: T, offset: u32) -> Result<()> {
        if slot.replace(value).is_some() { self.refuse_repeated(offset) } else { Ok(()) }
    }

    fn refuse_repeated<T>(&mut self, offset: u32) -> Result<T> {
        self.refuse(malformed("conflicting or redundant options", offset))
    }

    /// Takes options for as long as `next` finds one, and refuses two of a kind.
    pub(super) fn distinct_options<T>(&mut self, next: fn(&mut Self) -> Result<Option<T>>) -> Result<Vec<T>> {
        let mut options: Vec<T> = Vec::new();
        loop {
            let offset = self.offset();
            let Some(option) = next(self)? else { return Ok(options) };
            if options.iter().any(|earlier| discriminant(earlier) == discriminant(&option)) {
                return self.refuse_repeated(offset);
            }
            options.push(option);
        }
    }
}
