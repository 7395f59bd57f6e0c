//! Where and how to connect: libpq's connection strings and URIs, variables and password file.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::{env, fs};

use stampede_base::sqlstate::SYNTAX_ERROR;
use stampede_base::{Error, Result};

use crate::uri;

/// Each keyword that a variable gives a default for.
const VARIABLES: [(&str, &str); 19] = [
    ("host", "PGHOST"),
    ("port", "PGPORT"),
    ("user", "PGUSER"),
    ("dbname", "PGDATABASE"),
    ("password", "PGPASSWORD"),
    ("passfile", "PGPASSFILE"),
    ("hostaddr", "PGHOSTADDR"),
    ("application_name", "PGAPPNAME"),
    ("options", "PGOPTIONS"),
    ("sslmode", "PGSSLMODE"),
    ("sslrootcert", "PGSSLROOTCERT"),
    ("ssl_min_protocol_version", "PGSSLMINPROTOCOLVERSION"),
    ("channel_binding", "PGCHANNELBINDING"),
    ("gssencmode", "PGGSSENCMODE"),
    ("require_auth", "PGREQUIREAUTH"),
    ("requirepeer", "PGREQUIREPEER"),
    ("sslcert", "PGSSLCERT"),
    ("sslcrl", "PGSSLCRL"),
    ("sslcrldir", "PGSSLCRLDIR"),
];

/// libpq's other keywords. Any beyond these is an error, since it may be a protection that was misspelt.
const OTHER_KEYWORDS: &str = "client_encoding connect_timeout fallback_application_name gssdelegation \
    gsslib keepalives keepalives_count keepalives_idle keepalives_interval krbsrvname load_balance_hosts \
    max_protocol_version min_protocol_version oauth_client_id oauth_client_secret oauth_issuer oauth_scope \
    replication scram_client_key scram_server_key service ssl_max_protocol_version sslcertmode \
    sslcompression sslkey sslkeylogfile sslnegotiation sslpassword sslsni target_session_attrs \
    tcp_user_timeout";

const DEFAULTS: [(&str, &str); 3] = [("host", "localhost"), ("port", "5432"), ("user", "postgres")];

/// Values by libpq's keywords.
#[derive(Clone, Default, PartialEq, Eq)]
pub struct Options(BTreeMap<String, String>);

impl Options {
    /// Reads a URI, or `keyword=value` pairs. A value may be in single quotes, and a backslash escapes the next
    /// character.
    pub fn parse(text: &str) -> Result<Self> {
        let options = uri::without_scheme(text).map_or_else(|| Self::parse_pairs(text), uri::parse)?;
        let known = || VARIABLES.iter().map(|it| it.0).chain(OTHER_KEYWORDS.split(' '));
        if let Some(keyword) = options.0.keys().find(|&keyword| known().all(|it| it != keyword)) {
            return Err(invalid_syntax(&format!("invalid connection option \"{keyword}\"")));
        }
        Ok(options)
    }

    fn parse_pairs(mut text: &str) -> Result<Self> {
        let mut options = Self::default();
        while !text.trim().is_empty() {
            let pair = text.split_once('=').map(|(keyword, rest)| (keyword.trim(), rest));
            let pair = pair.filter(|(keyword, _)| !keyword.contains(char::is_whitespace));
            let (keyword, rest) = pair.ok_or_else(|| invalid_syntax("missing \"=\""))?;
            let is_quoted = rest.trim_start().starts_with('\'');
            let (mut characters, mut value) =
                (rest.trim_start()[usize::from(is_quoted)..].chars(), String::new());
            loop {
                match characters.next() {
                    None if is_quoted => return Err(invalid_syntax("unterminated quoted string")),
                    Some('\'') if is_quoted => break,
                    Some('\\') => value.extend(characters.next()),
                    Some(character) if is_quoted || !character.is_whitespace() => value.push(character),
                    _ => break,
                }
            }
            options.set(keyword, value);
            text = characters.as_str();
        }
        Ok(options)
    }

    pub fn set(&mut self, keyword: &str, value: impl Into<String>) {
        self.0.insert(keyword.into(), value.into());
    }

    /// Takes what psql takes for a database: its name, or a connection string or URI that overrides the rest.
    pub fn set_database(&mut self, text: &str) -> Result<()> {
        if text.contains('=') || uri::without_scheme(text).is_some() {
            self.0.extend(Self::parse(text)?.0);
        } else {
            self.set("dbname", text);
        }
        Ok(())
    }

    /// What was given, else what the environment says, else the default.
    pub fn get(&self, keyword: &str) -> Option<String> {
        let find = |table: &[(&str, &'static str)]| table.iter().find(|it| it.0 == keyword).map(|it| it.1);
        let given = self.0.get(keyword).cloned().or_else(|| env::var(find(&VARIABLES)?).ok());
        given.filter(|value| !value.is_empty()).or_else(|| find(&DEFAULTS).map(str::to_owned))
    }

    pub fn password(&self) -> Option<String> {
        let from_file = || self.password_in(&fs::read_to_string(self.file("passfile", ".pgpass")?).ok()?);
        self.get("password").or_else(from_file)
    }

    /// The file that `keyword` names, or else the one at `usual` in the user's home.
    pub(crate) fn file(&self, keyword: &str, usual: &str) -> Option<PathBuf> {
        self.get(keyword).map(PathBuf::from).or_else(|| Some(env::home_dir()?.join(usual)))
    }

    /// The file has lines of `host:port:database:user:password`, where `*` matches anything.
    fn password_in(&self, file: &str) -> Option<String> {
        let host = self.get("host").filter(|host| !host.starts_with('/')).unwrap_or("localhost".into());
        let database = self.get("replication").map(|_| "replication".into()).or(self.get("dbname"));
        let wanted = [host, self.get("port")?, database.or(self.get("user"))?, self.get("user")?];
        file.lines().find_map(|line| {
            let (mut characters, mut fields) = (line.chars(), vec![String::new()]);
            while let Some(character) = characters.next() {
                match character {
                    ':' => fields.push(String::new()),
                    '\\' => fields.last_mut()?.extend(characters.next()),
                    _ => fields.last_mut()?.push(character),
                }
            }
            let is_match = fields.iter().zip(&wanted).all(|(field, wanted)| field == "*" || field == wanted);
            fields.into_iter().nth(wanted.len()).filter(|_| is_match)
        })
    }
}

pub(crate) fn invalid_syntax(what: &str) -> Error {
    Error::new(SYNTAX_ERROR, format!("invalid connection string syntax: {what}"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn values_may_be_quoted_and_escaped() {
        let options = Options::parse(r" user = a password='it\'s a \\ b'  host=/tmp/x\ y port=7").unwrap();
        let values = ["user", "password", "host", "port"].map(|keyword| options.get(keyword).unwrap());
        assert_eq!(values, ["a", r"it's a \ b", "/tmp/x y", "7"]);
        assert!(["user", "user='a"].iter().all(|text| Options::parse(text).is_err()));
    }

    #[test]
    fn only_libpqs_keywords_are_taken() {
        assert!(Options::parse("sslnegotiation=postgres sslsni=1 load_balance_hosts=disable").is_ok());
        for text in ["ssl_mode=require", "password=a b sslmode=require", "postgresql://h?sslMode=require"] {
            assert!(Options::parse(text).is_err(), "{text}");
        }
    }

    #[test]
    fn the_first_matching_line_gives_the_password() {
        let options = Options::parse("host=h port=7 user=u replication=true").unwrap();
        let file = "h:8:*:u:no\nh:*:postgres:u:no\n*:7:replication:u:a\\:b\n*:*:*:*:no\n";
        assert_eq!(options.password_in(file).unwrap(), "a:b");
    }
}
