//! Opening the cache of a job.

use std::path::Path;

use anyhow::Result;
use idkgen_client::{Archive, Cache};
use idkgen_data::files;
use tempfile::TempDir;

pub struct Opened {
    pub cache: Cache,
    /// It must outlive the cache.
    pub scratch: Option<TempDir>,
}

/// A dry run neither makes a cache nor migrates one, so for those it works in a scratch folder.
pub fn open(folder: &Path, dry_run: bool) -> Result<Opened> {
    protect(folder)?;
    if !dry_run || Cache::is_current(folder) {
        return Ok(Opened { cache: Cache::open(folder)?, scratch: None });
    }
    let scratch = tempfile::tempdir()?;
    let mut cache = Cache::open(scratch.path())?;
    if Cache::exists(folder) {
        cache.merge(&mut Archive::open(folder)?)?;
    }
    Ok(Opened { cache, scratch: Some(scratch) })
}

/// Keeps every output off the cache's own files.
pub fn protect(folder: &Path) -> Result<()> {
    Ok(Cache::own_files(folder).try_for_each(|path| files::will_read(&path))?)
}
