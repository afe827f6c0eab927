//! Stands between servers and Postgres, so that their connections can be cut at any byte.

use percent_encoding::percent_decode_str;
use tempfile::TempDir;
use tokio::net::{UnixListener, UnixStream};
use tokio::sync::watch;

const SOCKET: &str = ".s.PGSQL.5432";

pub struct Relay {
    pub url: String,
    cuts: watch::Sender<()>,
    _folder: TempDir,
}

impl Relay {
    /// The URL's host is the folder of a socket.
    pub fn to(url: &str) -> Self {
        let host = url.split_once('@').unwrap().1.split_once(':').unwrap().0;
        let target = format!("{}/{SOCKET}", percent_decode_str(host).decode_utf8_lossy());
        let (folder, cuts) = (TempDir::new_in("/tmp").unwrap(), watch::Sender::new(()));
        let listener = UnixListener::bind(folder.path().join(SOCKET)).unwrap();
        let relay = Self {
            url: url.replace(host, &folder.path().to_str().unwrap().replace('/', "%2F")),
            cuts: cuts.clone(),
            _folder: folder,
        };
        tokio::spawn(async move {
            loop {
                let (mut near, _) = listener.accept().await.unwrap();
                let (Ok(mut far), mut cut) = (UnixStream::connect(&target).await, cuts.subscribe())
                else {
                    continue;
                };
                tokio::spawn(async move {
                    tokio::select! {
                        _ = tokio::io::copy_bidirectional(&mut near, &mut far) => {}
                        _ = cut.changed() => {}
                    }
                });
            }
        });
        relay
    }

    pub fn cut(&self) {
        self.cuts.send_replace(());
    }
}
