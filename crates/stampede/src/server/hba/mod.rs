//! `pg_hba.conf`: who may connect from where, and how they must prove who they are.
//!
//! The first rule that matches decides, and a client that matches none is refused. A file with any line that is not
//! understood is refused whole, as skipping the line could let in someone whom it was meant to keep out.

mod parse;
#[cfg(test)]
mod tests;

use std::net::IpAddr;
use std::path::Path;

use stampede_base::sqlstate::INVALID_AUTHORIZATION_SPECIFICATION;
use stampede_base::{Error, Result};

pub const FILE_NAME: &str = "pg_hba.conf";

/// The file of a new data directory.
pub const DEFAULT_RULES: &str = include_str!("pg_hba.conf");

pub struct Rules(Vec<Rule>);

struct Rule {
    transport: Transport,
    databases: Vec<Database>,
    users: Vec<User>,
    /// `None` for any address.
    network: Option<Network>,
    method: Method,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Transport {
    Local,
    Host,
    HostEncrypted,
    HostPlain,
    /// `hostgssenc`, which no connection here is.
    Never,
}

enum Database {
    All,
    SameUser,
    SameRole,
    Replication,
    Named(String),
}

enum User {
    All,
    MemberOf(String),
    Named(String),
}

struct Network {
    address: IpAddr,
    mask: IpAddr,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Method {
    Trust,
    Reject,
    Scram,
    /// SCRAM, unless the role's password is stored as MD5.
    Md5,
    Password,
    Peer,
}

/// What is known of a client before it has proved anything.
#[derive(Clone, Copy)]
pub struct Applicant<'a> {
    pub user: &'a str,
    pub database: &'a str,
    /// `None` on a Unix socket.
    pub address: Option<IpAddr>,
    pub is_encrypted: bool,
    /// It asks for physical replication, which is of no database.
    pub replicates: bool,
    /// Whether its role is a member of the named one. Being a superuser does not count.
    pub is_member_of: &'a dyn Fn(&str) -> bool,
}

impl Rules {
    pub fn load(path: &Path) -> Result<Self> {
        let text = std::fs::read_to_string(path)
            .map_err(|cause| Error::io(format_args!("could not read \"{}\"", path.display()), &cause))?;
        parse::rules(&text, path).map(Self)
    }

    /// Never [`Method::Reject`], which is an error.
    pub fn method_for(&self, applicant: Applicant) -> Result<Method> {
        let verdict = match self.0.iter().find(|rule| rule.matches(applicant)).map(|rule| rule.method) {
            Some(Method::Reject) if applicant.replicates => "pg_hba.conf rejects replication connection for",
            Some(Method::Reject) => "pg_hba.conf rejects connection for",
            Some(method) => return Ok(method),
            None if applicant.replicates => "no pg_hba.conf entry for replication connection from",
            None => "no pg_hba.conf entry for",
        };
        let Applicant { user, database, .. } = applicant;
        let host = applicant.address.map_or("[local]".into(), |address| address.to_string());
        let database =
            if applicant.replicates { String::new() } else { format!(" database \"{database}\",") };
        let encryption = if applicant.is_encrypted { "SSL" } else { "no" };
        let message =
            format!("{verdict} host \"{host}\", user \"{user}\",{database} {encryption} encryption");
        Err(Error::new(INVALID_AUTHORIZATION_SPECIFICATION, message))
    }
}

impl Rule {
    fn matches(&self, applicant: Applicant) -> bool {
        let is_by_transport = match (self.transport, applicant.address) {
            (Transport::Local, address) => address.is_none(),
            (Transport::Never, _) | (_, None) => false,
            (Transport::HostEncrypted, _) if !applicant.is_encrypted => false,
            (Transport::HostPlain, _) if applicant.is_encrypted => false,
            (_, Some(address)) => self.network.as_ref().is_none_or(|network| network.contains(address)),
        };
        let is_database = |database: &Database| match database {
            Database::Replication => applicant.replicates,
            _ if applicant.replicates => false,
            Database::All => true,
            Database::SameUser => applicant.database == applicant.user,
            Database::SameRole => (applicant.is_member_of)(applicant.database),
            Database::Named(name) => applicant.database == name,
        };
        let is_user = |user: &User| match user {
            User::All => true,
            User::MemberOf(role) => (applicant.is_member_of)(role),
            User::Named(name) => applicant.user == name,
        };
        is_by_transport && self.databases.iter().any(is_database) && self.users.iter().any(is_user)
    }
}

impl Network {
    fn contains(&self, client: IpAddr) -> bool {
        match (self.address, self.mask, client) {
            (IpAddr::V4(address), IpAddr::V4(mask), IpAddr::V4(client)) => address & mask == client & mask,
            (IpAddr::V6(address), IpAddr::V6(mask), IpAddr::V6(client)) => address & mask == client & mask,
            _ => false,
        }
    }
}
