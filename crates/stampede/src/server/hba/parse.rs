//! Reads the lines of `pg_hba.conf`.

use std::mem::take;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};
use std::path::Path;

use stampede_base::sqlstate::CONFIG_FILE_ERROR;
use stampede_base::{Error, Result};

use super::{Database, Method, Network, Rule, Transport, User};

/// What is wrong with a line.
type Fault = String;

/// A word in quotes is never a keyword.
#[derive(Default)]
struct Word {
    text: String,
    is_quoted: bool,
}

/// A line's fields, each a list of words.
struct Fields(std::vec::IntoIter<Vec<Word>>);

pub(super) fn rules(text: &str, path: &Path) -> Result<Vec<Rule>> {
    let refuse = |fault: Fault| {
        Error::new(CONFIG_FILE_ERROR, format!("could not load \"{}\": {fault}", path.display()))
    };
    let (mut rules, mut lines) = (Vec::new(), text.lines().zip(1..));
    while let Some((first, number)) = lines.next() {
        let mut line = first.to_owned();
        while line.ends_with('\\') {
            line.pop();
            line.push_str(lines.next().unwrap_or_default().0);
        }
        let rule = split(&line).and_then(|fields| (fields.0.len() > 0).then(|| fields.rule()).transpose());
        rules.extend(rule.map_err(|fault| refuse(format!("line {number}: {fault}")))?);
    }
    if rules.is_empty() { Err(refuse("it contains no entries".into())) } else { Ok(rules) }
}

fn split(line: &str) -> Result<Fields, Fault> {
    let (mut fields, mut field, mut word) = (Vec::new(), Vec::new(), None::<Word>);
    let (mut characters, mut is_in_quotes) = (line.chars().peekable(), false);
    while let Some(character) = characters.next() {
        match character {
            '"' if !is_in_quotes || characters.next_if_eq(&'"').is_none() => {
                is_in_quotes = !is_in_quotes;
                word.get_or_insert(Word { is_quoted: true, ..Word::default() });
            }
            _ if is_in_quotes => word.get_or_insert_default().text.push(character),
            '#' => break,
            ',' => field.extend(word.take()),
            ' ' | '\t' | '\r' if word.is_none() => {}
            ' ' | '\t' | '\r' => {
                field.extend(word.take());
                fields.push(take(&mut field));
            }
            _ => word.get_or_insert_default().text.push(character),
        }
    }
    field.extend(word);
    fields.extend((!field.is_empty()).then_some(field));
    if is_in_quotes { Err("unterminated quoted name".into()) } else { Ok(Fields(fields.into_iter())) }
}

impl Fields {
    fn rule(mut self) -> Result<Rule, Fault> {
        let transport = match &*self.word("connection type")? {
            "local" => Transport::Local,
            "host" | "hostnogssenc" => Transport::Host,
            "hostssl" => Transport::HostEncrypted,
            "hostnossl" => Transport::HostPlain,
            "hostgssenc" => Transport::Never,
            "include" | "include_dir" | "include_if_exists" => return Err(unsupported("including a file")),
            other => return Err(format!("invalid connection type \"{other}\"")),
        };
        let databases =
            self.list("database specification")?.into_iter().map(database).collect::<Result<_, _>>()?;
        let users = self.list("role specification")?.into_iter().map(user).collect::<Result<_, _>>()?;
        let network = if transport == Transport::Local { None } else { self.network()? };
        let method = match &*self.word("authentication method")? {
            "trust" => Method::Trust,
            "reject" => Method::Reject,
            "scram-sha-256" => Method::Scram,
            "md5" => Method::Md5,
            "password" => Method::Password,
            "peer" | "ident" if transport == Transport::Local => Method::Peer,
            "peer" => return Err("peer authentication is only supported on local sockets".into()),
            other @ ("ident" | "gss" | "sspi" | "ldap" | "radius" | "cert" | "pam" | "bsd" | "oauth") => {
                return Err(unsupported(&format!("authentication method \"{other}\"")));
            }
            other => return Err(format!("invalid authentication method \"{other}\"")),
        };
        match self.0.flatten().next() {
            Some(option) => Err(unsupported(&format!("authentication option \"{}\"", option.text))),
            None => Ok(Rule { transport, databases, users, network, method }),
        }
    }

    fn list(&mut self, what: &str) -> Result<Vec<Word>, Fault> {
        self.0.next().ok_or_else(|| format!("end-of-line before {what}"))
    }

    fn word(&mut self, what: &str) -> Result<String, Fault> {
        match <[Word; 1]>::try_from(self.list(what)?) {
            Ok([word]) => Ok(word.text),
            Err(_) => Err(format!("multiple values specified for {what}")),
        }
    }

    fn network(&mut self) -> Result<Option<Network>, Fault> {
        let text = self.word("IP address specification")?;
        if text == "all" {
            return Ok(None);
        }
        let (address, bits) =
            text.split_once('/').map_or((&*text, None), |(address, bits)| (address, Some(bits)));
        let address: IpAddr = address.parse().map_err(|_| format!("invalid IP address \"{address}\""))?;
        let mask = match bits {
            Some(bits) => {
                mask_of(address, bits).ok_or_else(|| format!("invalid CIDR mask in address \"{text}\""))?
            }
            None => {
                let mask = self.word("netmask specification")?;
                mask.parse().map_err(|_| format!("invalid IP mask \"{mask}\""))?
            }
        };
        if address.is_ipv4() != mask.is_ipv4() {
            return Err("IP address and mask do not match".into());
        }
        Ok(Some(Network { address, mask }))
    }
}

fn mask_of(address: IpAddr, bits: &str) -> Option<IpAddr> {
    let bits: u32 = bits.parse().ok().filter(|&bits| bits <= if address.is_ipv4() { 32 } else { 128 })?;
    let mask = !u128::MAX.checked_shr(bits).unwrap_or(0);
    Some(if address.is_ipv4() {
        Ipv4Addr::from((mask >> 96) as u32).into()
    } else {
        Ipv6Addr::from(mask).into()
    })
}

fn database(word: Word) -> Result<Database, Fault> {
    Ok(match word.keyword()? {
        "all" => Database::All,
        "sameuser" => Database::SameUser,
        "samerole" | "samegroup" => Database::SameRole,
        "replication" => Database::Replication,
        _ => Database::Named(word.text),
    })
}

fn user(word: Word) -> Result<User, Fault> {
    Ok(match word.keyword()? {
        "all" => User::All,
        group if group.starts_with('+') => User::MemberOf(group[1..].into()),
        _ => User::Named(word.text),
    })
}

impl Word {
    /// Empty for a word in quotes.
    fn keyword(&self) -> Result<&str, Fault> {
        match self.text.bytes().next() {
            Some(b'/') => Err(unsupported("a regular expression")),
            _ if self.is_quoted => Ok(""),
            Some(b'@') => Err(unsupported("a list of names in another file")),
            _ => Ok(&self.text),
        }
    }
}

fn unsupported(what: &str) -> Fault {
    format!("{what} is not supported")
}
