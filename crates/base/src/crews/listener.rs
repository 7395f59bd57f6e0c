//! Tells a crew's threads which socket has news.
//!
//! News is given once for each arrival, to one thread. Arming a socket again after each turn would cost as much
//! as crews save.

use std::io;
use std::mem::MaybeUninit;
use std::os::fd::{BorrowedFd, OwnedFd};

use rustix::event::epoll::{self, CreateFlags, EventData, EventFlags};

pub struct Listener(OwnedFd);

pub struct News {
    pub guest: u64,
    /// No more news will come, though there may be more to read.
    pub is_last: bool,
}

impl Listener {
    pub fn new() -> io::Result<Self> {
        Ok(Self(epoll::create(CreateFlags::CLOEXEC)?))
    }

    /// Lasts until the socket is closed. What has already arrived counts as news.
    pub fn watch(&self, socket: BorrowedFd, guest: u64) -> io::Result<()> {
        let flags = EventFlags::IN | EventFlags::RDHUP | EventFlags::ET;
        Ok(epoll::add(&self.0, socket, EventData::new_u64(guest), flags)?)
    }

    /// Takes one piece of news, so that none is left with a thread whose turn goes on to wait.
    pub fn wait(&self) -> News {
        loop {
            // With these arguments only a signal can fail the call.
            if let Ok(([event], _)) = epoll::wait(&self.0, &mut [MaybeUninit::uninit()], None) {
                let is_last =
                    { event.flags }.intersects(EventFlags::RDHUP | EventFlags::HUP | EventFlags::ERR);
                return News { guest: { event.data }.u64(), is_last };
            }
        }
    }
}
