//! The plain files beside the database: the lock, the format version, and what it held when last closed.

use std::fmt::Display;
use std::fs::{self, File, TryLockError};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use serde::{Deserialize, Serialize};

use crate::{Error, Result};

pub const FORMAT: u64 = 1;
const FORMAT_FILE: &str = "format-version";
const SEAL_FILE: &str = "seal.json";

#[derive(Default, Serialize, Deserialize)]
struct Seal {
    /// Entries are never removed, so finding fewer means damage.
    entries: u64,
    /// Of the database at a clean close. `None` while it is open, and after a kill.
    checksum: Option<String>,
}

pub struct Folder {
    pub path: PathBuf,
    pub entries: AtomicU64,
    pub seal_on_drop: bool,
    checksum: Option<String>,
    _lock: File,
}

impl Folder {
    pub fn exists(path: &Path) -> bool {
        path.join(FORMAT_FILE).exists() || path.join("sled").exists()
    }

    pub fn lock(path: &Path) -> Result<Self> {
        let cannot = |error| unusable(path, error);
        fs::create_dir_all(path).map_err(cannot)?;
        let lock = File::create(path.join("lock")).map_err(cannot)?;
        match lock.try_lock() {
            Ok(()) => {}
            Err(TryLockError::Error(error)) => return Err(cannot(error)),
            Err(TryLockError::WouldBlock) => {
                return Err(Error::Cache(format!(
                    "another run is using the cache in {}; wait for it to end, or give this one its own with --cache DIR",
                    path.display()
                )));
            }
        }
        let mut folder =
            Self { path: path.into(), entries: 0.into(), seal_on_drop: false, checksum: None, _lock: lock };
        match folder.read_json::<u64>(FORMAT_FILE)? {
            Some(FORMAT) => {}
            Some(format) => {
                return Err(Error::Cache(format!(
                    "the cache in {} has format version {format}, and this program reads version {FORMAT}; upgrade it, or use another folder with --cache DIR. The cache was left as it is",
                    path.display()
                )));
            }
            None => write_json(&path.join(FORMAT_FILE), &FORMAT).map_err(cannot)?,
        }
        let seal: Seal = folder.read_json(SEAL_FILE)?.unwrap_or_default();
        (folder.entries, folder.checksum) = (seal.entries.into(), seal.checksum);
        Ok(folder)
    }

    pub fn db_path(&self) -> PathBuf {
        self.path.join("sled")
    }

    fn read_json<T: serde::de::DeserializeOwned>(&self, name: &str) -> Result<Option<T>> {
        match fs::read(self.path.join(name)) {
            Ok(bytes) if bytes.is_empty() && name == SEAL_FILE => Ok(None),
            Ok(bytes) => {
                serde_json::from_slice(&bytes).map_err(|_| self.damaged(format!("its file `{name}` cannot be read")))
            }
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
            Err(error) => Err(self.unusable(error)),
        }
    }

    fn checksum(&self) -> io::Result<String> {
        let mut hasher = blake3::Hasher::new();
        let mut files: Vec<_> =
            fs::read_dir(self.db_path())?.flatten().map(|entry| entry.path()).filter(|path| path.is_file()).collect();
        files.sort();
        for file in files {
            hasher.update_reader(File::open(file)?)?;
        }
        Ok(hasher.finalize().to_string())
    }

    /// A scratch copy of the database, if it is not as it was when closed.
    pub fn copy_if_changed(&mut self) -> Result<Option<tempfile::TempDir>> {
        if self.checksum.is_none() || self.checksum == self.checksum().ok() {
            return Ok(None);
        }
        self.checksum = None;
        let copy = tempfile::tempdir_in(&self.path).map_err(|error| self.unusable(error))?;
        if self.db_path().exists() {
            copy_tree(&self.db_path(), copy.path()).map_err(|error| self.unusable(error))?;
        }
        Ok(Some(copy))
    }

    /// Returns whether the database is known to be as it was when closed.
    pub fn unseal(&mut self) -> Result<bool> {
        self.write_seal(None).map_err(|error| self.unusable(error))?;
        Ok(self.checksum.take().is_some())
    }

    fn write_seal(&self, checksum: Option<String>) -> io::Result<()> {
        // Losing it in a power cut only costs a count, so it is not worth a wait for the disk.
        replace(&self.path.join(SEAL_FILE), &Seal { entries: self.entries.load(Relaxed), checksum }, false)
    }

    pub fn unusable(&self, error: io::Error) -> Error {
        unusable(&self.path, error)
    }

    pub fn damaged(&self, cause: impl Display) -> Error {
        Error::Cache(format!(
            "the cache in {} is damaged ({cause}) and was not deleted. Restore it from a copy or an export, or use another folder \
             with --cache DIR. To go on with what can still be read, copy the folder and remove {SEAL_FILE} from the copy",
            self.path.display()
        ))
    }
}

impl Drop for Folder {
    fn drop(&mut self) {
        // Without a seal the next open counts the entries, so a failure here loses nothing.
        if self.seal_on_drop {
            let _ = self.write_seal(self.checksum().ok());
        }
    }
}

fn unusable(path: &Path, error: io::Error) -> Error {
    Error::Cache(format!(
        "cannot use the cache in {}: {error}; check its free space and permissions, then run the same command again",
        path.display()
    ))
}

fn copy_tree(from: &Path, to: &Path) -> io::Result<()> {
    fs::create_dir_all(to)?;
    fs::read_dir(from)?.try_for_each(|entry| {
        let entry = entry?;
        let target = to.join(entry.file_name());
        if entry.file_type()?.is_dir() {
            copy_tree(&entry.path(), &target)
        } else {
            fs::copy(entry.path(), target).map(drop)
        }
    })
}

/// Replaces the file in one step, and waits for the disk.
pub fn write_json(path: &Path, value: &impl Serialize) -> io::Result<()> {
    replace(path, value, true)
}

/// The cache's lock keeps other writers away from the scratch name.
fn replace(path: &Path, value: &impl Serialize, sync: bool) -> io::Result<()> {
    let scratch = path.with_extension("new");
    let mut file = File::create(&scratch)?;
    file.write_all(&[serde_json::to_vec(value)?, b"\n".into()].concat())?;
    if sync {
        file.sync_data()?;
    }
    fs::rename(scratch, path)
}
