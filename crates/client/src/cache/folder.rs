//! The names in a cache's folder, its lock, its format, and the checksums that say whether its index can be trusted.

use std::fs::{self, File, TryLockError};
use std::io;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use walkdir::WalkDir;

use super::error::{CacheError, Result};

const FORMAT: u64 = 2;
const FORMAT_FILE: &str = "format-version";
const CHECKSUMS_FILE: &str = "sled-index.checksums";

pub struct Folder(pub PathBuf);

/// Of the files as they were at a clean close.
#[derive(Serialize, Deserialize)]
struct Checksums {
    index: String,
    journal: String,
}

/// sled panics on some damage and silently drops entries on other, so it opens only files that it closed itself.
#[derive(Clone, Copy, PartialEq)]
pub enum IndexState {
    /// It and the journal are as they were closed.
    Current,
    /// The journal has changed or is gone, so it may hold what the journal has lost.
    Survivor,
    /// It was never closed, or has changed since.
    Untrusted,
}

impl Folder {
    pub fn journal(&self) -> PathBuf {
        self.0.join("replies.journal")
    }

    pub fn index(&self) -> PathBuf {
        self.0.join("sled-index")
    }

    pub fn first_format_database(&self) -> PathBuf {
        self.0.join("sled")
    }

    pub fn own_files(&self) -> Vec<PathBuf> {
        let named = [FORMAT_FILE, CHECKSUMS_FILE, "lock", "seal.json", "batches.json"].map(|name| self.0.join(name));
        [self.journal(), self.index(), self.first_format_database()].into_iter().chain(named).collect()
    }

    pub fn holds_a_cache(&self) -> bool {
        [self.0.join(FORMAT_FILE), self.journal(), self.first_format_database()].iter().any(|path| path.exists())
    }

    /// Creates the folder if need be. The lock lasts as long as the file is open.
    pub fn lock(&self) -> Result<File> {
        let lock = fs::create_dir_all(&self.0).and_then(|()| File::create(self.0.join("lock")));
        let lock = lock.map_err(CacheError::at(&self.0))?;
        match lock.try_lock() {
            Ok(()) => Ok(lock),
            Err(TryLockError::WouldBlock) => Err(CacheError::InUse(self.0.clone())),
            Err(TryLockError::Error(error)) => Err(CacheError::NoLocks(self.0.clone(), error)),
        }
    }

    /// Refuses a newer format. One that cannot be read counts as old, since migrating twice does no harm.
    pub fn has_current_format(&self) -> Result<bool> {
        match fs::read_to_string(self.0.join(FORMAT_FILE)).ok().and_then(|text| text.trim().parse().ok()) {
            Some(format) if format > FORMAT => Err(CacheError::Newer { folder: self.0.clone(), format }),
            format => Ok(format == Some(FORMAT)),
        }
    }

    pub fn write_format(&self) -> Result<()> {
        fs::write(self.0.join(FORMAT_FILE), format!("{FORMAT}\n")).map_err(CacheError::at(&self.0))
    }

    pub fn index_state(&self) -> IndexState {
        let bytes = fs::read(self.0.join(CHECKSUMS_FILE)).unwrap_or_default();
        let closed = serde_json::from_slice::<Checksums>(&bytes).ok();
        let is = |path: PathBuf, expected: &str| checksum(&path).is_ok_and(|found| found == expected);
        match closed.filter(|closed| is(self.index(), &closed.index)) {
            Some(closed) if is(self.journal(), &closed.journal) => IndexState::Current,
            Some(_) => IndexState::Survivor,
            None if self.index().exists() && !self.journal().metadata().is_ok_and(|about| about.len() > 0) => {
                IndexState::Survivor
            }
            None => IndexState::Untrusted,
        }
    }

    pub fn mark_open(&self) -> Result<()> {
        ignore_missing(fs::remove_file(self.0.join(CHECKSUMS_FILE))).map_err(CacheError::at(&self.0))
    }

    pub fn mark_closed(&self) -> io::Result<()> {
        let checksums = Checksums { index: checksum(&self.index())?, journal: checksum(&self.journal())? };
        fs::write(self.0.join(CHECKSUMS_FILE), serde_json::to_vec(&checksums)?)
    }

    pub fn remove_index(&self) -> Result<()> {
        ignore_missing(fs::remove_dir_all(self.index())).map_err(CacheError::at(&self.index()))
    }

    pub fn bytes(&self) -> u64 {
        files(&self.0).filter_map(|file| Some(file.ok()?.metadata().ok()?.len())).sum()
    }
}

/// Of a file, or of every file in a folder.
fn checksum(path: &Path) -> io::Result<String> {
    let mut hasher = blake3::Hasher::new();
    for file in files(path) {
        hasher.update_reader(File::open(file?)?)?;
    }
    Ok(hasher.finalize().to_string())
}

pub fn files(path: &Path) -> impl Iterator<Item = io::Result<PathBuf>> + use<> {
    let entries = WalkDir::new(path).follow_links(true).sort_by_file_name().into_iter();
    entries
        .filter(|entry| !entry.as_ref().is_ok_and(|entry| entry.file_type().is_dir()))
        .map(|entry| Ok(entry?.into_path()))
}

fn ignore_missing(removed: io::Result<()>) -> io::Result<()> {
    removed.or_else(|error| if error.kind() == io::ErrorKind::NotFound { Ok(()) } else { Err(error) })
}
