//! Serves many connections from about one thread for each core.
//!
//! With a thread for each connection, a quarter of a short statement's time goes to waking that thread. So an idle
//! connection has none: the threads of a *crew* listen to all of its connections, and take a *turn* at whichever
//! has a message. A thread whose turn waits for anything, or runs long, *steps aside*: it finishes the turn as a
//! thread of its own would, and a spare one listens in its place. No connection therefore waits for another's
//! locks, disk or client, and code that runs in a turn needs to know nothing of this.

#[cfg(target_os = "linux")]
mod crew;
#[cfg(target_os = "linux")]
mod listener;
#[cfg(all(test, target_os = "linux"))]
mod tests;

use std::io;
use std::ops::ControlFlow;
use std::os::fd::AsFd;

#[cfg(target_os = "linux")]
pub(crate) use crew::step_aside;

/// A connection, which may take each turn on another thread.
pub trait Guest: AsFd + Send {
    /// Answers all that has arrived, without waiting for more. `Break` ends the connection.
    fn take_turn(&mut self) -> ControlFlow<()>;
}

#[cfg(target_os = "linux")]
pub struct Crews(Vec<std::sync::Arc<crew::Crew>>);

#[cfg(target_os = "linux")]
impl Crews {
    /// A crew's threads share a lock and a queue, which more of them would fight over.
    const MAX_CREW_SIZE: usize = 8;

    /// The threads last as long as the process.
    pub fn start(cores: usize) -> io::Result<Self> {
        let count = cores.div_ceil(Self::MAX_CREW_SIZE);
        (0..count).map(|_| crew::Crew::start(cores.div_ceil(count))).collect::<Result<_, _>>().map(Self)
    }

    /// Gives `guest` its first turn on the calling thread, and then leaves it to the crew that has the fewest.
    pub fn serve(&self, mut guest: Box<dyn Guest>) -> io::Result<()> {
        match self.0.iter().min_by_key(|crew| crew.guests()) {
            Some(crew) if guest.take_turn().is_continue() => crew.adopt(guest),
            _ => Ok(()),
        }
    }
}

/// Without `epoll`, a connection keeps the thread that it came with.
#[cfg(not(target_os = "linux"))]
pub struct Crews;

#[cfg(not(target_os = "linux"))]
impl Crews {
    pub fn start(_cores: usize) -> io::Result<Self> {
        Ok(Self)
    }

    pub fn serve(&self, mut guest: Box<dyn Guest>) -> io::Result<()> {
        use rustix::event::{PollFd, PollFlags, poll};
        while guest.take_turn().is_continue() {
            rustix::io::retry_on_intr(|| poll(&mut [PollFd::new(&guest, PollFlags::IN)], None))?;
        }
        Ok(())
    }
}

#[cfg(not(target_os = "linux"))]
pub(crate) fn step_aside() {}
