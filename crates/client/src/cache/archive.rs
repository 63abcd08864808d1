//! A cache as it can be read with no lock, no index and no right to write.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, BufWriter, Read, Seek, SeekFrom, Write};
use std::ops::Range;
use std::path::Path;

use serde::Serialize;

use super::error::{CacheError, Result};
use super::folder::{Folder, IndexState};
use super::record::{Address, BatchRecord, Record, Replies, Table};
use super::{first_format, index, journal};

/// A cache that is open for reading. Its folder may be read-only, of any format so far, or in use, and is not changed.
pub struct Archive {
    folder: Folder,
    /// The cache's journal, if it has one.
    journal: Option<File>,
    /// A scratch journal of what a database held.
    rescued: Option<File>,
    /// By address, and then oldest first.
    places: Vec<Place>,
    damaged_bytes: u64,
    first_format_damage: Option<String>,
}

struct Place {
    address: Address,
    source: Source,
    bytes: Range<u64>,
}

#[derive(Clone, Copy, PartialEq)]
enum Source {
    Journal,
    Rescued,
}

/// What could not be read of a cache.
#[derive(Clone, Debug, thiserror::Error)]
pub enum Damage {
    /// The records in these bytes are lost, and no others. A full disk leaves a few such bytes.
    #[error("{bytes} bytes of its journal cannot be read")]
    Journal {
        /// How many.
        bytes: u64,
    },
    /// The cache is of format 1, where a little damage can cost every record.
    #[error("{0}")]
    FirstFormat(String),
}

/// What a cache holds.
#[derive(Debug, Default, Serialize)]
#[non_exhaustive]
pub struct CacheStats {
    /// Distinct prompts.
    pub entries: u64,
    /// Replies to them.
    pub replies: u64,
    /// Replies by the model that wrote them.
    pub models: BTreeMap<String, u64>,
    /// The prompt tokens of those replies.
    pub prompt_tokens: u64,
    /// Their completion tokens.
    pub completion_tokens: u64,
    /// The size of the folder.
    pub bytes: u64,
}

impl Archive {
    /// Reads what can be read. [`Archive::damage`] tells of the rest.
    pub fn open(path: &Path) -> Result<Self> {
        let folder = Folder(path.into());
        if !folder.holds_a_cache() {
            return Err(CacheError::Missing(path.into()));
        }
        let state = folder.index_state();
        Self::read(folder, state)
    }

    pub(super) fn read(folder: Folder, index_state: IndexState) -> Result<Self> {
        let is_first_format = !folder.has_current_format()? && folder.first_format_database().exists();
        let journal = match File::open(folder.journal()) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => None,
            file => Some(file.map_err(CacheError::at(&folder.journal()))?),
        };
        let mut archive =
            Self { folder, journal, rescued: None, places: Vec::new(), damaged_bytes: 0, first_format_damage: None };
        if is_first_format || index_state == IndexState::Survivor {
            let failed = |error: io::Error| {
                let cause = format!("copying it to {}: {error}", std::env::temp_dir().display());
                io::Error::new(error.kind(), cause)
            };
            archive.rescue(is_first_format, index_state).map_err(failed).map_err(CacheError::at(&archive.folder.0))?;
        }
        for source in [Source::Rescued, Source::Journal] {
            archive.scan(source).map_err(CacheError::at(&archive.folder.journal()))?;
        }
        archive.places.sort_by(|a, b| a.address.cmp(&b.address));
        Ok(archive)
    }

    fn rescue(&mut self, is_first_format: bool, index_state: IndexState) -> io::Result<()> {
        let mut out = BufWriter::new(tempfile::tempfile()?);
        if is_first_format {
            let found = |record: &Record| out.write_all(&journal::line(&record.encode()));
            self.first_format_damage = first_format::read(&self.folder, found)?;
        }
        if index_state == IndexState::Survivor {
            let found = |entry: index::RawEntry| out.write_all(&journal::line(entry.value));
            index::read_copy(&self.folder.index(), &[index::MAIN_TREE], found)?;
        }
        self.rescued.insert(out.into_inner()?).rewind()
    }

    fn scan(&mut self, source: Source) -> io::Result<()> {
        let file = if source == Source::Journal { &self.journal } else { &self.rescued };
        let found = |record: Record, bytes| self.places.push(Place { address: record.address(), source, bytes });
        self.damaged_bytes += file.as_ref().map_or(Ok(0), |file| journal::scan(file, found))?;
        Ok(())
    }

    /// What could not be read, if anything.
    pub fn damage(&self) -> Option<Damage> {
        let in_journal = (self.damaged_bytes > 0).then_some(Damage::Journal { bytes: self.damaged_bytes });
        self.first_format_damage.clone().map(Damage::FirstFormat).or(in_journal)
    }

    /// Counts every reply.
    pub fn stats(&mut self) -> Result<CacheStats> {
        let mut stats = CacheStats { bytes: self.folder.bytes(), ..CacheStats::default() };
        for prompt in self.prompts() {
            stats.entries += 1;
            for reply in prompt?.replies {
                stats.replies += 1;
                stats.prompt_tokens = stats.prompt_tokens.saturating_add(reply.prompt_tokens);
                stats.completion_tokens = stats.completion_tokens.saturating_add(reply.completion_tokens);
                *stats.models.entry(reply.model).or_default() += 1;
            }
        }
        Ok(stats)
    }

    pub(crate) fn open_batches(&mut self) -> Result<Vec<BatchRecord>> {
        self.table(Table::Batches).filter_map(|record| record.map(Record::into_open_batch).transpose()).collect()
    }

    pub(super) fn prompts(&mut self) -> impl Iterator<Item = Result<Replies>> {
        self.table(Table::Prompts).filter_map(|record| record.map(Record::into_replies).transpose())
    }

    /// One record for each address, in their order.
    pub(super) fn records(&mut self) -> impl Iterator<Item = Result<Record>> {
        self.by_address().filter_map(|places| self.sum(places).transpose())
    }

    /// The records of which the journal lacks all or a part.
    pub(super) fn missing_from_journal(&mut self) -> impl Iterator<Item = Result<Record>> {
        let missing = |places: &[Place]| {
            let (rescued, journal) = places.split_at(places.partition_point(|place| place.source == Source::Rescued));
            let Some(rescued) = self.sum(rescued)? else { return Ok(None) };
            let is_news = self.sum(journal)?.is_none_or(|mut held| held.absorb(rescued.clone()));
            Ok(is_news.then_some(rescued))
        };
        self.by_address().filter_map(move |places| missing(places).transpose())
    }

    fn table(&self, table: Table) -> impl Iterator<Item = Result<Record>> {
        let own = self.by_address().filter(move |places| places[0].address[0] == table as u8);
        own.filter_map(|places| self.sum(places).transpose())
    }

    fn by_address(&self) -> impl Iterator<Item = &[Place]> {
        self.places.chunk_by(|a, b| a.address == b.address)
    }

    fn sum(&self, places: &[Place]) -> Result<Option<Record>> {
        let mut sum = None::<Record>;
        for place in places {
            let record = self.load(place).map_err(|error| CacheError::Io(self.folder.journal(), error))?;
            match &mut sum {
                Some(sum) => drop(sum.absorb(record)),
                None => sum = Some(record),
            }
        }
        Ok(sum)
    }

    /// It moves the file's position, which is why the methods that reach it take `&mut self`.
    fn load(&self, place: &Place) -> io::Result<Record> {
        let file = if place.source == Source::Journal { &self.journal } else { &self.rescued };
        let mut file = file.as_ref().ok_or(io::ErrorKind::NotFound)?;
        let mut json = vec![0; (place.bytes.end - place.bytes.start) as usize];
        file.seek(SeekFrom::Start(place.bytes.start))?;
        file.read_exact(&mut json)?;
        Ok(serde_json::from_slice(&json)?)
    }
}
