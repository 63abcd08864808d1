//! Images' files on disk.

use std::path::{Path, PathBuf};

use crate::Result;
use crate::error::fail;

/// Where an image from a data file really is. It will be sent to a server, so neither `..` nor a link may lead out.
pub fn inside(folder: &Path, path: &str) -> Result<PathBuf> {
    let file = folder.join(path).canonicalize()?;
    if !file.starts_with(folder.canonicalize()?) {
        fail!(
            "the image path {path:?} leads outside {}; give --images a folder that holds the files themselves",
            folder.display()
        );
    }
    crate::files::will_read(&file)?;
    Ok(file)
}

/// Returns the distinct paths.
pub fn check_all_exist<'a>(folder: &Path, paths: impl Iterator<Item = &'a str>) -> Result<Vec<&'a str>> {
    let mut paths: Vec<_> = paths.collect();
    paths.sort_unstable();
    paths.dedup();
    let missing: Vec<_> = paths.iter().filter(|path| !folder.join(path).is_file()).collect();
    if !missing.is_empty() {
        fail!(
            "{} of {} images are missing under {}, among them {:?}; check --images, or change the paths with --image-template",
            missing.len(),
            paths.len(),
            folder.display(),
            &missing[..missing.len().min(5)]
        );
    }
    Ok(paths)
}
