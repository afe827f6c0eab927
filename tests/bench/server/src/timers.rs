//! Many timers that are due at the same moment. It prints its lines as `load` does.

use std::cell::Cell;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use futures_util::future::try_join_all;
use serde_json::json;
use tabane_runtime::{Environment, SystemEnvironment};

use crate::client::Server;

/// Starts instances whose timers are due after a time, and gives that moment.
async fn start(server: &Server, count: u64, after: Duration) -> Result<Instant> {
    let (due, left) = (Instant::now() + after, Cell::new(count));
    let date = SystemEnvironment
        .now()
        .plus_millis(after.as_millis().try_into()?);
    let variables = json!({ "due": date.to_string() });
    let client = async |_| {
        while let Some(fewer) = left.get().checked_sub(1) {
            left.set(fewer);
            server.start("timer", &variables).await?;
        }
        anyhow::Ok(())
    };
    try_join_all((0..crate::CLIENTS).map(client)).await?;
    Ok(due)
}

pub async fn run(url: &str, count: u64) -> Result<()> {
    let server = Server::at(url)?;
    server.deploy("timer").await?;
    // Two tenths warm it up, and the second tells how long starting all will take.
    let (tenth, mut taken) = (count / 10, Duration::ZERO);
    for _ in 0..2 {
        taken = start(&server, tenth, Duration::from_secs(1))
            .await?
            .elapsed();
        server.drained().await?;
    }
    let due = start(&server, count, (taken + Duration::from_secs(1)) * 12).await?;
    ensure!(Instant::now() < due, "the timers were not all set in time");
    tokio::time::sleep_until(due.into()).await;
    println!("{{}}");
    server.drained().await?;
    let (seconds, stored) = (due.elapsed().as_secs_f64(), count + 2 * tenth);
    println!(
        "{}",
        json!({ "instances": count, "seconds": seconds, "stored": stored })
    );
    std::io::stdin().read_line(&mut String::new())?;
    server.check_ended(stored).await
}
