//! Finds where a statement ends, without parsing it.

use crate::lexer::{Fault, Kind, Lexer};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum StatementEnd {
    /// The offset just past the semicolon.
    At(usize),
    /// The text has only spaces and comments.
    Blank,
    Open(Open),
}

/// The innermost thing that the text leaves unfinished.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Open {
    Statement,
    Parenthesis,
    String,
    QuotedName,
    DollarString,
    Comment,
}

/// Where the first statement of `text` ends, for a shell that reads a line at a time.
pub fn find_statement_end(text: &str) -> StatementEnd {
    let mut lexer = Lexer::new(text, 0);
    let mut nesting = Nesting::default();
    loop {
        let token = lexer.next_token();
        if token.kind == Kind::End {
            break;
        }
        if nesting.ends_statement(token.kind) {
            return StatementEnd::At(token.end as usize);
        }
    }
    StatementEnd::Open(match lexer.fault {
        Some(Fault::OpenComment) => Open::Comment,
        Some(Fault::OpenString | Fault::OpenBitString | Fault::OpenHexString) => Open::String,
        Some(Fault::OpenDollarString) => Open::DollarString,
        Some(Fault::OpenQuotedName) => Open::QuotedName,
        _ if nesting.parentheses > 0 => Open::Parenthesis,
        _ if nesting.first.is_some() => Open::Statement,
        _ => return StatementEnd::Blank,
    })
}

/// Follows one statement's tokens. A semicolon in parentheses or in `BEGIN ATOMIC ... END` does not end it.
#[derive(Default)]
pub(crate) struct Nesting {
    first: Option<Kind>,
    previous: Option<Kind>,
    parentheses: u32,
    blocks: u32,
}

impl Nesting {
    pub fn ends_statement(&mut self, kind: Kind) -> bool {
        let is_create = *self.first.get_or_insert(kind) == Kind::CREATE;
        let previous = self.previous.replace(kind);
        match kind {
            Kind::Semicolon => return self.parentheses == 0 && self.blocks == 0,
            Kind::LeftParen => self.parentheses += 1,
            Kind::RightParen => self.parentheses = self.parentheses.saturating_sub(1),
            _ if self.parentheses > 0 => {}
            Kind::ATOMIC if is_create && previous == Some(Kind::BEGIN) => self.blocks += 1,
            Kind::CASE if self.blocks > 0 => self.blocks += 1,
            Kind::END => self.blocks = self.blocks.saturating_sub(1),
            _ => {}
        }
        false
    }
}
