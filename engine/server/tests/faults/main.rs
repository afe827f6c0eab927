//! Real servers under load are killed, cut off and starved of disk, and then every acknowledged command is audited.
//!
//! `FAULTS` is how many faults each test brings about.

mod load;
mod relay;
#[path = "../support/mod.rs"]
mod support;

use std::fs::File;
use std::path::PathBuf;
use std::process::Stdio;
use std::time::Duration;

use load::{Addresses, Load};
use relay::Relay;
use support::PASSWORD;
use support::process::{Process, tabane};
use tabane_postgres::scratch::Scratch;
use tokio::task::block_in_place;

fn faults(usually: usize) -> usize {
    std::env::var("FAULTS").map_or(usually, |count| count.parse().unwrap())
}

struct Servers {
    flags: [String; 2],
    running: Vec<Process>,
    addresses: Addresses,
}

impl Servers {
    fn start(count: usize, flags: [&str; 2]) -> Self {
        let mut servers = Self {
            flags: flags.map(str::to_owned),
            running: Vec::new(),
            addresses: Addresses::default(),
        };
        (0..count).for_each(|_| servers.add());
        servers
    }

    fn add(&mut self) {
        // Every fault is logged as an error.
        let mut command = tabane(&["serve", &self.flags[0], &self.flags[1]]);
        (command.env("TABANE_ADMIN_PASSWORD", PASSWORD)).stderr(Stdio::null());
        let server = block_in_place(|| Process::start(&mut command));
        self.addresses.lock().unwrap().push(server.url.clone());
        self.running.push(server);
    }

    /// Kills the oldest as `kill -9` does, and starts another.
    fn replace_one(&mut self) {
        self.addresses.lock().unwrap().remove(0);
        let mut killed = self.running.remove(0);
        assert_eq!(
            killed.child.try_wait().unwrap(),
            None,
            "it had stopped by itself"
        );
        drop(killed);
        self.add();
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn three_servers_on_postgres_lose_nothing() {
    let mut postgres = Scratch::start();
    let relay = Relay::to(&postgres.url());
    let mut servers = Servers::start(3, ["--database-url", &relay.url]);
    let load = Load::start(servers.addresses.clone()).await;
    for fault in 0..faults(6) {
        load.go_on().await;
        match fault % 3 {
            0 => servers.replace_one(),
            1 => relay.cut(),
            _ => block_in_place(|| {
                postgres.crash();
                postgres.resume();
            }),
        }
    }
    load.finish().await.audit().await;
}

#[tokio::test(flavor = "multi_thread")]
async fn the_embedded_store_loses_nothing() {
    let folder = tempfile::tempdir().unwrap();
    let mut servers = Servers::start(1, ["--data", folder.path().to_str().unwrap()]);
    let load = Load::start(servers.addresses.clone()).await;
    for _ in 0..faults(4) {
        load.go_on().await;
        servers.replace_one();
    }
    load.finish().await.audit().await;
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "it fills the file system of SMALL_DISK, which `make soak-disk` mounts"]
async fn a_full_disk_loses_nothing_and_needs_no_restart() {
    let disk = PathBuf::from(std::env::var("SMALL_DISK").unwrap());
    let (data, ballast) = (disk.join("data"), disk.join("ballast"));
    let mut servers = Servers::start(1, ["--data", data.to_str().unwrap()]);
    let load = Load::start(servers.addresses.clone()).await;
    for fault in 0..faults(2) {
        load.go_on().await;
        let mut file = File::create(&ballast).unwrap();
        let full = block_in_place(|| std::io::copy(&mut std::io::repeat(1), &mut file));
        assert_eq!(full.unwrap_err().kind(), std::io::ErrorKind::StorageFull);
        load.meet_full_disk().await;
        tokio::time::sleep(Duration::from_millis(200)).await;
        file.set_len(0).unwrap();
        if fault % 2 == 1 {
            servers.replace_one();
        }
    }
    let finished = load.finish().await;
    servers.replace_one();
    finished.audit().await;
}
