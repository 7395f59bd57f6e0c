//! Whether a session's thread takes a core at once when its client's message wakes it.
//!
//! On a crowded server that would stop another short piece of work halfway, often one that holds a lock or that
//! has more messages to send, and the extra switches cost a tenth of the server's time. So there a thread waits
//! for its turn. Beside a long statement it must not, or each round trip would wait out a time slice.
//!
//! Serving all sessions from one `epoll` thread for each core is no better. It saves the server's switches, but
//! then each reply wakes the client, and sessions move between cores: pgbench was 10 to 25% slower.

/// The calling thread's way of waking.
#[derive(Default)]
pub struct Waking {
    waits_its_turn: bool,
}

impl Waking {
    pub fn suit(&mut self, is_crowded: bool) {
        if std::mem::replace(&mut self.waits_its_turn, is_crowded) != is_crowded {
            stampede_base::os::set_waits_its_turn(is_crowded);
        }
    }
}
