//! The flags of `tabane serve`. Each has an environment variable.

use std::net::SocketAddr;
use std::path::PathBuf;

use axum::http::HeaderValue;
use clap::{Args, Parser};
use reqwest::Url;

use crate::services::AllowedHost;

#[derive(Clone, Parser)]
pub struct Settings {
    /// The address to listen on. Port 0 takes a free one.
    #[arg(
        long,
        env = "TABANE_LISTEN",
        default_value = "127.0.0.1:8080",
        value_name = "ADDRESS"
    )]
    pub listen: SocketAddr,

    #[command(flatten)]
    pub store: StoreSettings,

    #[command(flatten)]
    pub services: ServiceSettings,

    #[command(flatten)]
    pub oidc: OidcSettings,

    /// Serve HTTPS with this PEM certificate chain.
    #[arg(
        long,
        env = "TABANE_TLS_CERT",
        value_name = "FILE",
        requires = "tls_key"
    )]
    pub tls_cert: Option<PathBuf>,

    /// The certificate's PEM private key.
    #[arg(
        long,
        env = "TABANE_TLS_KEY",
        value_name = "FILE",
        requires = "tls_cert"
    )]
    pub tls_key: Option<PathBuf>,

    /// A site whose pages may call the API, such as https://app.example.com. Repeatable.
    #[arg(long, env = "TABANE_CORS_ORIGIN", value_name = "ORIGIN", value_delimiter = ',', value_parser = parse_origin)]
    pub cors_origin: Vec<HeaderValue>,

    /// Serves the designer and the console from this folder, which `make designer` has built.
    #[arg(long, env = "TABANE_DESIGNER", value_name = "FOLDER")]
    pub designer: Option<PathBuf>,
    /// Where others reach the server, for the endpoint references that processes hand out. By default, --listen.
    #[arg(long, env = "TABANE_PUBLIC_URL", value_name = "URL")]
    pub public_url: Option<Url>,

    /// Accept any host name, and take each client's address from X-Forwarded-For.
    #[arg(long, env = "TABANE_BEHIND_PROXY", value_parser = clap::builder::BoolishValueParser::new())]
    pub behind_proxy: bool,

    /// How many requests may be under way, long polls included. A tenant gets three quarters of what the
    /// others leave, and then 503.
    #[arg(long, env = "TABANE_MAX_REQUESTS", default_value_t = 4_096, value_name = "NUMBER", value_parser = clap::value_parser!(u32).range(1..=1_000_000))]
    pub max_requests: u32,

    /// error, warn, info, or debug, which logs every request.
    #[arg(
        long,
        env = "TABANE_LOG_LEVEL",
        default_value = "info",
        value_name = "LEVEL"
    )]
    pub log_level: tracing::Level,

    /// Has no flag, because other users of the machine can read a command line.
    #[arg(skip = std::env::var("TABANE_ADMIN_PASSWORD").ok())]
    pub admin_password: Option<String>,
}

#[derive(Clone, Args)]
pub struct StoreSettings {
    /// The folder of the embedded store.
    #[arg(
        long,
        env = "TABANE_DATA",
        default_value = "tabane-data",
        value_name = "DIR"
    )]
    pub data: PathBuf,

    /// Store to Postgres instead: postgres://user:password@host/database.
    #[arg(
        long,
        env = "TABANE_DATABASE_URL",
        hide_env_values = true,
        value_name = "URL",
        conflicts_with = "data"
    )]
    pub database_url: Option<String>,

    /// The middle part of the names of the CSCBP_ views on Postgres.
    #[arg(
        long,
        env = "TABANE_CLUSTER",
        default_value = "TABANE",
        value_name = "NAME"
    )]
    pub cluster: String,
}

#[derive(Clone, Args)]
pub struct ServiceSettings {
    /// A host that processes may call, on any port unless one is given. Repeatable.
    #[arg(
        long,
        env = "TABANE_ALLOW_HOST",
        value_name = "HOST",
        value_delimiter = ','
    )]
    pub allow_host: Vec<AllowedHost>,

    /// A JSON file of the headers to add to those calls.
    #[arg(long, env = "TABANE_SERVICE_CREDENTIALS", value_name = "FILE")]
    pub service_credentials: Option<PathBuf>,
}

#[derive(Clone, Args)]
pub struct OidcSettings {
    /// Accept bearer tokens from this OpenID Connect issuer.
    #[arg(
        long,
        env = "TABANE_OIDC_ISSUER",
        value_name = "URL",
        requires = "oidc_audience"
    )]
    pub oidc_issuer: Option<String>,

    /// The audience that they must name.
    #[arg(
        long,
        env = "TABANE_OIDC_AUDIENCE",
        value_name = "NAME",
        requires = "oidc_issuer"
    )]
    pub oidc_audience: Option<String>,

    /// The claim with the user's id.
    #[arg(
        long,
        env = "TABANE_OIDC_USER_CLAIM",
        default_value = "sub",
        value_name = "CLAIM"
    )]
    pub oidc_user_claim: String,

    /// The claim with their roles, such as tabane-operator.
    #[arg(
        long,
        env = "TABANE_OIDC_ROLES_CLAIM",
        default_value = "roles",
        value_name = "CLAIM"
    )]
    pub oidc_roles_claim: String,

    /// The claim with their groups.
    #[arg(
        long,
        env = "TABANE_OIDC_GROUPS_CLAIM",
        default_value = "groups",
        value_name = "CLAIM"
    )]
    pub oidc_groups_claim: String,

    /// The claim with their tenant. Without it, all are in the default tenant.
    #[arg(long, env = "TABANE_OIDC_TENANT_CLAIM", value_name = "CLAIM")]
    pub oidc_tenant_claim: Option<String>,
}

fn parse_origin(text: &str) -> anyhow::Result<HeaderValue> {
    let url = Url::parse(text)
        .ok()
        .filter(|url| url.origin().is_tuple() && url.path() == "/");
    let url = url.ok_or_else(|| {
        anyhow::anyhow!("expected a scheme and a host, such as https://app.example.com")
    })?;
    Ok(url.origin().ascii_serialization().try_into()?)
}
