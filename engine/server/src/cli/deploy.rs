//! `tabane deploy`.

use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Duration;

use anyhow::{Context, bail};
use clap::Args;
use reqwest::multipart::{Form, Part};
use reqwest::{Client, redirect};
use serde_json::Value;

use super::{Output, check, plain, with_progress};

const SERVER_PATIENCE: Duration = Duration::from_secs(300);

#[derive(Args)]
pub struct Deploy {
    file: PathBuf,

    /// The server's address.
    #[arg(long, env = "TABANE_URL", default_value = "http://127.0.0.1:8080")]
    url: String,

    /// USER, or TENANT/USER, whose password is in TABANE_PASSWORD. TABANE_TOKEN serves instead.
    #[arg(long, env = "TABANE_USER", default_value = "admin")]
    user: String,
}

impl Deploy {
    pub async fn run(self, output: Output) -> anyhow::Result<ExitCode> {
        let resources = check::load_valid(&self.file)?.resources;
        let name = self
            .file
            .file_name()
            .unwrap_or_default()
            .to_string_lossy()
            .into_owned();
        let url = format!(
            "{}/process-api/repository/deployments",
            self.url.trim_end_matches('/')
        );
        let client = Client::builder()
            .redirect(redirect::Policy::none())
            .no_proxy()
            .timeout(SERVER_PATIENCE)
            .build()?;
        let stem = name.split('.').find(|part| !part.is_empty());
        let mut form = Form::new().percent_encode_noop();
        if let Some(stem) = stem {
            form = form.text("deploymentName", stem.to_owned());
        }
        for resource in resources {
            let part = Part::bytes(resource.content.to_vec());
            form = form.part("file", part.file_name(resource.name.to_string()));
        }
        let request = client.post(url).multipart(form);
        let request = match (
            std::env::var("TABANE_TOKEN"),
            std::env::var("TABANE_PASSWORD"),
        ) {
            (Ok(token), _) => request.bearer_auth(token),
            (_, Ok(password)) => request.basic_auth(&self.user, Some(password)),
            _ => bail!("set TABANE_TOKEN or TABANE_PASSWORD"),
        };
        let response = with_progress("Deploying", request.send())
            .await
            .context("cannot reach the server")?;
        let status = response.status();
        let body: Value = response
            .json()
            .await
            .with_context(|| format!("the server answered {status}"))?;
        let field = |name| plain(body[name].as_str().unwrap_or_default());
        if !status.is_success() {
            bail!("the server answered {status}: {}", field("exception"));
        }
        output.print(
            &format!("Deployed {name} as deployment {}", field("id")),
            &body,
        );
        Ok(ExitCode::SUCCESS)
    }
}
