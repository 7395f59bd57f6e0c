//! The commands of a replication connection, which have a small grammar of their own.

use std::collections::BTreeMap;
use std::iter::Peekable;
use std::vec;

use stampede_base::sqlstate::{INVALID_NAME, NAME_TOO_LONG, SYNTAX_ERROR};
use stampede_base::{Error, Lsn, Result};

const MAX_SLOT_NAME_BYTES: usize = 63;

#[derive(Debug, PartialEq, Eq)]
pub enum Command {
    IdentifySystem,
    Show(String),
    BaseBackup(Options),
    CreateSlot { name: String, is_temporary: bool, reserves: bool },
    DropSlot { name: String, waits: bool },
    ReadSlot(String),
    Start { slot: Option<String>, start: Lsn },
}

/// Values by name in lower case. An option that stands alone has the value `true`.
#[derive(Debug, Default, PartialEq, Eq)]
pub struct Options(BTreeMap<String, String>);

impl Options {
    pub fn take(&mut self, name: &str) -> Option<String> {
        self.0.remove(name)
    }

    pub fn take_flag(&mut self, name: &str) -> Result<Option<bool>> {
        let invalid = || Error::new(SYNTAX_ERROR, format!("{name} requires a Boolean value"));
        self.take(name).map(|value| parse_flag(&value).ok_or_else(invalid)).transpose()
    }

    /// Refuses the options that were not taken.
    pub fn finish(self, command: &str) -> Result<()> {
        let refuse = |name: &String| Err(Error::unsupported(format!("{command} option \"{name}\"")));
        self.0.keys().next().map_or(Ok(()), refuse)
    }
}

pub fn parse_flag(text: &str) -> Option<bool> {
    match text.to_lowercase().as_str() {
        "true" | "on" | "yes" | "1" => Some(true),
        "false" | "off" | "no" | "0" => Some(false),
        _ => None,
    }
}

#[derive(PartialEq)]
enum Token {
    /// In lower case.
    Word(String),
    Quoted(String),
    Symbol(char),
}

struct Parser(Peekable<vec::IntoIter<Token>>);

impl Command {
    /// Returns `None` for a text that does not start as a command does, and so may be SQL.
    pub fn parse(text: &str) -> Result<Option<Self>> {
        let first =
            text.trim_start().split(|it: char| !is_in_word(it)).next().unwrap_or_default().to_uppercase();
        let rest: fn(&mut Parser) -> Result<Self> = match first.as_str() {
            "IDENTIFY_SYSTEM" => |_| Ok(Self::IdentifySystem),
            "SHOW" => |parser| parser.value().map(Self::Show),
            "BASE_BACKUP" => |parser| parser.options().map(Self::BaseBackup),
            "CREATE_REPLICATION_SLOT" => Parser::create_slot,
            "DROP_REPLICATION_SLOT" => {
                |parser| Ok(Self::DropSlot { name: parser.value()?, waits: parser.eat("wait") })
            }
            "READ_REPLICATION_SLOT" => |parser| parser.value().map(Self::ReadSlot),
            "START_REPLICATION" => Parser::start,
            "ALTER_REPLICATION_SLOT" | "TIMELINE_HISTORY" | "UPLOAD_MANIFEST" => {
                return Err(Error::unsupported(first));
            }
            _ => return Ok(None),
        };
        let mut parser = Parser(tokenize(text)?.into_iter().peekable());
        parser.0.next();
        let command = rest(&mut parser)?;
        parser.eat_symbol(';');
        parser.0.next().map_or(Ok(Some(command)), |_| Err(syntax_error()))
    }
}

impl Parser {
    fn create_slot(&mut self) -> Result<Command> {
        let (name, is_temporary) = (self.value()?, self.eat("temporary"));
        if !self.physical()? {
            return Err(syntax_error());
        }
        let (reserves, mut options) = (self.eat("reserve_wal"), self.options()?);
        let reserves = options.take_flag("reserve_wal")?.unwrap_or(reserves);
        options.finish("CREATE_REPLICATION_SLOT").map(|()| Command::CreateSlot {
            name,
            is_temporary,
            reserves,
        })
    }

    fn start(&mut self) -> Result<Command> {
        let slot = self.eat("slot").then(|| self.value()).transpose()?;
        self.physical()?;
        let start = Lsn::from_text(&self.value()?).ok_or_else(syntax_error)?;
        if self.eat("timeline") && self.value()? != stampede_pager::LOCAL_TIMELINE.to_string() {
            return Err(Error::unsupported("streaming another timeline"));
        }
        Ok(Command::Start { slot, start })
    }

    fn physical(&mut self) -> Result<bool> {
        if self.eat("logical") {
            Err(Error::unsupported("logical replication"))
        } else {
            Ok(self.eat("physical"))
        }
    }

    fn options(&mut self) -> Result<Options> {
        let mut options = Options::default();
        if !self.eat_symbol('(') {
            return Ok(options);
        }
        loop {
            let name = self.value()?;
            options.0.insert(name, self.value().unwrap_or_else(|_| "true".into()));
            if !self.eat_symbol(',') {
                return if self.eat_symbol(')') { Ok(options) } else { Err(syntax_error()) };
            }
        }
    }

    fn value(&mut self) -> Result<String> {
        match self.0.next_if(|token| !matches!(token, Token::Symbol(_))) {
            Some(Token::Word(text) | Token::Quoted(text)) => Ok(text),
            _ => Err(syntax_error()),
        }
    }

    fn eat(&mut self, word: &str) -> bool {
        self.0.next_if_eq(&Token::Word(word.into())).is_some()
    }

    fn eat_symbol(&mut self, symbol: char) -> bool {
        self.0.next_if_eq(&Token::Symbol(symbol)).is_some()
    }
}

fn is_in_word(character: char) -> bool {
    character.is_alphanumeric() || matches!(character, '_' | '/')
}

fn tokenize(text: &str) -> Result<Vec<Token>> {
    let (mut characters, mut tokens) = (text.chars().peekable(), Vec::new());
    while let Some(first) = characters.next() {
        if first == '\'' || first == '"' {
            let mut quoted = String::new();
            loop {
                match characters.next().ok_or_else(syntax_error)? {
                    quote if quote == first && characters.next_if_eq(&first).is_none() => break,
                    character => quoted.push(character),
                }
            }
            tokens.push(Token::Quoted(quoted));
        } else if is_in_word(first) {
            let word = std::iter::successors(Some(first), |_| characters.next_if(|&it| is_in_word(it)));
            tokens.push(Token::Word(word.collect::<String>().to_lowercase()));
        } else if !first.is_whitespace() {
            tokens.push(Token::Symbol(first));
        }
    }
    Ok(tokens)
}

fn syntax_error() -> Error {
    Error::new(SYNTAX_ERROR, "syntax error")
}

pub fn check_slot_name(name: &str) -> Result<()> {
    let invalid = |code, what| Err(Error::new(code, format!("replication slot name \"{name}\" {what}")));
    if name.is_empty() {
        invalid(INVALID_NAME, "is too short")
    } else if name.len() > MAX_SLOT_NAME_BYTES {
        invalid(NAME_TOO_LONG, "is too long")
    } else if !name.bytes().all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'_')) {
        let hint = "Replication slot names may only contain lower case letters, numbers, and the underscore character.";
        invalid(INVALID_NAME, "contains invalid character").map_err(|error| error.hint(hint))
    } else {
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_commands_of_pg_basebackup_are_understood() {
        let parse = |text| Command::parse(text).unwrap();
        assert_eq!(
            parse("CREATE_REPLICATION_SLOT \"pg_basebackup_7\" TEMPORARY PHYSICAL ( RESERVE_WAL)"),
            Some(Command::CreateSlot { name: "pg_basebackup_7".into(), is_temporary: true, reserves: true })
        );
        assert_eq!(
            parse("START_REPLICATION SLOT \"s\" 1/A000000 TIMELINE 1;"),
            Some(Command::Start { slot: Some("s".into()), start: Lsn(0x1_0A00_0000) })
        );
        let Some(Command::BaseBackup(mut options)) = parse("BASE_BACKUP ( LABEL 'it''s', PROGRESS, WAIT 0)")
        else {
            panic!("not a backup");
        };
        assert_eq!(options.take("label").unwrap(), "it's");
        assert_eq!(
            ["progress", "wait"].map(|name| options.take_flag(name).unwrap()),
            [Some(true), Some(false)]
        );
        assert_eq!(parse("SELECT 1"), None);
        for text in ["BASE_BACKUP (LABEL 'a", "BASE_BACKUP (", "START_REPLICATION", "IDENTIFY_SYSTEM x"] {
            assert_eq!(Command::parse(text).unwrap_err().code, SYNTAX_ERROR);
        }
    }

    #[test]
    fn mutant_commands_are_read_or_refused() {
        let corpus = [
            "CREATE_REPLICATION_SLOT \"s\" TEMPORARY PHYSICAL (RESERVE_WAL true)",
            "START_REPLICATION SLOT s PHYSICAL 1/A000000 TIMELINE 1;",
            "BASE_BACKUP (LABEL 'it''s', PROGRESS, MAX_RATE 32)",
            "DROP_REPLICATION_SLOT s WAIT",
        ];
        stampede_fuzz::check_text(&corpus, 2000, |text| drop(Command::parse(text)));
    }
}
