//! Files that appear whole or not at all.

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use rayon::prelude::*;
use serde::Serialize;
use tempfile::NamedTempFile;

use crate::{Error, Result, files};

const PREFIX: &str = ".partial-";
const RANDOM_LETTERS: usize = 6;

/// Every file that this process has staged. Holding the lock keeps other threads from staging or committing.
static STAGED: Mutex<Vec<PathBuf>> = Mutex::new(Vec::new());

static TOOK_STANDARD_OUTPUT: AtomicBool = AtomicBool::new(false);

/// Where a file's content is written.
pub type Out<'a> = BufWriter<&'a File>;

/// Written in full beside its target. Staging several before committing any keeps a set consistent on a full disk.
pub struct Staged {
    file: NamedTempFile,
    /// As the user named it.
    target: PathBuf,
}

impl Staged {
    /// The target itself is not touched until the commit.
    pub fn write(target: &Path, content: impl FnOnce(&mut Out) -> io::Result<()>) -> Result<Self> {
        files::may_write(target)?;
        let stage = || {
            if target.is_dir() {
                return Err(io::Error::other("it is a folder; name a file"));
            }
            let file = create_in(&scratch_folder(target)?)?;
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
        let (streams, plain): (Vec<_>, Vec<_>) = all.into_iter().partition(|staged| is_poured(&staged.target));
        for Self { file, target } in streams {
            pour(&file, &target).map_err(|error| cannot_write(&target, error))?;
        }
        // Side by side, the waits for the disk overlap.
        plain.par_iter().try_for_each(|Self { file, target }| {
            file.as_file().sync_all().map_err(|error| cannot_write(target, error))
        })?;
        let _no_exit_halfway = staged();
        plain.into_iter().try_for_each(|Self { file, target }| {
            let behind_links = files::resolve(&target).unwrap_or_else(|| target.clone());
            file.persist(behind_links).map(drop).map_err(|error| cannot_write(&target, error.error))
        })
    }
}

/// For a large file: sends it to the disk as it is written, so that the commit has little left to wait for.
pub(crate) fn while_syncing(out: &mut Out, content: impl FnOnce(&mut Out) -> io::Result<()>) -> io::Result<()> {
    let (file, (still_writing, ended)) = (*out.get_ref(), mpsc::channel::<()>());
    std::thread::scope(|scope| {
        let syncing = scope.spawn(move || {
            while ended.recv_timeout(Duration::from_millis(100)) == Err(RecvTimeoutError::Timeout) {
                file.sync_data()?;
            }
            io::Result::Ok(())
        });
        let written = content(out);
        drop(still_writing);
        written.and(syncing.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
    })
}

/// Whether an output has gone to standard output, so that nothing else may.
pub fn took_standard_output() -> bool {
    TOOK_STANDARD_OUTPUT.load(Ordering::Relaxed)
}

fn is_standard_output(target: &Path) -> bool {
    ["/dev/stdout", "/dev/fd/1"].iter().any(|name| target == Path::new(name))
}

/// Whether the target is written to, and not replaced.
pub fn is_poured(target: &Path) -> bool {
    is_standard_output(target) || files::is_stream(target)
}

fn pour(file: &NamedTempFile, target: &Path) -> io::Result<()> {
    let copied = if is_standard_output(target) {
        TOOK_STANDARD_OUTPUT.store(true, Ordering::Relaxed);
        io::copy(&mut file.reopen()?, &mut io::stdout().lock())
    } else {
        io::copy(&mut file.reopen()?, &mut File::options().write(true).open(target)?)
    };
    match copied {
        // A reader such as `head` has all that it wants.
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        copied => copied.map(drop),
    }
}

/// Beside the target, so that a rename puts a file in its place.
pub(crate) fn scratch_folder(target: &Path) -> io::Result<PathBuf> {
    match files::resolve(target).filter(|_| !is_poured(target)) {
        Some(resolved) => create_parent(&resolved).map(PathBuf::from),
        None => Ok(std::env::temp_dir()),
    }
}

/// Ends the process from any thread, leaving no staged file and no set of files half replaced.
pub fn exit(status: i32) -> ! {
    let staged = staged();
    for path in staged.iter() {
        let _ = fs::remove_file(path);
    }
    std::process::exit(status)
}

fn staged() -> MutexGuard<'static, Vec<PathBuf>> {
    STAGED.lock().unwrap_or_else(PoisonError::into_inner)
}

fn create_in(folder: &Path) -> io::Result<NamedTempFile> {
    let mut staged = staged();
    remove_abandoned(folder, &staged);
    let mut builder = tempfile::Builder::new();
    // The default of 0600 would hide the data from the user's team; the umask still applies.
    #[cfg(unix)]
    builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o666));
    let file = builder.prefix(PREFIX).rand_bytes(RANDOM_LETTERS).tempfile_in(folder)?;
    // Tells other processes that it is in use. Where there are no locks, they remove nothing.
    let _ = file.as_file().try_lock();
    staged.push(file.path().into());
    Ok(file)
}

/// Removes what a killed process had staged. An empty file may be one that its writer is about to lock.
fn remove_abandoned(folder: &Path, own: &[PathBuf]) {
    let is_staged_name = |name: &str| name.strip_prefix(PREFIX).is_some_and(|rest| rest.len() == RANDOM_LETTERS);
    for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
        let name = entry.file_name();
        if !name.to_str().is_some_and(is_staged_name) || own.iter().any(|path| path.ends_with(&name)) {
            continue;
        }
        let is_settled = entry.metadata().is_ok_and(|about| {
            let age = about.modified().ok().and_then(|at| at.elapsed().ok());
            about.is_file() && (about.len() > 0 || age.is_some_and(|age| age.as_secs() > 0))
        });
        if is_settled && File::options().write(true).open(entry.path()).is_ok_and(|file| file.try_lock().is_ok()) {
            let _ = fs::remove_file(entry.path());
        }
    }
}

/// Replaces the target in one step, or leaves it as it was.
pub fn write(target: &Path, content: impl FnOnce(&mut Out) -> io::Result<()>) -> Result<()> {
    Staged::commit_all([Staged::write(target, content)?])
}

pub(crate) fn cannot_write(target: &Path, error: io::Error) -> Error {
    Error::in_file(target, format_args!("cannot write it: {error}"))
}

/// Makes the folder that the file is to be in, and returns it.
pub fn create_parent(target: &Path) -> io::Result<&Path> {
    let parent = target.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."));
    std::fs::create_dir_all(parent)?;
    Ok(parent)
}

/// A row to a line.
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
