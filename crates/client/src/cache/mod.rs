//! Every reply ever bought, by prompt. The only module that names `sled`.

mod folder;
#[cfg(test)]
mod tests;
mod transfer;

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::atomic::Ordering::Relaxed;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::prompt::Key;
use crate::{Error, Result};
use folder::Folder;

/// A kill loses at most this much.
const FLUSH_MILLISECONDS: u64 = 40;
/// Prompts are visited in key order, so few pages are needed at once.
const PAGE_CACHE_BYTES: u64 = 8 << 20;

/// One reply, as the model wrote it apart from any reasoning.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Reply {
    /// Tells two purchases of the same text apart, so that merging or importing twice adds nothing.
    pub id: String,
    /// Trimmed, and never empty.
    pub text: String,
    /// As the server named it.
    pub model: String,
    /// This reply's share of its request.
    pub prompt_tokens: u64,
    /// Likewise.
    pub completion_tokens: u64,
    /// The geometric mean of its tokens' probabilities, if they were asked for and given.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub confidence: Option<f64>,
}

/// What a cache holds.
#[derive(Debug, Default, Serialize)]
pub struct CacheStats {
    /// Distinct prompts.
    pub entries: u64,
    /// Replies to them.
    pub replies: u64,
    /// Replies by the model that wrote them.
    pub models: BTreeMap<String, u64>,
    /// Paid for those replies.
    pub prompt_tokens: u64,
    /// Likewise.
    pub completion_tokens: u64,
    /// On disk.
    pub bytes: u64,
}

/// A folder that one process at a time can open. It is flushed in the background and when dropped.
pub struct Cache {
    // Fields drop in this order: the database must close before the folder is sealed and unlocked.
    replies: sled::Tree,
    asked: sled::Tree,
    db: sled::Db,
    folder: Folder,
}

impl Cache {
    /// Creates the folder if need be. A newer or damaged cache is refused and left as it is.
    pub fn open(path: &Path) -> Result<Self> {
        let mut folder = Folder::lock(path)?;
        let count =
            |db: &sled::Db| db.open_tree("replies")?.iter().try_fold(0, |count, entry| entry.map(|_| count + 1));
        // sled repairs a database by dropping what it cannot read, so a changed one is tried on a copy first.
        if let Some(copy) = folder.copy_if_changed()? {
            folder.check(open_db(copy.path()).and_then(|db| count(&db)))?;
        }
        let was_sealed = folder.unseal()?;
        let db = open_db(&folder.db_path()).map_err(|error| folder.failed(error))?;
        if !was_sealed {
            folder.check(count(&db))?;
        }
        let tree = |name| db.open_tree(name).map_err(|error| folder.failed(error));
        Ok(Self { replies: tree("replies")?, asked: tree("asked")?, db, folder })
    }

    /// As `open`, but a folder that is not a cache yet is an error.
    pub fn open_existing(path: &Path) -> Result<Self> {
        if !Self::exists(path) {
            return Err(Error::Cache(format!("there is no cache in {}; name its folder with --cache", path.display())));
        }
        Self::open(path)
    }

    /// Whether the folder holds a cache.
    pub fn exists(path: &Path) -> bool {
        Folder::exists(path)
    }

    pub(crate) fn path(&self) -> &Path {
        &self.folder.path
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.folder.entries.load(Relaxed) == 0
    }

    pub(crate) fn get(&self, key: &Key) -> Result<Vec<Reply>> {
        if self.is_empty() {
            return Ok(Vec::new());
        }
        Ok(self.read(&self.replies, key)?.unwrap_or_default())
    }

    /// Returns the whole list, and how many of `new` were not in it yet.
    pub(crate) fn append(&self, key: &Key, new: Vec<Reply>) -> Result<(Vec<Reply>, usize)> {
        let mut list = self.get(key)?;
        let before = list.len();
        for reply in new {
            if list.iter().all(|held| held.id != reply.id) {
                list.push(reply);
            }
        }
        let added = list.len() - before;
        if added > 0 {
            self.write(&self.replies, key, &list)?;
            self.folder.entries.fetch_add(u64::from(before == 0), Relaxed);
        }
        Ok((list, added))
    }

    /// Notes which prompts a batch line stands for, so that its result can be stored with no job at hand.
    pub(crate) fn record_asked(&self, custom_id: &str, asked: &Asked) -> Result<()> {
        self.write(&self.asked, custom_id.as_bytes(), asked)
    }

    pub(crate) fn asked(&self, custom_id: &str) -> Result<Option<Asked>> {
        self.read(&self.asked, custom_id.as_bytes())
    }

    pub(crate) fn all_asked(&self) -> impl Iterator<Item = Result<(String, Asked)>> {
        self.all(&self.asked).map(|entry| entry.map(|(id, asked)| (String::from_utf8_lossy(&id).into(), asked)))
    }

    fn entries(&self) -> impl Iterator<Item = Result<(HexKey, Vec<Reply>)>> {
        self.all(&self.replies).map(|entry| {
            let (key, replies) = entry?;
            Ok((HexKey((*key).try_into().map_err(|error| self.folder.damaged(error))?), replies))
        })
    }

    /// Returns once everything is on disk.
    pub fn flush(&self) -> Result<()> {
        self.db.flush().map(drop).map_err(|error| self.folder.failed(error))
    }

    /// Reads every entry.
    pub fn stats(&self) -> Result<CacheStats> {
        let mut stats = CacheStats {
            bytes: self.db.size_on_disk().map_err(|error| self.folder.failed(error))?,
            ..CacheStats::default()
        };
        for entry in self.entries() {
            stats.entries += 1;
            for reply in entry?.1 {
                stats.replies += 1;
                stats.prompt_tokens = stats.prompt_tokens.saturating_add(reply.prompt_tokens);
                stats.completion_tokens = stats.completion_tokens.saturating_add(reply.completion_tokens);
                *stats.models.entry(reply.model).or_default() += 1;
            }
        }
        Ok(stats)
    }

    fn read<T: DeserializeOwned>(&self, tree: &sled::Tree, key: &[u8]) -> Result<Option<T>> {
        tree.get(key).map_err(|error| self.folder.failed(error))?.map(|value| self.decode(&value)).transpose()
    }

    fn all<T: DeserializeOwned>(&self, tree: &sled::Tree) -> impl Iterator<Item = Result<(sled::IVec, T)>> {
        tree.iter().map(|entry| {
            let (key, value) = entry.map_err(|error| self.folder.failed(error))?;
            Ok((key, self.decode(&value)?))
        })
    }

    fn decode<T: DeserializeOwned>(&self, value: &[u8]) -> Result<T> {
        serde_json::from_slice(value).map_err(|error| self.folder.damaged(error))
    }

    fn write(&self, tree: &sled::Tree, key: &[u8], value: &impl Serialize) -> Result<()> {
        let value = serde_json::to_vec(value).expect("cache values always encode");
        tree.insert(key, value).map(drop).map_err(|error| self.folder.failed(error))
    }
}

impl Drop for Cache {
    fn drop(&mut self) {
        self.folder.seal_on_drop = self.flush().is_ok();
    }
}

fn open_db(path: &Path) -> sled::Result<sled::Db> {
    sled::Config::new().path(path).cache_capacity(PAGE_CACHE_BYTES).flush_every_ms(Some(FLUSH_MILLISECONDS)).open()
}

impl Folder {
    fn failed(&self, error: sled::Error) -> Error {
        match error {
            sled::Error::Io(error)
                if !matches!(error.kind(), std::io::ErrorKind::UnexpectedEof | std::io::ErrorKind::InvalidData) =>
            {
                self.unusable(error)
            }
            other => self.damaged(other),
        }
    }

    fn check(&self, found: sled::Result<u64>) -> Result<()> {
        let found = found.map_err(|error| self.failed(error))?;
        if found < self.entries.load(Relaxed) {
            return Err(self.damaged(format!("{found} of its {} entries can be read", self.entries.load(Relaxed))));
        }
        self.entries.store(found, Relaxed);
        Ok(())
    }
}

/// One line of a batch file.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Asked {
    /// Each prompt, and how many replies its list will have once this is answered.
    pub prompts: Vec<(HexKey, usize)>,
    pub packed: bool,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub(crate) struct HexKey(pub Key);

impl From<HexKey> for String {
    fn from(key: HexKey) -> Self {
        blake3::Hash::from(key.0).to_string()
    }
}

impl TryFrom<String> for HexKey {
    type Error = blake3::HexError;

    fn try_from(hex: String) -> std::result::Result<Self, Self::Error> {
        Ok(Self(blake3::Hash::from_hex(hex)?.into()))
    }
}

pub(crate) use folder::write_json;
