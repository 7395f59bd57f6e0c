//! Lets a session that listens wait for its client and for notifications at once.

use std::io::{self, Read, Write};
use std::os::fd::BorrowedFd;
use std::os::unix::net::UnixStream;

use rustix::event::{PollFd, PollFlags, poll};
use rustix::io::Errno;
use stampede_base::wait::{self, WaitEvent};
use stampede_disk::descriptors;
use stampede_engine::Session;

pub struct Bell(UnixStream);

impl Bell {
    pub fn attach(session: &Session) -> io::Result<Self> {
        let (heard, rung) = UnixStream::pair()?;
        if ![&heard, &rung].into_iter().all(descriptors::is_spare) {
            return Err(Errno::MFILE.into());
        }
        heard.set_nonblocking(true)?;
        rung.set_nonblocking(true)?;
        // A ring fails only if earlier ones are still to be heard, or the session has ended.
        session.on_notification(Box::new(move || drop((&rung).write(&[0]))));
        Ok(Self(heard))
    }

    /// Returns whether it is the client that has something to read.
    pub fn wait_beside(&self, client: BorrowedFd) -> io::Result<bool> {
        let _shown = wait::report(WaitEvent::ClientRead);
        let mut watched = [PollFd::new(&client, PollFlags::IN), PollFd::new(&self.0, PollFlags::IN)];
        rustix::io::retry_on_intr(|| poll(&mut watched, None))?;
        while (&self.0).read(&mut [0; 64]).is_ok_and(|count| count > 0) {}
        Ok(!watched[0].revents().is_empty())
    }
}
