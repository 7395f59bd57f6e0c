//! Lets a session that listens wait for its client and for notifications at once.

use std::io;

use stampede_base::os::Channel;
use stampede_base::wait::{self, WaitEvent};
use stampede_disk::descriptors;
use stampede_engine::Session;

pub struct Bell(Channel);

impl Bell {
    pub fn attach(session: &Session) -> io::Result<Self> {
        let (heard, rung) = Channel::pair()?;
        [&heard, &rung].into_iter().try_for_each(descriptors::check_spare)?;
        // A ring fails only if earlier ones are still to be heard, or the session has ended.
        session.on_notification(Box::new(move || drop(rung.try_send(&[0]))));
        Ok(Self(heard))
    }

    /// Returns whether it is the client that has something to read.
    pub fn wait_beside(&self, client: &Channel) -> io::Result<bool> {
        let _shown = wait::report(WaitEvent::ClientRead);
        let has_client_spoken = client.wait_beside(&self.0)?;
        while self.0.try_receive(&mut [0; 64]).is_ok_and(|count| count > 0) {}
        Ok(has_client_spoken)
    }
}
