//! Hands a file to the reader of its format.

use std::path::Path;

use super::columns::Columns;
use super::container::{self, Content};
use super::row::OnRow;
use super::sink::{FileFacts, Sink};
use super::{delimited, json, parquet, xlsx};
use crate::error::fail;
use crate::{Error, Result};

pub fn read_rows(path: &Path, columns: &Columns, on_row: OnRow) -> Result<FileFacts> {
    let mut about = FileFacts::new(path);
    let mut sink = Sink { columns, about: &mut about, on_row };
    container::open(path, &mut |content| read_content(content, &mut sink))?;
    Ok(about)
}

pub fn read_content(content: Content, sink: &mut Sink) -> Result<()> {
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
