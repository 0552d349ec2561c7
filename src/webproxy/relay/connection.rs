//! What a request's handler knows of its client's connection.

use std::net::IpAddr;

use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;
use tracing::instrument::WithSubscriber;

pub struct Connection {
    pub peer: IpAddr,
    pub shutdown: CancellationToken,
    upgraded: TaskTracker,
}

impl Connection {
    pub fn new(peer: IpAddr, shutdown: CancellationToken) -> Self {
        Self { peer, shutdown, upgraded: TaskTracker::new() }
    }

    /// Runs what the connection turns into after a `101`. It keeps the connection's place under
    /// the limit, and ends with the relay.
    pub fn continue_as(&self, task: impl Future<Output = ()> + Send + 'static) {
        self.upgraded
            .spawn(self.shutdown.clone().run_until_cancelled_owned(task.with_current_subscriber()));
    }

    /// Waits for all that [`Self::continue_as`] has started.
    pub async fn upgrades_ended(&self) {
        self.upgraded.close();
        self.upgraded.wait().await;
    }
}
