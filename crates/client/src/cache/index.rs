//! The records by address, in sled. The only module that names it.

use std::path::Path;
use std::{fs, io};

use super::folder;
use super::record::{Record, Table};

/// Prompts are visited in key order, so few pages are needed at once.
const PAGE_CACHE_BYTES: u64 = 8 << 20;
/// The name of the tree that a sled database has unasked.
pub const MAIN_TREE: &str = "__sled__default";

pub struct Index(sled::Db);

impl Index {
    pub fn open(path: &Path) -> io::Result<Self> {
        // After a kill it is rebuilt, so flushing as it goes would gain nothing.
        Ok(Self(sled::Config::new().path(path).cache_capacity(PAGE_CACHE_BYTES).flush_every_ms(None).open()?))
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn get(&self, address: &[u8]) -> io::Result<Option<Record>> {
        self.0.get(address)?.map(|json| Ok(serde_json::from_slice(&json)?)).transpose()
    }

    pub fn set(&self, address: &[u8], record: Vec<u8>) -> io::Result<()> {
        Ok(self.0.insert(address, record).map(drop)?)
    }

    pub fn table(&self, table: Table) -> impl Iterator<Item = io::Result<Record>> + use<> {
        self.0.scan_prefix([table as u8]).values().map(|json| Ok(serde_json::from_slice(&json?)?))
    }

    pub fn close(self) -> io::Result<()> {
        Ok(self.0.flush().map(drop)?)
    }
}

/// An entry of a database that is only read.
pub struct RawEntry<'a> {
    pub tree: &'a str,
    pub key: &'a [u8],
    pub value: &'a [u8],
}

/// Reads what it can of a database that may be damaged. sled repairs one by dropping the rest, so it gets a copy.
/// Returns whether sled met no damage; it does not notice all.
pub fn read_copy(path: &Path, trees: &[&str], mut found: impl FnMut(RawEntry) -> io::Result<()>) -> io::Result<bool> {
    let copy = tempfile::tempdir()?;
    for file in folder::files(path) {
        let file = file?;
        let target = copy.path().join(file.strip_prefix(path).unwrap_or(&file));
        fs::create_dir_all(target.parent().unwrap_or(copy.path()))?;
        // `fs::copy` would keep a read-only file read-only.
        io::copy(&mut fs::File::open(file)?, &mut fs::File::create(target)?)?;
    }
    let Some(Ok(Index(database))) = unless_it_panics(|| Index::open(copy.path())) else { return Ok(false) };
    let mut is_whole = true;
    // In many parts, since a walk ends at the first damaged page.
    for (&tree, first_byte) in trees.iter().flat_map(|tree| (0..=u8::MAX).map(move |byte| (tree, byte))) {
        let read_part = || {
            let Ok(entries) = database.open_tree(tree) else { return Ok(false) };
            for entry in entries.scan_prefix([first_byte]) {
                let Ok((key, value)) = entry else { return Ok(false) };
                found(RawEntry { tree, key: &key, value: &value })?;
            }
            io::Result::Ok(true)
        };
        is_whole &= unless_it_panics(read_part).unwrap_or(Ok(false))?;
    }
    unless_it_panics(|| drop(database));
    Ok(is_whole)
}

fn unless_it_panics<T>(work: impl FnOnce() -> T) -> Option<T> {
    std::panic::catch_unwind(std::panic::AssertUnwindSafe(work)).ok()
}
