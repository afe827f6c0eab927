//! Versions of processes in IndexedDB. Each has a small label, so that listing them reads no definition.

use serde_json::{Value, json};
use tabane_runtime::Result;
use tabane_runtime::store::key_value::{Backend, Batch};

use crate::document::Document;
use crate::storage;

const DATABASE: &str = "tabane-library";
const LABEL: u8 = 0;
const TEXT: u8 = 1;

#[derive(Clone, PartialEq)]
pub struct Version {
    /// Milliseconds since 1970 in the upper bits, and chance in the lowest 16.
    stamp: u64,
    label: Value,
}

impl Version {
    pub fn process(&self) -> &str {
        self.label["id"].as_str().unwrap_or_default()
    }

    pub fn title(&self) -> &str {
        self.label["title"].as_str().unwrap_or_default()
    }

    pub fn steps(&self) -> usize {
        self.label["steps"].as_u64().unwrap_or(0) as usize
    }

    pub fn kept_at(&self) -> f64 {
        (self.stamp >> 16) as f64
    }

    fn key(&self, part: u8) -> Vec<u8> {
        [&[part][..], &self.stamp.to_be_bytes()].concat()
    }
}

pub struct Shelf(Box<dyn Backend>);

impl Shelf {
    pub async fn open() -> Result<Self> {
        Ok(Self(storage::open(DATABASE, Box::new(|| ())).await?.0))
    }

    /// The newest comes first.
    pub async fn versions(&self) -> Result<Vec<Version>> {
        let labels = self.0.scan(vec![LABEL]..vec![TEXT], true, 1 << 24).await?;
        let version = |(key, label): (Vec<u8>, Vec<u8>)| {
            let label = serde_json::from_str(&String::from_utf8_lossy(&label)).ok()?;
            Some(Version {
                stamp: u64::from_be_bytes(*key.last_chunk()?),
                label,
            })
        };
        Ok(labels.into_iter().filter_map(version).collect())
    }

    /// Nothing if it has been deleted.
    pub async fn text(&self, version: &Version) -> Result<Option<String>> {
        let stored = self.0.get(vec![version.key(TEXT)]).await?.pop().flatten();
        Ok(stored.map(|bytes| String::from_utf8_lossy(&bytes).into_owned()))
    }

    /// Adds a version, unless the very same is there. Says whether it did.
    pub async fn keep(&self, document: &Document) -> Result<bool> {
        let (process, text) = (document.root(), document.to_stored());
        let label = json!({
            "id": process.id(),
            "title": document.title(process),
            "steps": document.steps_within(process.key),
            "length": text.len(),
        });
        for version in self.versions().await? {
            if version.label == label && self.text(&version).await?.as_ref() == Some(&text) {
                return Ok(false);
            }
        }
        let version = Version {
            stamp: (js_sys::Date::now() as u64) << 16 | storage::random() >> 48,
            label,
        };
        let label = version.label.to_string();
        self.write(vec![
            (version.key(LABEL), Some(label.into())),
            (version.key(TEXT), Some(text.into())),
        ])
        .await?;
        Ok(true)
    }

    pub async fn delete(&self, version: &Version) -> Result {
        self.write(vec![(version.key(LABEL), None), (version.key(TEXT), None)])
            .await
    }

    async fn write(&self, writes: Vec<(Vec<u8>, Option<Vec<u8>>)>) -> Result {
        self.0
            .write(Batch {
                expectations: Vec::new(),
                writes,
            })
            .await
            .map(drop)
    }
}
