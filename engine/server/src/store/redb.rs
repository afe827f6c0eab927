//! The embedded store: one redb file in the data folder.

use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, PoisonError, RwLock};

use anyhow::{Context, bail};
use redb::{
    Database, DatabaseError, ReadableDatabase, ReadableTable, StorageError, TableDefinition,
};
use tabane_runtime::store::key_value::{Backend, Batch};
use tabane_runtime::{BoxFuture, Error, ErrorCode, Result};

const FILE_NAME: &str = "tabane.redb";
const TABLE: TableDefinition<&[u8], &[u8]> = TableDefinition::new("tabane");
const CACHE_BYTES: usize = 256 << 20;

#[derive(Clone)]
pub struct Redb(Arc<File>);

/// After a failure to read or write, as on a full disk, redb refuses everything until the file is opened again.
struct File {
    path: PathBuf,
    database: RwLock<Option<Database>>,
    has_failed: AtomicBool,
}

fn open_database(path: &Path) -> Result<Database, DatabaseError> {
    Database::builder().set_cache_size(CACHE_BYTES).create(path)
}

impl File {
    fn with_database<T>(
        &self,
        work: impl FnOnce(&Database) -> Result<T, redb::Error>,
    ) -> Result<T, redb::Error> {
        if self.has_failed.load(Ordering::Relaxed) {
            self.reopen()?;
        }
        let database = self.database.read().unwrap_or_else(PoisonError::into_inner);
        let outcome = database.as_ref().map_or(Err(redb::Error::PreviousIo), work);
        if let Err(redb::Error::Io(_) | redb::Error::PreviousIo) = outcome {
            self.has_failed.store(true, Ordering::Relaxed);
        }
        outcome
    }

    fn reopen(&self) -> Result<(), DatabaseError> {
        let mut database = self
            .database
            .write()
            .unwrap_or_else(PoisonError::into_inner);
        if self.has_failed.load(Ordering::Relaxed) {
            // The old one holds the file's lock.
            *database = None;
            *database = Some(open_database(&self.path)?);
            self.has_failed.store(false, Ordering::Relaxed);
        }
        Ok(())
    }
}

impl Redb {
    /// Creates the folder and the file if need be, and repairs the file after a crash.
    pub fn open(folder: &Path) -> anyhow::Result<Self> {
        let mut builder = std::fs::DirBuilder::new();
        #[cfg(unix)]
        std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
        (builder.recursive(true).create(folder))
            .with_context(|| format!("cannot create the folder {}", folder.display()))?;

        let path = folder.join(FILE_NAME);
        let database = match open_database(&path) {
            Err(DatabaseError::DatabaseAlreadyOpen) => bail!(
                "another process is using {}; stop it, or choose another folder with --data",
                folder.display()
            ),
            opened => opened.with_context(|| format!("cannot open {}", path.display()))?,
        };
        let transaction = database.begin_write()?;
        transaction.open_table(TABLE)?;
        transaction.commit()?;
        Ok(Self(Arc::new(File {
            path,
            database: Some(database).into(),
            has_failed: false.into(),
        })))
    }

    pub fn exists_in(folder: &Path) -> bool {
        folder.join(FILE_NAME).exists()
    }

    fn on_thread<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Database) -> Result<T, redb::Error> + Send + 'static,
    ) -> BoxFuture<'_, Result<T>> {
        let file = self.0.clone();
        Box::pin(async move {
            let outcome = tokio::task::spawn_blocking(move || file.with_database(work)).await;
            outcome
                .map_err(Error::storage)?
                .map_err(|error| match error {
                    redb::Error::Io(cause) if cause.kind() == std::io::ErrorKind::StorageFull => {
                        Error::new(ErrorCode::StorageFull, "the disk is full")
                    }
                    error => Error::storage(error),
                })
        })
    }
}

impl Backend for Redb {
    fn get(&self, keys: Vec<Vec<u8>>) -> BoxFuture<'_, Result<Vec<Option<Vec<u8>>>>> {
        self.on_thread(move |database| {
            let table = database.begin_read()?.open_table(TABLE)?;
            keys.iter()
                .map(|key| Ok(table.get(&key[..])?.map(|value| value.value().to_vec())))
                .collect()
        })
    }

    fn scan(
        &self,
        range: Range<Vec<u8>>,
        descending: bool,
        limit: usize,
    ) -> BoxFuture<'_, Result<Vec<(Vec<u8>, Vec<u8>)>>> {
        self.on_thread(move |database| {
            let table = database.begin_read()?.open_table(TABLE)?;
            let entries = table.range(&range.start[..]..&range.end[..])?.map(|entry| {
                entry.map(|(key, value)| (key.value().to_vec(), value.value().to_vec()))
            });
            let entries: Result<_, StorageError> = if descending {
                entries.rev().take(limit).collect()
            } else {
                entries.take(limit).collect()
            };
            Ok(entries?)
        })
    }

    fn write(&self, batch: Batch) -> BoxFuture<'_, Result<Vec<usize>>> {
        self.on_thread(move |database| {
            // By default, redb's commit returns once the data is on disk.
            let transaction = database.begin_write()?;
            let mut table = transaction.open_table(TABLE)?;
            let mut conflicts = Vec::new();
            for (position, expectation) in batch.expectations.iter().enumerate() {
                let found = table.get(&expectation.key[..])?;
                if !expectation.holds(found.as_ref().map(|found| found.value())) {
                    conflicts.push(position);
                }
            }
            if !conflicts.is_empty() || batch.writes.is_empty() {
                return Ok(conflicts);
            }
            for (key, value) in &batch.writes {
                match value {
                    Some(value) => table.insert(&key[..], &value[..])?,
                    None => table.remove(&key[..])?,
                };
            }
            drop(table);
            transaction.commit()?;
            Ok(conflicts)
        })
    }
}
