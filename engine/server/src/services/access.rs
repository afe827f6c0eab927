//! Which hosts processes may call, and with what credentials.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::str::FromStr;

use anyhow::{Context, anyhow, ensure};
use reqwest::Url;
use reqwest::header::{HeaderMap, HeaderName, HeaderValue};
use serde::Deserialize;

/// Shorter header values, such as an API's version, are no secrets, and blanking them would garble answers.
const SHORTEST_SECRET: usize = 12;

/// `host` or `host:port`.
#[derive(Clone, Debug)]
pub struct AllowedHost {
    host: String,
    port: Option<u16>,
}

impl FromStr for AllowedHost {
    type Err = anyhow::Error;

    fn from_str(text: &str) -> anyhow::Result<Self> {
        // Read as a URL's host is, so that two spellings of one host compare equal.
        let url = Url::parse(&format!("http://{text}")).ok();
        let url = (url.filter(|_| !text.contains(['/', '\\', '@', '*', '?', '#'])))
            .context("expected a host with an optional port, such as api.example.com:8443")?;
        let has_port = text.rsplit(']').next().is_some_and(|end| end.contains(':'));
        Ok(Self {
            host: url.host_str().unwrap_or_default().to_owned(),
            port: url.port_or_known_default().filter(|_| has_port),
        })
    }
}

impl AllowedHost {
    pub fn admits(&self, url: &Url) -> bool {
        matches!(url.scheme(), "http" | "https")
            && url.host_str() == Some(&self.host)
            && (self.port.is_none() || self.port == url.port_or_known_default())
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Entry {
    origin: String,
    #[serde(default)]
    tenant: String,
    headers: BTreeMap<String, String>,
}

/// Headers that are added to one tenant's calls to one origin.
#[derive(Default)]
pub struct Credentials {
    headers: BTreeMap<(String, String), HeaderMap>,
    secrets: Vec<String>,
}

/// A secret as it is, in JSON, and in a URL.
fn spellings(secret: &str) -> BTreeSet<String> {
    let quoted = serde_json::Value::from(secret).to_string();
    let in_json = &quoted[1..quoted.len() - 1];
    let in_url = form_urlencoded::byte_serialize(secret.as_bytes()).collect();
    [
        secret.into(),
        in_json.into(),
        in_json.replace('/', "\\/"),
        in_url,
    ]
    .into()
}

impl Credentials {
    pub fn read(path: &Path) -> anyhow::Result<Self> {
        let text = std::fs::read_to_string(path)?;
        // The parser's own message might quote a secret.
        let entries: Vec<Entry> = serde_json::from_str(text.trim_start_matches('\u{feff}')).map_err(|error| {
            anyhow!("line {}: expected a list of objects with `origin`, `headers` and perhaps `tenant`", error.line())
        })?;
        let mut credentials = Self::default();
        for Entry {
            origin,
            tenant,
            headers,
        } in entries
        {
            let url = Url::parse(&origin).context("an origin is not a URL")?;
            ensure!(
                url.origin().is_tuple() && url.path() == "/",
                "an origin must have only a scheme, a host and a port"
            );
            let known = credentials
                .headers
                .entry((tenant, url.origin().ascii_serialization()))
                .or_default();
            for (name, text) in headers {
                let mut value = HeaderValue::try_from(&text)?;
                value.set_sensitive(true);
                known.insert(HeaderName::try_from(name)?, value);
                let secret = text
                    .rsplit(' ')
                    .next()
                    .filter(|secret| secret.len() >= SHORTEST_SECRET);
                credentials
                    .secrets
                    .extend(secret.into_iter().flat_map(spellings));
            }
        }
        Ok(credentials)
    }

    pub fn headers(&self, tenant: &str, url: &Url) -> HeaderMap {
        let key = (tenant.to_owned(), url.origin().ascii_serialization());
        self.headers.get(&key).cloned().unwrap_or_default()
    }

    /// Services do quote the key that they were sent, and their answers go into history.
    pub fn redact(&self, text: &str) -> String {
        let blank = |text: String, secret: &String| text.replace(secret, "[redacted]");
        self.secrets.iter().fold(text.to_owned(), blank)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_host_admits_itself_alone() {
        for (allowed, url, is_admitted) in [
            ("API.example", "https://api.example:8443/a", true),
            ("api.example:80", "http://api.example/", true),
            ("api.example:80", "https://api.example/", false),
            ("api.example", "https://api.example.other.example/", false),
            ("api.example", "https://api.example@other.example/", false),
            ("api.example", "ftp://api.example/", false),
            ("[::1]", "http://[0:0::1]:81/", true),
            ("[::1]:82", "http://[::1]:81/", false),
        ] {
            let host: AllowedHost = allowed.parse().unwrap();
            assert_eq!(
                host.admits(&url.parse().unwrap()),
                is_admitted,
                "{allowed} {url}"
            );
        }
        for text in ["", "https://api.example", "*.example", "api.example:port"] {
            assert!(text.parse::<AllowedHost>().is_err(), "{text}");
        }
    }
}
