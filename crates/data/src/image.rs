//! Image paths: building them from ids, and telling when two name the same picture.

use std::path::{Path, PathBuf};

use idkgen_abstain::text::is_number;

use crate::Result;
use crate::error::fail;

/// The file's stem, with COCO's prefix and zero padding removed so that 2014 and 2017 names agree.
pub fn key(path: &str) -> &str {
    let name = file_name(path);
    let stem = name.rsplit_once('.').map_or(name, |(stem, _)| stem);
    let number = if stem.starts_with("COCO_") { stem.rsplit('_').next().unwrap_or(stem) } else { stem };
    if !is_number(number) {
        return stem;
    }
    &number[number.bytes().position(|digit| digit != b'0').unwrap_or(number.len() - 1)..]
}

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

/// A path with placeholders, such as `val2014/COCO_val2014_{id12}.jpg`.
#[derive(Clone, Debug)]
pub struct Template(Vec<Piece>);

#[derive(Clone, Debug)]
enum Piece {
    Text(String),
    Id,
    PaddedId,
    QuestionId,
    Name,
    Path,
}

/// What a template's placeholders stand for.
#[derive(Default)]
pub struct Parts<'a> {
    pub id: &'a str,
    pub question_id: &'a str,
    pub path: &'a str,
}

impl std::str::FromStr for Template {
    type Err = crate::Error;

    fn from_str(template: &str) -> Result<Self> {
        const HELP: &str = "use {id}, {id12} (padded to 12 digits), {name}, {path} or {question_id}";
        let mut chunks = template.split('{');
        let mut pieces = vec![Piece::Text(chunks.next().unwrap_or_default().into())];
        for chunk in chunks {
            let (piece, text) = match chunk.split_once('}') {
                Some(("id", text)) => (Piece::Id, text),
                Some(("id12", text)) => (Piece::PaddedId, text),
                Some(("question_id", text)) => (Piece::QuestionId, text),
                Some(("name", text)) => (Piece::Name, text),
                Some(("path", text)) => (Piece::Path, text),
                _ => fail!("the image template {template:?} has an unknown placeholder; {HELP}"),
            };
            pieces.extend([piece, Piece::Text(text.into())]);
        }
        if pieces.len() == 1 {
            fail!("the image template {template:?} would give every question the same image; {HELP}");
        }
        Ok(Self(pieces))
    }
}

impl Template {
    /// `None` when a placeholder has no value. With no id, the id is taken from the path.
    pub fn fill(&self, parts: &Parts) -> Option<String> {
        let id = if parts.id.is_empty() { key(parts.path) } else { parts.id };
        let mut path = String::with_capacity(64);
        for piece in &self.0 {
            let value = match piece {
                Piece::Text(text) => {
                    path.push_str(text);
                    continue;
                }
                Piece::Id => id,
                Piece::PaddedId => {
                    path.push_str(if is_number(id) { &"000000000000"[id.len().min(12)..] } else { "" });
                    id
                }
                Piece::QuestionId => parts.question_id,
                Piece::Name => file_name(parts.path),
                Piece::Path => parts.path,
            };
            if value.is_empty() {
                return None;
            }
            path.push_str(value);
        }
        Some(path)
    }
}
