//! Starts and stops a server.

use std::net::{SocketAddr, TcpListener};
use std::sync::Arc;
use std::time::Duration;

use anyhow::Context;
use axum::Router;
use axum_server::Handle;
use axum_server::tls_rustls::{RustlsAcceptor, RustlsConfig};
use hyper_util::rt::TokioTimer;
use reqwest::Url;
use tokio::task::JoinHandle;
use tokio_util::sync::CancellationToken;

use crate::auth::{Authenticator, Oidc, random_secret};
use crate::host::Host;
use crate::services::Services;
use crate::settings::Settings;
use crate::{AppState, routes, store};

const GRACE: Duration = Duration::from_secs(20);
/// How long a connection may be idle or take over a request's headers. Proxies usually allow less.
const HEADER_PATIENCE: Duration = Duration::from_secs(120);

pub struct Server {
    pub url: String,
    pub state: AppState,
    /// The password of `admin`, if this start created that user and was given none.
    pub generated_password: Option<String>,
    handle: Handle<SocketAddr>,
    serving: JoinHandle<std::io::Result<()>>,
    host: Host,
}

async fn read_certificate(settings: &Settings) -> anyhow::Result<Option<RustlsConfig>> {
    let (Some(cert), Some(key)) = (&settings.tls_cert, &settings.tls_key) else {
        return Ok(None);
    };
    let config = RustlsConfig::from_pem_file(cert, key).await;
    config.map(Some).with_context(|| {
        format!(
            "cannot use {} and {} for HTTPS",
            cert.display(),
            key.display()
        )
    })
}

fn serve(
    listener: TcpListener,
    tls: Option<RustlsConfig>,
    app: Router,
    handle: Handle<SocketAddr>,
) -> std::io::Result<JoinHandle<std::io::Result<()>>> {
    listener.set_nonblocking(true)?;
    let plain = axum_server::accept::NoDelayAcceptor::new();
    let mut server = axum_server::from_tcp(listener)?
        .handle(handle)
        .acceptor(plain);
    server
        .http_builder()
        .http1()
        .timer(TokioTimer::new())
        .header_read_timeout(HEADER_PATIENCE);
    let app = app.into_make_service_with_connect_info::<SocketAddr>();
    Ok(match tls {
        Some(tls) => tokio::spawn(
            server
                .map(|plain| RustlsAcceptor::new(tls).acceptor(plain))
                .serve(app),
        ),
        None => tokio::spawn(server.serve(app)),
    })
}

impl Server {
    pub async fn start(settings: Settings) -> anyhow::Result<Self> {
        crate::tls::install_provider();
        let tls = read_certificate(&settings).await?;
        let listener = TcpListener::bind(settings.listen)
            .with_context(|| format!("cannot listen on {}", settings.listen))?;
        let scheme = if tls.is_some() { "https" } else { "http" };
        let url = format!("{scheme}://{}", listener.local_addr()?);

        let (services, oidc) = (
            Services::new(&settings.services)?,
            Oidc::new(&settings.oidc)?,
        );
        let (store, others) = store::open(&settings.store).await?;
        let public_url = settings.public_url.as_ref().map_or(&*url, Url::as_str);
        let public_url = public_url.trim_end_matches('/').into();
        let mut host = Host::start(store, services, Some(public_url)).await?;
        if let Some(others) = others {
            host.follow(others);
        }
        let state = AppState {
            engine: host.engine.clone(),
            notices: host.notices.clone(),
            changed: host.changed.subscribe(),
            shutdown: CancellationToken::new(),
            auth: Arc::new(Authenticator::new(host.engine.clone(), oidc)?),
            metrics: host.metrics.clone(),
            lanes: Arc::default(),
        };
        let app = routes::app(state.clone(), &settings)?;

        // This comes last, so that no later failure can lose a generated password.
        let password = (settings.admin_password.clone()).map_or_else(random_secret, Ok)?;
        let is_first = (state.auth.create_first_user("", &password).await)
            .context("cannot create the user admin")?;
        let handle = Handle::new();
        Ok(Self {
            url,
            generated_password: (is_first && settings.admin_password.is_none()).then_some(password),
            serving: serve(listener, tls, app, handle.clone())?,
            host,
            handle,
            state,
        })
    }

    /// Takes no more requests, and finishes those that have begun.
    pub async fn stop(self) -> anyhow::Result<()> {
        self.state.shutdown.cancel();
        self.handle.graceful_shutdown(Some(GRACE));
        self.serving.await??;
        self.host.stop().await
    }
}
