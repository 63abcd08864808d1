//! Images: their paths, their files, and when two rows mean the same one.

mod identity;
mod template;

use std::path::{Path, PathBuf};

pub use identity::{Found, ImageIndex, ImageName, Likeness};
use idkgen_abstain::text::is_number;
pub use template::{Parts, Template};

use crate::Result;
use crate::error::fail;

/// The file's stem, without COCO's prefix or any zero padding. Many images may share it.
pub fn short_name(path: &str) -> &str {
    let stem = stem(file_name(path));
    let number = coco_2014_number(stem).unwrap_or(stem);
    if !is_number(number) {
        return stem;
    }
    &number[number.bytes().position(|digit| digit != b'0').unwrap_or(number.len() - 1)..]
}

/// The digits of `COCO_val2014_000000000042`.
fn coco_2014_number(stem: &str) -> Option<&str> {
    stem.strip_prefix("COCO_")?.split_once('_').map(|(_, number)| number).filter(|number| is_number(number))
}

fn stem(name: &str) -> &str {
    name.rsplit_once('.').map_or(name, |(stem, _)| stem)
}

/// What follows the last slash or backslash.
pub fn file_name(path: &str) -> &str {
    path.rsplit(['/', '\\']).next().unwrap_or(path)
}

/// The media type that a file name stands for, if it is an image's.
pub fn media_type(path: &str) -> Option<&'static str> {
    match path.rsplit_once('.')?.1.to_ascii_lowercase().as_str() {
        "jpg" | "jpeg" => Some("image/jpeg"),
        "png" => Some("image/png"),
        "gif" => Some("image/gif"),
        "webp" => Some("image/webp"),
        "bmp" => Some("image/bmp"),
        "tif" | "tiff" => Some("image/tiff"),
        _ => None,
    }
}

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
