//! Connection URIs: `postgresql://[user[:password]@][host][:port][/database][?keyword=value&…]`.
//!
//! No error quotes the URI, which may hold a password.

use percent_encoding::percent_decode_str;
use stampede_base::Result;

use crate::Options;
use crate::options::invalid_syntax;

pub fn without_scheme(text: &str) -> Option<&str> {
    text.strip_prefix("postgresql://").or_else(|| text.strip_prefix("postgres://"))
}

/// Reads what follows the scheme.
pub fn parse(text: &str) -> Result<Options> {
    let (login, rest) = text.split_once('@').filter(|(login, _)| !login.contains('/')).unwrap_or(("", text));
    let (user, password) = split(login, ':');
    let (rest, parameters) = split(rest, '?');
    let (address, database) = split(rest, '/');
    let (host, port) = split_address(address)?;

    let mut options = Options::default();
    let parts =
        [("user", user), ("password", password), ("host", host), ("port", port), ("dbname", database)];
    for (keyword, value) in parts.into_iter().filter(|(_, value)| !value.is_empty()) {
        options.set(keyword, decode(value)?);
    }
    for parameter in parameters.split_terminator('&') {
        match parameter.split_once('=').ok_or_else(|| invalid_syntax("missing \"=\" in a URI's parameter"))? {
            // JDBC's spelling.
            ("ssl", "true") => options.set("sslmode", "require"),
            (keyword, value) => options.set(&decode(keyword)?, decode(value)?),
        }
    }
    Ok(options)
}

fn split(text: &str, separator: char) -> (&str, &str) {
    text.split_once(separator).unwrap_or((text, ""))
}

/// An IPv6 address is in brackets.
fn split_address(address: &str) -> Result<(&str, &str)> {
    let Some(bracketed) = address.strip_prefix('[') else { return Ok(split(address, ':')) };
    let parts = bracketed.split_once("]:").or_else(|| Some((bracketed.strip_suffix(']')?, "")));
    parts.ok_or_else(|| invalid_syntax("malformed IPv6 address in a URI"))
}

fn decode(text: &str) -> Result<String> {
    let is_escape = |after: &str| after.bytes().take(2).filter(u8::is_ascii_hexdigit).count() == 2;
    let decoded = percent_decode_str(text).decode_utf8().ok();
    let decoded = decoded.filter(|it| text.split('%').skip(1).all(is_escape) && !it.contains('\0'));
    decoded.map(Into::into).ok_or_else(|| invalid_syntax("invalid percent-encoding in a URI"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_uri_means_what_its_keywords_do() {
        for (uri, keywords) in [
            ("postgresql://", ""),
            ("postgres://h", "host=h"),
            ("postgresql://u:p%40%20w@h:7/d", "user=u password='p@ w' host=h port=7 dbname=d"),
            ("postgresql://[::1]:7?ssl=true", "host=::1 port=7 sslmode=require"),
            ("postgresql://%2Ftmp/d@e", "host=/tmp dbname=d@e"),
            ("postgresql://u@/d?host=/tmp&user=v", "user=v dbname=d host=/tmp"),
        ] {
            assert!(Options::parse(uri).unwrap() == Options::parse(keywords).unwrap(), "{uri}");
        }
    }

    #[test]
    fn a_malformed_uri_is_refused_without_its_password() {
        for rest in ["[::1", "[::1]7", "h/%zz", "h/%0", "h/%00", "h?sslmode"] {
            let error = Options::parse(&format!("postgresql://u:secret@{rest}")).err().unwrap();
            assert!(!error.to_string().contains("secret"));
        }
    }
}
