//! `tabane serve`.

use std::process::ExitCode;

use serde_json::json;

use super::Output;
use crate::Server;
use crate::settings::Settings;

/// Listens from the moment of the call, and not only once the future is polled.
fn stop_signal() -> std::io::Result<impl Future> {
    #[cfg(unix)]
    {
        use tokio::signal::unix::{SignalKind, signal};
        let mut interrupt = signal(SignalKind::interrupt())?;
        let mut terminate = signal(SignalKind::terminate())?;
        Ok(async move {
            tokio::select! {
                _ = interrupt.recv() => {}
                _ = terminate.recv() => {}
            }
        })
    }
    #[cfg(not(unix))]
    Ok(tokio::signal::ctrl_c())
}

pub async fn serve(settings: Settings, output: Output) -> anyhow::Result<ExitCode> {
    let log = tracing_subscriber::fmt()
        .with_writer(std::io::stderr)
        .with_max_level(settings.log_level);
    if output.json {
        log.json().flatten_event(true).init();
    } else {
        log.with_target(false).init();
    }
    if !settings.listen.ip().is_loopback() && settings.tls_cert.is_none() && !settings.behind_proxy
    {
        tracing::warn!("without --tls-cert, passwords cross the network unencrypted");
    }

    // Many systems start a process with room for 1,024 files, which is fewer than the requests that it takes.
    if let Err(error) = rlimit::increase_nofile_limit(u64::MAX) {
        tracing::warn!(cause = %error, "cannot raise the limit on open files");
    }

    let server = Server::start(settings).await?;
    let stop = stop_signal()?;
    let mut text = format!("Listening on {}", server.url);
    if let Some(password) = &server.generated_password {
        text +=
            &format!("\nCreated the user admin. Its password is shown only this once: {password}");
    }
    output.print(
        &text,
        &json!({ "url": server.url, "adminPassword": server.generated_password }),
    );

    stop.await;
    tracing::info!("shutting down");
    server.stop().await?;
    Ok(ExitCode::SUCCESS)
}
