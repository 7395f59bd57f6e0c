//! Binds the addresses and Unix sockets that the settings name.

use std::fs;
use std::io::{self, ErrorKind};
use std::net::{Ipv4Addr, Ipv6Addr, SocketAddr, ToSocketAddrs};
use std::path::{Path, PathBuf};

use stampede_base::os::Listener;
use stampede_base::sqlstate::INVALID_PARAMETER_VALUE;
use stampede_base::{Error, Result};

/// A Unix socket's name, which is removed on drop.
pub struct SocketFile(PathBuf);

impl Drop for SocketFile {
    fn drop(&mut self) {
        if let Err(cause) = fs::remove_file(&self.0) {
            tracing::warn!("could not remove \"{}\": {cause}", self.0.display());
        }
    }
}

/// `hosts` and `directories` are lists with commas, and either may be empty.
pub fn bind_all(hosts: &str, directories: &str, port: u16) -> Result<(Vec<Listener>, Vec<SocketFile>)> {
    let (mut listeners, mut files) = (Vec::new(), Vec::new());
    let mut bound = Vec::new();
    for host in items(hosts) {
        let found = bind_host(host, port, &mut bound);
        listeners.extend(found.map_err(|cause| refusal(&format!("\"{host}\", port {port}"), &cause))?);
    }
    for directory in items(directories) {
        let path = Path::new(directory).join(format!(".s.PGSQL.{port}"));
        let place = format!("Unix socket \"{}\"", path.display());
        listeners.push(Listener::bind_unix(&path).map_err(|cause| refusal(&place, &cause))?);
        tracing::info!("listening on {place}");
        files.push(SocketFile(path));
    }
    if listeners.is_empty() {
        return Err(Error::new(INVALID_PARAMETER_VALUE, "no socket created for listening")
            .hint("Set listen_addresses or unix_socket_directories."));
    }
    Ok((listeners, files))
}

fn items(list: &str) -> impl Iterator<Item = &str> {
    list.split(',').map(|item| item.trim().trim_matches('"')).filter(|item| !item.is_empty())
}

fn refusal(place: &str, cause: &io::Error) -> Error {
    let error = Error::io(format_args!("could not listen on {place}"), cause);
    match cause.kind() {
        ErrorKind::AddrInUse => error.hint("Another server is using this port. Choose another with --port."),
        _ => error,
    }
}

/// One address of the host is enough, as a machine may lack IPv6. An address that is in use is an error,
/// because some clients would reach the other server.
fn bind_host(host: &str, port: u16, bound: &mut Vec<SocketAddr>) -> io::Result<Vec<Listener>> {
    let addresses: Vec<SocketAddr> = match host {
        "*" => vec![(Ipv4Addr::UNSPECIFIED, port).into(), (Ipv6Addr::UNSPECIFIED, port).into()],
        "localhost" => vec![(Ipv4Addr::LOCALHOST, port).into(), (Ipv6Addr::LOCALHOST, port).into()],
        _ => (host, port).to_socket_addrs()?.collect(),
    };
    let (mut listeners, mut failure) = (Vec::new(), None);
    for &address in &addresses {
        if bound.contains(&address) {
            continue;
        }
        match Listener::bind_tcp(address) {
            Ok(listener) => {
                tracing::info!("listening on {address}");
                bound.push(address);
                listeners.push(listener);
            }
            Err(cause) if cause.kind() == ErrorKind::AddrInUse => return Err(cause),
            Err(cause) => failure = failure.or(Some(cause)),
        }
    }
    match failure {
        Some(cause) if !addresses.iter().any(|address| bound.contains(address)) => Err(cause),
        _ => Ok(listeners),
    }
}
