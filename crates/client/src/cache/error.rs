use std::io;
use std::path::{Path, PathBuf};

/// Why a cache cannot be used. Nothing in it has been lost.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum CacheError {
    /// The folder holds no cache.
    #[error("there is no cache in {}", .0.display())]
    Missing(PathBuf),
    /// Another process, or another [`Cache`](crate::Cache) of this one, has it open.
    #[error("another run is using the cache in {}", .0.display())]
    InUse(PathBuf),
    /// Its file system has no locks, so two writers could not be kept apart.
    #[error("the file system of {} has no locks, which a cache needs", .0.display())]
    NoLocks(PathBuf, #[source] io::Error),
    /// A later version wrote it.
    #[error("the cache in {} has format {format}, which is newer than this program", folder.display())]
    Newer {
        /// The cache's folder.
        folder: PathBuf,
        /// Its format.
        format: u64,
    },
    /// It has format 1, which has no journal, and a part cannot be read. An [`Archive`](crate::Archive) reads the rest.
    #[error("the cache in {} is of the first format and damaged ({what}); it was left as it is", folder.display())]
    DamagedFirstFormat {
        /// The cache's folder.
        folder: PathBuf,
        /// What is missing.
        what: String,
    },
    /// A file of the cache, or a scratch copy of one, cannot be read or written.
    #[error("cannot use {}", .0.display())]
    Io(PathBuf, #[source] io::Error),
    /// The line with this number, counting from 1, is not from an export. Those before it were imported.
    #[error("line {0} is not a line of a cache export")]
    NotAnExport(usize, #[source] io::Error),
    /// The line with this number is from an export of a later version. Those before it were imported.
    #[error("line {0} has a format that is newer than this program")]
    NewerExport(usize),
}

impl CacheError {
    /// For `map_err`.
    pub(super) fn at<E: Into<io::Error>>(path: &Path) -> impl Fn(E) -> Self {
        |error| Self::Io(path.into(), error.into())
    }
}

pub type Result<T> = std::result::Result<T, CacheError>;
