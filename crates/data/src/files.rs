//! What this process reads and what it will write, so that no output replaces an input. Every reader opens its file
//! here and every writer asks here, so a new flag or subcommand is covered without being listed.

use std::fs::File;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

use crate::error::fail;
use crate::{Error, Result};

/// Resolved paths. A folder stands for all that is in it.
struct Ledger {
    inputs: Vec<PathBuf>,
    outputs: Vec<PathBuf>,
}

static LEDGER: Mutex<Ledger> = Mutex::new(Ledger { inputs: Vec::new(), outputs: Vec::new() });

fn ledger() -> MutexGuard<'static, Ledger> {
    LEDGER.lock().unwrap_or_else(PoisonError::into_inner)
}

pub(crate) fn open(path: &Path) -> Result<File> {
    will_read(path)?;
    File::open(path).map_err(|error| Error::in_file(path, format_args!("{error}; check the path")))
}

/// For an input that a library opens by itself, such as a cache.
pub fn will_read(path: &Path) -> Result<()> {
    let Some(input) = resolve(path) else { return Ok(()) };
    let mut ledger = ledger();
    if ledger.outputs.iter().any(|output| overlap(&input, output)) {
        return Err(overwriting(path));
    }
    ledger.inputs.push(input);
    Ok(())
}

/// Names an output before the work begins, so that a clash shows before anything is paid for.
pub fn will_write(path: &Path) -> Result<()> {
    may_write(path)?;
    let Some(output) = resolve(path) else { return Ok(()) };
    let mut ledger = ledger();
    if ledger.outputs.contains(&output) {
        fail!("{} is named for two outputs; give each its own file", path.display());
    }
    ledger.outputs.push(output);
    Ok(())
}

pub(crate) fn may_write(path: &Path) -> Result<()> {
    let is_input = resolve(path).is_some_and(|output| ledger().inputs.iter().any(|input| overlap(input, &output)));
    if is_input { Err(overwriting(path)) } else { Ok(()) }
}

/// A pipe or a device, which is written to and never replaced.
pub fn is_stream(path: &Path) -> bool {
    path.metadata().is_ok_and(|about| !about.is_file() && !about.is_dir())
}

/// With links followed, whether or not the file exists yet. `None` for a stream.
pub(crate) fn resolve(path: &Path) -> Option<PathBuf> {
    if is_stream(path) {
        return None;
    }
    let path = std::path::absolute(path).ok()?;
    path.ancestors().find_map(|existing| {
        let mut resolved = existing.canonicalize().ok()?;
        for step in path.strip_prefix(existing).ok()? {
            if step == ".." { _ = resolved.pop() } else { resolved.push(step) }
        }
        Some(resolved)
    })
}

fn overlap(a: &Path, b: &Path) -> bool {
    a.starts_with(b) || b.starts_with(a)
}

fn overwriting(path: &Path) -> Error {
    Error::new(format!(
        "{} is read by this command, and would be overwritten; choose another output, or read from a copy",
        path.display()
    ))
}
