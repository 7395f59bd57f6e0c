//! A client's socket, of either family.
//!
//! No client can hold a session that was told to end: a read is woken by [`Socket::hang_up_hook`], and a
//! write that has to wait looks at the session's interrupts.

use std::io::{self, ErrorKind, Read, Write};
use std::net::SocketAddr;
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::sync::Arc;
use std::time::{Duration, Instant};

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::io::{Errno, retry_on_intr};
use rustix::net::{self, RecvFlags, SendFlags, Shutdown};
use stampede_base::wait::{self, WaitEvent};
use stampede_base::{Severity, backend};

const POLL_INTERVAL: Timespec = Timespec { tv_sec: 0, tv_nsec: 100_000_000 };

pub struct Socket {
    descriptor: Arc<OwnedFd>,
    /// `None` for a Unix socket.
    pub address: Option<SocketAddr>,
    deadline: Option<Instant>,
}

impl Socket {
    pub fn new(descriptor: OwnedFd, address: Option<SocketAddr>) -> Self {
        Self { descriptor: Arc::new(descriptor), address, deadline: None }
    }

    /// Bounds the time of all later reads and writes together.
    pub fn set_time_limit(&mut self, limit: Option<Duration>) {
        self.deadline = limit.map(|limit| Instant::now() + limit);
    }

    /// Returns a function that makes reads find the end of the stream. Writes still work.
    pub fn hang_up_hook(&self) -> Box<dyn Fn() + Send + Sync> {
        let descriptor = Arc::downgrade(&self.descriptor);
        Box::new(move || {
            if let Some(descriptor) = descriptor.upgrade() {
                // This fails only if the client has already gone.
                let _ = net::shutdown(&descriptor, Shutdown::Read);
            }
        })
    }

    /// Waits for the next byte, and leaves it to be read.
    pub fn peek(&self) -> io::Result<Option<u8>> {
        self.wait_until(PollFlags::IN)?;
        let mut byte = [0];
        Ok((net::recv(&self.descriptor, &mut byte, RecvFlags::PEEK)?.0 == 1).then_some(byte[0]))
    }

    /// Whether a read would return at once.
    pub fn is_readable(&self) -> bool {
        poll(&mut [PollFd::new(&self.descriptor, PollFlags::IN)], Some(&Timespec::default())) == Ok(1)
    }

    fn wait_until(&self, readiness: PollFlags) -> io::Result<()> {
        loop {
            if self.deadline.is_some_and(|deadline| Instant::now() >= deadline) {
                return Err(ErrorKind::TimedOut.into());
            }
            if backend::check_interrupts().is_err_and(|error| error.severity == Severity::Fatal) {
                return Err(ErrorKind::ConnectionAborted.into());
            }
            let mut watched = [PollFd::new(&self.descriptor, readiness)];
            if retry_on_intr(|| poll(&mut watched, Some(&POLL_INTERVAL)))? > 0 {
                return Ok(());
            }
        }
    }
}

impl AsFd for Socket {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.descriptor.as_fd()
    }
}

impl Read for Socket {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let _shown = wait::report(WaitEvent::ClientRead);
        if self.deadline.is_some() {
            self.wait_until(PollFlags::IN)?;
        }
        Ok(net::recv(&self.descriptor, buffer, RecvFlags::empty())?.0)
    }
}

impl Write for Socket {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        loop {
            match net::send(&self.descriptor, bytes, SendFlags::DONTWAIT) {
                Err(Errno::AGAIN) => {
                    let _shown = wait::report(WaitEvent::ClientWrite);
                    self.wait_until(PollFlags::OUT)?;
                }
                sent => return Ok(sent?),
            }
        }
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
