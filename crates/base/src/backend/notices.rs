//! The notices that wait to be sent, which on a worker is until their statement has something else to say. A loop can
//! raise any number, so there is a limit.

use std::cell::RefCell;

use crate::sqlstate::WARNING;
use crate::{Error, Notice, Result, Severity};

const MAX_BYTES: usize = 64 << 20;

type Deliver = Box<dyn Fn() -> Result<()>>;

thread_local! {
    static COURIER: RefCell<Option<Deliver>> = const { RefCell::new(None) };
}

/// While it lives, a session's thread can send notices in the middle of a statement.
#[must_use]
pub struct Courier(());

impl Courier {
    pub fn install(deliver: Deliver) -> Self {
        COURIER.set(Some(deliver));
        Self(())
    }
}

impl Drop for Courier {
    fn drop(&mut self) {
        COURIER.set(None);
    }
}

/// Raises a notice, and sends it if this thread can. That may wait for the client, so the caller holds no latch.
pub fn raise_at_once(notice: Notice) -> Result<()> {
    super::raise(notice);
    COURIER.with_borrow(|deliver| deliver.as_ref().map_or(Ok(()), |deliver| deliver()))
}

#[derive(Default)]
pub(super) struct Notices {
    list: Vec<Notice>,
    size_bytes: usize,
    dropped: u64,
}

impl Notices {
    /// Few clients ask for debugging messages, so those leave half of the room to the others.
    pub fn push(&mut self, notice: Notice) {
        let is_debugging = notice.severity == Severity::Debug;
        if self.size_bytes < if is_debugging { MAX_BYTES / 2 } else { MAX_BYTES } {
            let texts = [&notice.detail, &notice.hint, &notice.context].into_iter().flatten();
            self.size_bytes +=
                size_of_val(&*notice) + texts.chain([&notice.message]).map(String::len).sum::<usize>();
            self.list.push(notice);
        } else if !is_debugging {
            self.dropped += 1;
        }
    }

    pub fn take(&mut self) -> Vec<Notice> {
        let Self { mut list, dropped, .. } = std::mem::take(self);
        if dropped > 0 {
            let message = format!("the statement raised too many notices, and {dropped} were not sent");
            list.push(Error::new(WARNING, message).severity(Severity::Warning));
        }
        list
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn notices_past_the_limit_are_counted_and_not_kept() {
        let mut notices = Notices::default();
        (0..7).for_each(|_| notices.push(Error::notice("x".repeat(MAX_BYTES / 4))));
        let taken = notices.take();
        assert_eq!(taken.len(), 4 + 1);
        assert!(taken[4].message.ends_with("3 were not sent"));
        assert!(notices.take().is_empty());
    }
}
