//! Readers. `container` unwraps a file, one module per format turns it into `Row`s by what `columns` says, and
//! `questions`, `predictions` and `ids` give the rows their meaning. The format is recognised from the content.

mod answer_cell;
mod column_names;
mod columns;
mod container;
mod delimited;
mod dotted_path;
mod ids;
mod json;
mod json_row;
mod json_stream;
mod list_cell;
mod nested;
mod parquet;
mod predictions;
mod questions;
mod row;
mod sink;
mod table;
mod xlsx;
mod zip_members;

use std::fs::File;
use std::io::{Read, Seek};
use std::path::Path;

pub use column_names::ColumnNames;
use column_names::Field;
use columns::Columns;
use container::Content;
pub use ids::IdList;
use json_stream::{Parser, Stream};
pub use list_cell::parse_list;
pub use predictions::{Prediction, Predictions, read_predictions};
pub use questions::{Needs, Questions, ReadOptions, read_questions};
use row::OnRow;
use sink::{About, Sink};

use crate::error::fail;
use crate::{Error, Result, files};

fn read_rows(path: &Path, columns: &Columns, on_row: OnRow) -> Result<About> {
    let mut about = About::new(path);
    let mut sink = Sink { columns, about: &mut about, on_row };
    container::open(path, &mut |content| read_content(content, &mut sink))?;
    Ok(about)
}

fn read_content(content: Content, sink: &mut Sink) -> Result<()> {
    let read = || match content {
        Content::Empty => fail!("the file is empty"),
        Content::Json(text) => json::read(text, sink),
        Content::Text(text) => delimited::read(text, sink),
        Content::Xlsx(bytes) => xlsx::read(bytes, sink),
        Content::ParquetFile(file) => parquet::read(file, sink),
        Content::ParquetBytes(bytes) => parquet::read(bytes, sink),
    };
    // The Parquet and xlsx libraries panic on some damaged files.
    std::panic::catch_unwind(std::panic::AssertUnwindSafe(read))
        .unwrap_or_else(|_| Err(Error::new("the file is damaged; export it again")))
}

/// Fails if the user named a column that neither the gold nor any file of predictions has.
pub fn require_names(names: &ColumnNames, gold: Option<&Questions>, predictions: &[Predictions]) -> Result<()> {
    let files = gold.into_iter().flat_map(|gold| &gold.files).chain(predictions.iter().map(|file| &file.about));
    sink::require_names(names, |field| gold.is_some() || !matches!(field, Field::Answers | Field::Answerable), files)
}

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

/// Reads a file that this tool wrote.
pub fn read_json_rows<T: serde::de::DeserializeOwned>(path: &Path) -> Result<Vec<T>> {
    let mut rows = Vec::new();
    JsonItems { path, copy: None }.read(|parser| T::deserialize(parser).map(|row| rows.push(row)))?;
    Ok(rows)
}

/// Text as UTF-8, from UTF-8 or from UTF-16 with a byte-order mark.
pub fn open_text(path: &Path) -> Result<impl Read> {
    files::open(path).map(container::decode)
}

/// A small file that a person typed, such as a config.
pub fn read_text(path: &Path) -> Result<String> {
    container::whole_text(open_text(path)?).map_err(|error| error.at(path.display()))
}

/// A file that is read in order to be written again with more in it.
pub(crate) fn read_text_to_update(path: &Path) -> Result<String> {
    let text = File::open(path).map_err(Error::from).and_then(|file| container::whole_text(container::decode(file)));
    text.map_err(|error| error.at(path.display()))
}
