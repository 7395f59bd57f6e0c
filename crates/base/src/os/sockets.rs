//! Stream sockets, both TCP and Unix.

use std::fs::{self, Permissions};
use std::io::{self, ErrorKind};
use std::net::{SocketAddr, TcpListener};
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::os::unix::fs::{FileTypeExt, PermissionsExt};
use std::os::unix::net::{UnixListener, UnixStream};
use std::path::Path;
use std::time::Duration;

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::io::{FdFlags, fcntl_setfd, retry_on_intr};
use rustix::net::{self, AddressFamily, RecvFlags, SendFlags, Shutdown, SocketType, sockopt};

/// Room for a whole pool of clients that connect at once.
const BACKLOG: i32 = 4096;

pub enum Listener {
    Tcp(TcpListener),
    Unix(UnixListener),
}

impl Listener {
    pub fn bind_tcp(address: SocketAddr) -> io::Result<Self> {
        let family = if address.is_ipv6() { AddressFamily::INET6 } else { AddressFamily::INET };
        let socket = net::socket(family, SocketType::STREAM, None)?;
        // Or an archive command that outlived the server would keep its port.
        fcntl_setfd(&socket, FdFlags::CLOEXEC)?;
        sockopt::set_socket_reuseaddr(&socket, true)?;
        if address.is_ipv6() {
            sockopt::set_ipv6_v6only(&socket, true)?;
        }
        net::bind(&socket, &address)?;
        net::listen(&socket, BACKLOG)?;
        Ok(Self::Tcp(socket.into()))
    }

    pub fn bind_unix(path: &Path) -> io::Result<Self> {
        let is_left_by_a_crash = fs::symlink_metadata(path).is_ok_and(|file| file.file_type().is_socket())
            && UnixStream::connect(path).is_err_and(|cause| cause.kind() == ErrorKind::ConnectionRefused);
        if is_left_by_a_crash {
            fs::remove_file(path)?;
        }
        let listener = UnixListener::bind(path)?;
        // Any local user may connect, and must then give a password.
        fs::set_permissions(path, Permissions::from_mode(0o777))?;
        Ok(Self::Unix(listener))
    }

    /// A client of a Unix socket has no address.
    pub fn accept(&self) -> io::Result<(Channel, Option<SocketAddr>)> {
        match self {
            Self::Tcp(listener) => {
                let (stream, address) = listener.accept()?;
                stream.set_nodelay(true)?;
                // Ends the session of a client whose machine has vanished.
                sockopt::set_socket_keepalive(&stream, true)?;
                Ok((Channel(stream.into()), Some(address)))
            }
            Self::Unix(listener) => Ok((Channel(listener.accept()?.0.into()), None)),
        }
    }
}

#[derive(Clone, Copy)]
pub enum Readiness {
    ToReceive,
    ToSend,
}

/// How soon TCP gives up on a peer that has vanished. A zero leaves the system's choice.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Keepalive {
    pub idle_seconds: u32,
    pub interval_seconds: u32,
    pub probes: u32,
    pub unacknowledged_milliseconds: u32,
}

/// One end of a connection. A call whose name starts with `try` fails with [`ErrorKind::WouldBlock`] rather than wait.
pub struct Channel(OwnedFd);

impl Channel {
    pub fn pair() -> io::Result<(Self, Self)> {
        UnixStream::pair().map(|(one, other)| (Self(one.into()), Self(other.into())))
    }

    #[inline]
    pub fn receive(&self, buffer: &mut [u8]) -> io::Result<usize> {
        Ok(net::recv(&self.0, buffer, RecvFlags::empty())?.0)
    }

    pub fn try_receive(&self, buffer: &mut [u8]) -> io::Result<usize> {
        Ok(net::recv(&self.0, buffer, RecvFlags::DONTWAIT)?.0)
    }

    /// Leaves the next byte to be received. `None` at the end of the stream.
    pub fn peek(&self) -> io::Result<Option<u8>> {
        let mut byte = [0];
        Ok((net::recv(&self.0, &mut byte, RecvFlags::PEEK)?.0 == 1).then_some(byte[0]))
    }

    #[inline]
    pub fn try_send(&self, bytes: &[u8]) -> io::Result<usize> {
        Ok(net::send(&self.0, bytes, SendFlags::DONTWAIT)?)
    }

    /// Whoever receives, now or later, finds the end of the stream. Sending still works.
    pub fn stop_receiving(&self) -> io::Result<()> {
        Ok(net::shutdown(&self.0, Shutdown::Read)?)
    }

    /// Fails on a Unix socket, and for a value that the system does not take.
    pub fn set_keepalive(&self, wanted: Keepalive) -> io::Result<()> {
        // The system has no call that brings a default back, but a new socket shows it.
        let fresh = net::socket(AddressFamily::INET, SocketType::STREAM, None)?;
        let seconds = |count: u32| (count > 0).then(|| Duration::from_secs(count.into()));
        let idle = seconds(wanted.idle_seconds).map_or_else(|| sockopt::tcp_keepidle(&fresh), Ok)?;
        let interval = seconds(wanted.interval_seconds).map_or_else(|| sockopt::tcp_keepintvl(&fresh), Ok)?;
        let probes = if wanted.probes > 0 { wanted.probes } else { sockopt::tcp_keepcnt(&fresh)? };
        sockopt::set_tcp_keepidle(&self.0, idle)?;
        sockopt::set_tcp_keepintvl(&self.0, interval)?;
        sockopt::set_tcp_keepcnt(&self.0, probes)?;
        #[cfg(target_os = "linux")]
        sockopt::set_tcp_user_timeout(&self.0, wanted.unacknowledged_milliseconds)?;
        Ok(())
    }

    /// Returns false if `limit` passes first.
    pub fn wait(&self, readiness: Readiness, limit: Duration) -> io::Result<bool> {
        let flags = match readiness {
            Readiness::ToReceive => PollFlags::IN,
            Readiness::ToSend => PollFlags::OUT,
        };
        let (mut watched, limit) = ([PollFd::new(&self.0, flags)], Timespec::try_from(limit).ok());
        Ok(retry_on_intr(|| poll(&mut watched, limit.as_ref()))? > 0)
    }

    /// Waits until either has something to receive, and returns whether this one has.
    pub fn wait_beside(&self, other: &Self) -> io::Result<bool> {
        let mut watched = [self, other].map(|channel| PollFd::new(&channel.0, PollFlags::IN));
        retry_on_intr(|| poll(&mut watched, None))?;
        Ok(!watched[0].revents().is_empty())
    }
}

impl AsFd for Channel {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.0.as_fd()
    }
}
