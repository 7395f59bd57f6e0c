//! Passes notifications on to the client, which is done only between transactions.

use stampede_base::Result;

use super::Session;
use super::transaction::Block;
use crate::Client;

impl Session {
    /// Whether a notification could be sent now, if one came.
    #[inline]
    pub fn awaits_notifications(&self) -> bool {
        self.state.subscriptions.is_any() && self.block == Block::Idle
    }

    /// From now on, another thread calls `ring` when the first notification since the last delivery arrives.
    pub fn on_notification(&self, ring: Box<dyn Fn() + Send + Sync>) {
        self.state.subscriptions.inbox.bell.get_or_init(|| ring);
    }

    #[inline]
    pub fn deliver_notifications(&self, client: &mut dyn Client) -> Result<()> {
        let subscriptions = &self.state.subscriptions;
        if !subscriptions.inbox.has_mail() || self.block != Block::Idle {
            return Ok(());
        }
        let channels = subscriptions.channels();
        let mut mail = subscriptions.inbox.take();
        mail.retain(|notification| channels.binary_search(&notification.message.channel).is_ok());
        mail.iter()
            .try_for_each(|it| client.notification(it.sender, &it.message.channel, &it.message.payload))
    }
}
