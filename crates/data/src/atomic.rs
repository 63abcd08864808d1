//! Files that appear whole or not at all.

use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use serde::Serialize;
use tempfile::NamedTempFile;

use crate::{Error, Result};

pub type Out<'a> = BufWriter<&'a std::fs::File>;

/// Written in full beside its target. Staging several before committing any keeps a set consistent on a full disk.
pub struct Staged {
    file: NamedTempFile,
    target: PathBuf,
}

impl Staged {
    pub fn write(target: &Path, content: impl FnOnce(&mut Out) -> io::Result<()>) -> Result<Self> {
        let stage = || {
            if target.exists() && !target.is_file() {
                return Err(io::Error::other("it is not a plain file; name a file"));
            }
            let mut builder = tempfile::Builder::new();
            // The default of 0600 would hide the data from the user's team; the umask still applies.
            #[cfg(unix)]
            builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o666));
            let file = builder.prefix(".partial-").tempfile_in(create_parent(target)?)?;
            let mut out = BufWriter::with_capacity(1 << 18, file.as_file());
            content(&mut out)?;
            out.into_inner()?;
            Ok(file)
        };
        let file = stage().map_err(|error| cannot_write(target, error))?;
        Ok(Self { file, target: target.into() })
    }

    /// Replaces no target until all are safely on disk.
    pub fn commit_all(all: impl IntoIterator<Item = Self>) -> Result<()> {
        let all: Vec<_> = all.into_iter().collect();
        // Side by side, the waits for the disk overlap.
        std::thread::scope(|scope| {
            let sync =
                |staged: &Self| staged.file.as_file().sync_all().map_err(|error| cannot_write(&staged.target, error));
            let threads: Vec<_> = all.iter().map(|staged| scope.spawn(move || sync(staged))).collect();
            threads.into_iter().try_for_each(crate::joined)
        })?;
        all.into_iter().try_for_each(|Self { file, target }| {
            file.persist(&target).map(drop).map_err(|error| cannot_write(&target, error.error))
        })
    }
}

pub fn write(target: &Path, content: impl FnOnce(&mut Out) -> io::Result<()>) -> Result<()> {
    Staged::commit_all([Staged::write(target, content)?])
}

pub(crate) fn cannot_write(target: &Path, error: io::Error) -> Error {
    Error::in_file(target, format_args!("cannot write it: {error}"))
}

pub(crate) fn create_parent(target: &Path) -> io::Result<&Path> {
    let parent = target.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."));
    std::fs::create_dir_all(parent)?;
    Ok(parent)
}

pub fn json_lines<T: Serialize>(out: &mut impl Write, rows: impl IntoIterator<Item = T>) -> io::Result<()> {
    rows.into_iter().try_for_each(|row| {
        serde_json::to_writer(&mut *out, &row)?;
        out.write_all(b"\n")
    })
}

/// One JSON array with a row on each line, so that `grep` and `diff` still work.
pub fn json_array<T: Serialize>(out: &mut impl Write, rows: impl IntoIterator<Item = T>) -> io::Result<()> {
    out.write_all(b"[")?;
    for (index, row) in rows.into_iter().enumerate() {
        out.write_all(if index == 0 { b"\n" } else { b",\n" })?;
        serde_json::to_writer(&mut *out, &row)?;
    }
    out.write_all(b"\n]\n")
}
