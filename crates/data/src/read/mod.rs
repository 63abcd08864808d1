//! Readers. `container` unwraps a file, one module per format turns it into `Row`s, and `questions` and
//! `predictions` give the rows their meaning. The format is recognised from the content, never the name.

mod columns;
mod container;
mod delimited;
mod json;
mod json_row;
mod json_stream;
mod list_cell;
mod parquet;
mod predictions;
mod questions;
mod row;
mod table;
mod xlsx;

use std::path::Path;

pub use columns::ColumnNames;
use columns::Columns;
use container::Content;
pub use list_cell::parse_list;
pub use predictions::{Prediction, read_predictions};
pub use questions::{Needs, ReadOptions, read_questions};
use row::Row;

use crate::error::fail;
use crate::{Error, Result};

/// What VQAv2's layout says beside its rows.
#[derive(Default)]
struct Header {
    data_type: String,
    data_subtype: String,
}

type OnRow<'a> = &'a mut dyn FnMut(&Row) -> Result<()>;

fn read_rows(path: &Path, columns: &Columns, on_row: OnRow) -> Result<Header> {
    let mut header = Header::default();
    let mut read = |content: Content| match content {
        Content::Json(text) => json::read(text, columns, &mut header, on_row),
        Content::Text(text) => delimited::read(text, columns, on_row),
        Content::Xlsx(bytes) => xlsx::read(bytes, columns, on_row),
        Content::ParquetFile(file) => parquet::read(file, columns, on_row),
        Content::ParquetBytes(bytes) => parquet::read(bytes, columns, on_row),
    };
    // The Parquet and xlsx libraries panic on some damaged files.
    std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| container::open(path, &mut read)))
        .unwrap_or_else(|_| Err(Error::in_file(path, "the file is damaged; export it again")))?;
    Ok(header)
}

/// Streams the items of a JSON array or the lines of JSON Lines, packed or not.
/// `parse` reads one item from the deserializer. It is called again if the item was not all in memory yet.
pub(crate) fn read_json_items(
    path: &Path,
    mut parse: impl FnMut(&mut json_stream::Parser) -> serde_json::Result<()>,
) -> Result<()> {
    container::open(path, &mut |content| match content {
        Content::Json(text) => json_stream::Stream::new(text).items(|stream, _| stream.value(&mut parse)),
        _ => fail!("expected a JSON array or JSON Lines"),
    })
}

/// Reads a file that this tool wrote.
pub fn read_json_rows<T: serde::de::DeserializeOwned>(path: &Path) -> Result<Vec<T>> {
    let mut rows = Vec::new();
    if path.metadata().is_ok_and(|file| file.len() == 0) {
        return Ok(rows);
    }
    read_json_items(path, |parser| T::deserialize(parser).map(|row| rows.push(row)))?;
    Ok(rows)
}

/// Text as UTF-8, from UTF-8 or from UTF-16 with a byte-order mark.
pub fn open_text(path: &Path) -> Result<impl std::io::Read> {
    std::fs::File::open(path)
        .map(container::decode)
        .map_err(|error| Error::in_file(path, format!("{error}; check the path")))
}

/// A small file that a person typed, such as a config.
pub fn read_text(path: &Path) -> Result<String> {
    container::whole_text(open_text(path)?).map_err(|error| error.at(path.display()))
}

/// Question ids: plain lines, a list, or any file of rows with an id column, such as `failed.jsonl`.
pub fn read_ids(path: &Path) -> Result<Vec<String>> {
    let mut ids = Vec::new();
    let as_rows = read_rows(path, &Columns::ids(), &mut |row| {
        ids.push(row.text(columns::Field::Id).to_owned());
        Ok(())
    });
    if as_rows.is_ok() {
        return Ok(ids);
    }
    let text = read_text(path)?;
    if let Some(list) = parse_list(text.trim()) {
        return Ok(list);
    }
    if text.trim_start().starts_with(['{', '[']) {
        as_rows?;
    }
    let lines = text.split(['\n', '\r']).filter(|line| !line.trim_start().starts_with('#'));
    let ids = lines.flat_map(|line| line.split([',', ';', '\t'])).map(|id| id.trim().trim_matches('"'));
    Ok(ids.filter(|id| !id.is_empty()).map(String::from).collect())
}
