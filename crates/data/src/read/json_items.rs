//! Files whose rows go straight to serde: training data, reviews, and what this tool wrote.

use std::fs::File;
use std::io::Seek;
use std::path::Path;

use super::container::{self, Content};
use super::json_stream::{Parser, Stream};
use crate::error::fail;
use crate::{Error, Result, files};

/// A JSON array or JSON Lines, packed or not, that can be read more than once.
pub(crate) struct JsonItems<'a> {
    path: &'a Path,
    /// What came through a pipe.
    copy: Option<File>,
}

impl<'a> JsonItems<'a> {
    pub fn open(path: &'a Path, scratch_folder: &Path) -> Result<Self> {
        let mut copy = None;
        if files::is_stream(path) {
            let mut pipe = files::open(path)?;
            let copied =
                tempfile::tempfile_in(scratch_folder).and_then(|file| std::io::copy(&mut pipe, copy.insert(file)));
            copied
                .map_err(|error| Error::in_file(path, format_args!("cannot keep a copy beside the output: {error}")))?;
        }
        Ok(Self { path, copy })
    }

    /// `parse` reads one item from the deserializer. It is called again if the item was not all in memory yet.
    pub fn read(&self, mut parse: impl FnMut(&mut Parser) -> serde_json::Result<()>) -> Result<()> {
        let on_content = &mut |content: Content| match content {
            Content::Empty => Ok(()),
            Content::Json(text) => Stream::new(text).items(|stream, _| stream.value(&mut parse)),
            _ => fail!("expected a JSON array or JSON Lines"),
        };
        let Some(copy) = &self.copy else { return container::open(self.path, on_content) };
        let mut file = copy.try_clone()?;
        file.rewind()?;
        container::unwrap(file, Path::new(""), on_content).map_err(|error| error.at(self.path.display()))
    }
}

/// Each item as a `T`.
pub fn read_json_rows<T: serde::de::DeserializeOwned>(path: &Path) -> Result<Vec<T>> {
    let mut rows = Vec::new();
    JsonItems { path, copy: None }.read(|parser| T::deserialize(parser).map(|row| rows.push(row)))?;
    Ok(rows)
}
