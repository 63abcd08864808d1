//! Every reply ever bought, by prompt. Each goes first into a journal, and then into an index that is rebuilt from the
//! journal whenever there is any doubt about it.

mod archive;
mod error;
mod first_format;
mod folder;
mod index;
mod journal;
mod record;
#[cfg(test)]
mod tests;
mod transfer;

use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};

pub use archive::{Archive, CacheStats, Damage};
pub use error::CacheError;
use error::Result;
use folder::{Folder, IndexState};
use index::Index;
use journal::Journal;
pub use record::Reply;
pub(crate) use record::{BatchLine, BatchRecord, SetAside, Wanted};
use record::{Record, Replies, Table};

use crate::prompt::Key;

/// A folder of paid replies, which one process at a time can write to. A reply survives a kill once it is stored.
pub struct Cache {
    folder: Folder,
    journal: Journal,
    /// `None` once it has failed to keep up with the journal.
    index: Option<Index>,
    is_synced: bool,
    _lock: File,
}

/// A prompt's replies after some were added.
pub(crate) struct Stored {
    pub replies: Vec<Reply>,
    /// How many of them the cache did not have before.
    pub new_replies: usize,
}

impl Cache {
    /// Creates the folder if need be. An older format is migrated, and damage is mended as far as it can be.
    pub fn open(path: impl Into<PathBuf>) -> Result<Self> {
        let folder = Folder(path.into());
        let lock = folder.lock()?;
        let has_current_format = folder.has_current_format()?;
        let state = folder.index_state();
        let index = match (has_current_format && state == IndexState::Current).then(|| Index::open(&folder.index())) {
            Some(Ok(index)) => index,
            _ => rebuild(&folder, state)?,
        };
        folder.mark_open()?;
        if !has_current_format {
            folder.write_format()?;
        }
        let journal = Journal::open(&folder.journal()).map_err(CacheError::at(&folder.journal()))?;
        Ok(Self { folder, journal, index: Some(index), is_synced: true, _lock: lock })
    }

    /// Whether the folder holds a cache.
    pub fn exists(path: &Path) -> bool {
        Folder(path.into()).holds_a_cache()
    }

    /// Whether it holds a cache that opening would not migrate.
    pub fn is_current(path: &Path) -> bool {
        Folder(path.into()).has_current_format().unwrap_or(false)
    }

    /// The files and folders that a cache in this folder keeps, whether or not they exist yet.
    pub fn own_files(path: &Path) -> impl Iterator<Item = PathBuf> {
        Folder(path.into()).own_files().into_iter()
    }

    /// One of the models that wrote its replies, as the server named it.
    pub fn some_model(&self) -> Option<String> {
        let prompt = self.table(Table::Prompts).ok()?.next()?.ok()?.into_replies()?;
        Some(prompt.replies.into_iter().next()?.model)
    }

    /// How many batches it is waiting for.
    pub fn count_open_batches(&self) -> Result<usize> {
        Ok(self.open_batches()?.len())
    }

    /// Returns once everything would survive a power cut too.
    pub fn sync(&mut self) -> Result<()> {
        if !self.is_synced {
            self.journal.sync().map_err(CacheError::at(&self.folder.journal()))?;
            self.is_synced = true;
        }
        Ok(())
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.index.as_ref().is_some_and(Index::is_empty)
    }

    pub(crate) fn replies(&self, key: &Key) -> Result<Vec<Reply>> {
        let held = self.get(&Table::Prompts.address(&key.0))?.and_then(Record::into_replies);
        Ok(held.map(|held| held.replies).unwrap_or_default())
    }

    /// A reply whose id is there already is not added, but may be set aside in this way.
    pub(crate) fn add_replies(&mut self, key: Key, replies: Vec<Reply>) -> Result<Stored> {
        if replies.is_empty() {
            return Ok(Stored { replies: self.replies(&key)?, new_replies: 0 });
        }
        self.add(Record::Prompt(Replies { key, replies }))
    }

    pub(crate) fn batch_line(&self, custom_id: &str) -> Result<Option<BatchLine>> {
        Ok(self.get(&Table::Lines.address(custom_id.as_bytes()))?.and_then(Record::into_line))
    }

    pub(crate) fn batch_lines(&self) -> Result<impl Iterator<Item = Result<BatchLine>>> {
        Ok(self.table(Table::Lines)?.filter_map(|record| record.map(Record::into_line).transpose()))
    }

    pub(crate) fn add_batch_line(&mut self, line: BatchLine) -> Result<()> {
        self.add(Record::Line(line)).map(drop)
    }

    pub(crate) fn open_batches(&self) -> Result<Vec<BatchRecord>> {
        self.table(Table::Batches)?.filter_map(|record| record.map(Record::into_open_batch).transpose()).collect()
    }

    /// Waits for the disk, since the next step with a batch cannot be undone.
    pub(crate) fn save_batch(&mut self, batch: &BatchRecord) -> Result<()> {
        self.add(Record::Batch(batch.clone()))?;
        self.sync()
    }

    fn add(&mut self, record: Record) -> Result<Stored> {
        let count = |record: &Record| if let Record::Prompt(prompt) = record { prompt.replies.len() } else { 0 };
        let (address, json) = (record.address(), record.encode());
        let held = match self.get(&address) {
            Ok(held) => held,
            Err(error) => {
                // What was paid for is kept even so.
                self.index = None;
                return self.write_to_journal(&json).and(Err(error));
            }
        };
        let before = held.as_ref().map_or(0, count);
        let sum = match held {
            None => {
                self.write_to_journal(&json)?;
                self.write_to_index(&address, json)?;
                record
            }
            Some(mut sum) => {
                if sum.absorb(record) {
                    self.write_to_journal(&json)?;
                    self.write_to_index(&address, sum.encode())?;
                }
                sum
            }
        };
        let replies = sum.into_replies().map(|sum| sum.replies).unwrap_or_default();
        Ok(Stored { new_replies: replies.len() - before, replies })
    }

    fn write_to_journal(&mut self, json: &[u8]) -> Result<()> {
        self.is_synced = false;
        self.journal.append(json).map_err(|error| CacheError::Io(self.folder.journal(), error))
    }

    fn write_to_index(&mut self, address: &[u8], json: Vec<u8>) -> Result<()> {
        let written = self.index()?.set(address, json).map_err(|error| self.index_failed(error));
        written.inspect_err(|_| self.index = None)
    }

    fn get(&self, address: &[u8]) -> Result<Option<Record>> {
        self.index()?.get(address).map_err(|error| self.index_failed(error))
    }

    fn table(&self, table: Table) -> Result<impl Iterator<Item = Result<Record>>> {
        Ok(self.index()?.table(table).map(|record| record.map_err(|error| self.index_failed(error))))
    }

    fn index(&self) -> Result<&Index> {
        self.index.as_ref().ok_or_else(|| self.index_failed(io::Error::other("an earlier write failed")))
    }

    fn index_failed(&self, error: io::Error) -> CacheError {
        CacheError::Io(self.folder.index(), error)
    }
}

impl Drop for Cache {
    /// A failure here only means that the next open rebuilds the index.
    fn drop(&mut self) {
        let _ = self.sync();
        if let Some(Ok(())) = self.index.take().map(Index::close) {
            let _ = self.folder.mark_closed();
        }
    }
}

/// Nothing is removed until the journal has all that could be read.
fn rebuild(folder: &Folder, state: IndexState) -> Result<Index> {
    let mut archive = Archive::read(Folder(folder.0.clone()), state)?;
    if let Some(Damage::FirstFormat(what)) = archive.damage() {
        return Err(CacheError::DamagedFirstFormat { folder: folder.0.clone(), what });
    }
    let (journal_path, index_path) = (folder.journal(), folder.index());
    let mut journal = Journal::open(&journal_path).map_err(CacheError::at(&journal_path))?;
    let mut rescued = 0;
    for record in archive.missing_from_journal() {
        journal.append(&record?.encode()).map_err(CacheError::at(&journal_path))?;
        rescued += 1;
    }
    if rescued > 0 {
        journal.sync().map_err(CacheError::at(&journal_path))?;
        tracing::info!("copied {rescued} records from the cache's database into {}", journal_path.display());
    }
    if let Some(damage) = archive.damage().filter(|_| state != IndexState::Survivor) {
        tracing::warn!("the cache in {} is damaged: {damage}; the rest is in use", folder.0.display());
    }

    folder.mark_open()?;
    folder.remove_index()?;
    let index = Index::open(&index_path).map_err(CacheError::at(&index_path))?;
    for record in archive.records() {
        let record = record?;
        index.set(&record.address(), record.encode()).map_err(CacheError::at(&index_path))?;
    }
    Ok(index)
}
