//! Image paths built from ids.

use idkgen_abstain::text::is_number;

use super::{ImageName, Likeness, file_name, short_name};
use crate::Result;
use crate::error::fail;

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
pub struct Parts<'a> {
    /// The image's id. If it is empty, the path gives one.
    pub id: &'a str,
    /// For data sets that name an image after its question.
    pub question_id: &'a str,
    /// The path so far, which may be empty.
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
    /// The new path of each row, or `None` where it keeps its own.
    ///
    /// A template with an id in it spells out one data set's names. So if it fits some of the rows, because they have
    /// no path or it leaves them the same image, it is not meant for the others.
    pub fn paths(&self, rows: &[Parts]) -> Vec<Option<String>> {
        let mut paths: Vec<_> = rows.iter().map(|row| self.fill(row)).collect();
        let fits = |row: &Parts, new: &str| {
            let is_same = || ImageName::new(row.path, "").likeness(&ImageName::new(new, "")) == Some(Likeness::Same);
            row.path.is_empty() || is_same()
        };
        let uses_ids = self.0.iter().any(|piece| matches!(piece, Piece::Id | Piece::PaddedId | Piece::QuestionId));
        let fits_some = || rows.iter().zip(&paths).any(|(row, new)| new.as_ref().is_some_and(|new| fits(row, new)));
        if uses_ids && fits_some() {
            let others =
                rows.iter().zip(&mut paths).filter_map(|(row, new)| new.take_if(|new| !fits(row, new)).map(|_| row));
            if let others @ [first, ..] = &others.collect::<Vec<_>>()[..] {
                tracing::warn!(
                    "the image template fits another data set than {} of the rows, which keep their own paths, such as {:?}",
                    others.len(),
                    first.path
                );
            }
        }
        paths
    }

    /// `None` when a placeholder has no value. With no id, the id is taken from the path.
    pub(crate) fn fill(&self, parts: &Parts) -> Option<String> {
        let id = if parts.id.is_empty() { short_name(parts.path) } else { parts.id };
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
