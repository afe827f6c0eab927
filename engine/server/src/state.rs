//! What every request handler is given.

use std::sync::Arc;

use tabane_runtime::{Engine, Notice};
use tokio::sync::{broadcast, watch};
use tokio_util::sync::CancellationToken;

use crate::auth::Authenticator;
use crate::metrics::Metrics;
use crate::shares::Lanes;

#[derive(Clone)]
pub struct AppState {
    pub engine: Engine,
    /// What this server's own commands did, of all tenants. Notices about tasks are not built.
    pub notices: broadcast::Sender<Arc<Notice>>,
    /// Ticks when this server or another has committed something.
    pub changed: watch::Receiver<u64>,
    /// Canceled when the server starts to shut down. Long polls and feeds end then.
    pub shutdown: CancellationToken,
    pub auth: Arc<Authenticator>,
    pub(crate) metrics: Arc<Metrics>,
    pub(crate) lanes: Arc<Lanes>,
}
