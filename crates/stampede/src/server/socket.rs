//! A client's socket, of either family.
//!
//! No client can hold a session that was told to end: a read is woken by [`Socket::hang_up_hook`], and a
//! write that has to wait looks at the session's interrupts.

use std::io::{self, ErrorKind, Read, Write};
use std::net::SocketAddr;
use std::sync::Arc;
use std::time::{Duration, Instant};

use stampede_base::os::{Channel, Readiness};
use stampede_base::wait::{self, WaitEvent};
use stampede_base::{Severity, backend};

const POLL_INTERVAL: Duration = Duration::from_millis(100);

pub struct Socket {
    pub channel: Arc<Channel>,
    /// `None` for a Unix socket.
    pub address: Option<SocketAddr>,
    deadline: Option<Instant>,
}

impl Socket {
    pub fn new(channel: Channel, address: Option<SocketAddr>) -> Self {
        Self { channel: Arc::new(channel), address, deadline: None }
    }

    /// Bounds the time of all later reads and writes together.
    pub fn set_time_limit(&mut self, limit: Option<Duration>) {
        self.deadline = limit.map(|limit| Instant::now() + limit);
    }

    /// Returns a function that makes reads find the end of the stream. Writes still work.
    pub fn hang_up_hook(&self) -> Box<dyn Fn() + Send + Sync> {
        let channel = Arc::downgrade(&self.channel);
        Box::new(move || {
            if let Some(channel) = channel.upgrade() {
                // This fails only if the client has already gone.
                let _ = channel.stop_receiving();
            }
        })
    }

    /// Waits for the next byte, and leaves it to be read.
    pub fn peek(&self) -> io::Result<Option<u8>> {
        self.wait_until(Readiness::ToReceive)?;
        self.channel.peek()
    }

    /// Whether a read would return at once.
    pub fn is_readable(&self) -> bool {
        self.channel.wait(Readiness::ToReceive, Duration::ZERO).is_ok_and(|is_ready| is_ready)
    }

    fn wait_until(&self, readiness: Readiness) -> io::Result<()> {
        loop {
            if self.deadline.is_some_and(|deadline| Instant::now() >= deadline) {
                return Err(ErrorKind::TimedOut.into());
            }
            if backend::check_interrupts().is_err_and(|error| error.severity == Severity::Fatal) {
                return Err(ErrorKind::ConnectionAborted.into());
            }
            if self.channel.wait(readiness, POLL_INTERVAL)? {
                return Ok(());
            }
        }
    }
}

impl Read for Socket {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let _shown = wait::report(WaitEvent::ClientRead);
        if self.deadline.is_some() {
            self.wait_until(Readiness::ToReceive)?;
        }
        self.channel.receive(buffer)
    }
}

impl Write for Socket {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        loop {
            match self.channel.try_send(bytes) {
                Err(cause) if cause.kind() == ErrorKind::WouldBlock => {
                    let _shown = wait::report(WaitEvent::ClientWrite);
                    self.wait_until(Readiness::ToSend)?;
                }
                sent => return sent,
            }
        }
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
