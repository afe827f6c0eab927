//! Reading a database URL as libpq does, and pooling the connections that it leads to.

use std::collections::HashMap;
use std::time::Duration;

use deadpool_postgres::{Hook, HookError, Manager, Object, Pool, Runtime};
use percent_encoding::percent_decode_str;
use tabane_runtime::{Error, Result};
use tokio_postgres::types::ToSql;
use tokio_postgres::{Config, Row};
use tokio_postgres_rustls::MakeRustlsConnect;

use crate::error::{bad_setting, causes, failed, is_disconnection, unavailable};
use crate::tls;

const DEFAULT_POOL_SIZE: usize = 10;
pub(crate) const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);
const NETWORK_TIMEOUT: Duration = Duration::from_secs(30);

/// The parameters that the driver does not take, or not with all of libpq's values.
const OWN_PARAMETERS: [&str; 5] = ["sslmode", "sslrootcert", "sslcert", "sslkey", "pool_size"];

/// A commit needs a new snapshot after its locks. Every statement follows an index, whatever the statistics
/// say, so one plan serves. The timeout frees the claims of a server that has stalled. An answer means
/// that the commit is on disk, whatever the database's default.
const SESSION: &str = "
    SET default_transaction_isolation = 'read committed';
    SET plan_cache_mode = force_generic_plan;
    SET enable_seqscan = off;
    SET enable_hashjoin = off;
    SET enable_mergejoin = off;
    SET enable_bitmapscan = off;
    SET enable_sort = off;
    SET jit = off;
    SET idle_in_transaction_session_timeout = '10s';
    SELECT set_config('synchronous_commit', 'on', false) WHERE current_setting('synchronous_commit') = 'off'";

pub(crate) type Parameters<'a> = &'a [&'a (dyn ToSql + Sync)];

#[derive(Clone)]
pub(crate) struct Target {
    pub config: Config,
    pub tls: MakeRustlsConnect,
    pool_size: usize,
}

impl Target {
    /// No error repeats the URL, which may hold a password.
    pub fn parse(url: &str) -> Result<Self> {
        if !url.starts_with("postgres://") && !url.starts_with("postgresql://") {
            return Err(bad_setting("the database URL must start with postgres://"));
        }
        let (base, query) = url.split_once('?').unwrap_or((url, ""));
        let (mut own, mut others) = (HashMap::new(), Vec::new());
        for pair in query.split('&').filter(|pair| !pair.is_empty()) {
            match pair.split_once('=') {
                Some((name, value)) if OWN_PARAMETERS.contains(&name) => {
                    own.insert(
                        name,
                        percent_decode_str(value).decode_utf8_lossy().into_owned(),
                    );
                }
                _ => others.push(pair),
            }
        }
        let mut config: Config =
            format!("{base}?{}", others.join("&"))
                .parse()
                .map_err(|error| {
                    bad_setting(format!("the database URL is not valid: {}", causes(&error)))
                })?;
        fill_defaults(&mut config);

        let pool_size = match own.get("pool_size").map(|size| size.parse()) {
            None => DEFAULT_POOL_SIZE,
            Some(Ok(size @ 2..=1000)) => size,
            Some(_) => return Err(bad_setting("pool_size must be a number from 2 to 1000")),
        };
        let setting = |name: &str| own.get(name).cloned().or_else(|| from_environment(name));
        let (mode, tls) = tls::configure(&setting)?;
        config.ssl_mode(mode);
        Ok(Self {
            config,
            tls,
            pool_size,
        })
    }

    pub fn pool(&self) -> Result<Connections> {
        let prepare = Hook::async_fn(|client, _| {
            Box::pin(async {
                client
                    .batch_execute(SESSION)
                    .await
                    .map_err(HookError::Backend)
            })
        });
        Pool::builder(Manager::new(self.config.clone(), self.tls.clone()))
            .max_size(self.pool_size)
            .runtime(Runtime::Tokio1)
            .create_timeout(Some(
                self.config
                    .get_connect_timeout()
                    .map_or(NETWORK_TIMEOUT, |limit| NETWORK_TIMEOUT.max(*limit)),
            ))
            .wait_timeout(Some(NETWORK_TIMEOUT))
            .post_create(prepare)
            .build()
            .map(Connections)
            .map_err(Error::storage)
    }
}

/// `PGSSLMODE` for `sslmode`, and so on.
fn from_environment(parameter: &str) -> Option<String> {
    let value = std::env::var(format!("PG{}", parameter.to_uppercase()));
    value.ok().filter(|value| !value.is_empty())
}

fn fill_defaults(config: &mut Config) {
    if let (None, Some(user)) = (config.get_user(), from_environment("user")) {
        config.user(user);
    }
    if let (None, Some(password)) = (config.get_password(), from_environment("password")) {
        config.password(password);
    }
    if config.get_application_name().is_none() {
        config.application_name("tabane");
    }
    if config.get_connect_timeout().is_none() {
        config.connect_timeout(CONNECT_TIMEOUT);
    }
    // Without these, a database host that vanishes is waited for for hours.
    if config.get_tcp_user_timeout().is_none() {
        config.tcp_user_timeout(NETWORK_TIMEOUT);
    }
    if config.get_keepalives_idle() == Config::new().get_keepalives_idle() {
        config.keepalives_idle(CONNECT_TIMEOUT);
    }
}

#[derive(Clone)]
pub(crate) struct Connections(Pool);

impl Connections {
    pub async fn get(&self) -> Result<Object> {
        self.0.get().await.map_err(unavailable)
    }

    /// Runs a statement that changes nothing, and so can be repeated if its connection turns out to be lost.
    pub async fn read(&self, sql: &str, parameters: Parameters<'_>) -> Result<Vec<Row>> {
        match query(&self.get().await?, sql, parameters).await {
            Err(error) if is_disconnection(&error) => {
                self.0.retain(|_, _| false);
                query(&self.get().await?, sql, parameters).await
            }
            outcome => outcome,
        }
        .map_err(failed)
    }
}

/// One round trip, once the connection has seen the statement.
pub(crate) async fn query(
    client: &Object,
    sql: &str,
    parameters: Parameters<'_>,
) -> Result<Vec<Row>, tokio_postgres::Error> {
    client
        .query(&client.prepare_cached(sql).await?, parameters)
        .await
}

/// A connection that is closed, not pooled again, if it is dropped in the middle of its work.
pub(crate) struct Engaged(Option<Object>);

impl Engaged {
    pub fn new(client: Object) -> Self {
        Self(Some(client))
    }

    pub fn client(&self) -> &Object {
        self.0
            .as_ref()
            .expect("only the end of its life takes the client")
    }

    pub fn finish(mut self) {
        self.0 = None;
    }
}

impl Drop for Engaged {
    fn drop(&mut self) {
        drop(self.0.take().map(Object::take));
    }
}
