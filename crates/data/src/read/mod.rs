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
mod json_items;
mod json_row;
mod json_stream;
mod list_cell;
mod member_keys;
mod nested;
mod parquet;
mod predictions;
mod questions;
mod row;
mod rows;
mod sink;
mod table;
mod xlsx;
mod zip_members;

use std::fs::File;
use std::io::Read;
use std::path::Path;

pub use column_names::ColumnNames;
use column_names::Field;
pub use ids::IdList;
pub(crate) use json_items::JsonItems;
pub use json_items::read_json_rows;
pub use list_cell::parse_list;
pub use predictions::{Prediction, Predictions, read_predictions};
pub use questions::{Needs, Questions, ReadOptions, read_questions};

use crate::{Error, Result, files};

/// Fails if the user named a column that neither the gold nor any file of predictions has.
pub fn require_names(names: &ColumnNames, gold: Option<&Questions>, predictions: &[Predictions]) -> Result<()> {
    let files = gold.into_iter().flat_map(|gold| &gold.files).chain(predictions.iter().map(|file| &file.about));
    sink::require_names(names, |field| gold.is_some() || !matches!(field, Field::Answers | Field::Answerable), files)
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
