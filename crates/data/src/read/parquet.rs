//! Parquet, reading only the wanted columns: in Hugging Face exports nearly all the bytes are images.

use std::sync::Arc;

use parquet::basic::Type as Physical;
use parquet::errors::ParquetError;
use parquet::file::reader::{ChunkReader, FileReader, SerializedFileReader};
use parquet::record::Field as Value;
use parquet::schema::types::{Type, TypePtr};

use super::OnRow;
use super::columns::{Columns, Field};
use super::json_row::member_rank;
use super::row::{Cell, Place, Row};
use crate::{Error, Result};

pub fn read(source: impl ChunkReader + 'static, columns: &Columns, on_row: OnRow) -> Result<()> {
    let reader = SerializedFileReader::new(source).map_err(damaged)?;
    let schema = reader.metadata().file_metadata().schema();
    let (mut fields, mut used) = (Vec::new(), Vec::new());
    for field in schema.get_fields() {
        let Some(column) = columns.find(field.name().as_bytes()) else { continue };
        if let Some(field) = if column.field == Field::Image { without_pixels(field)? } else { Some(field.clone()) } {
            fields.push(field);
            used.push(column);
        }
    }
    if !used.iter().any(|&column| columns.is_telling(column)) {
        let names: Vec<_> = schema.get_fields().iter().map(|field| field.name()).collect();
        return Err(columns.not_found(&format!(" (the columns are: {})", names.join(", "))));
    }
    let projection = Type::group_type_builder(schema.name()).with_fields(fields).build().map_err(damaged)?;
    let mut row = Row::new();
    for (number, values) in (1..).zip(reader.get_row_iter(Some(projection)).map_err(damaged)?) {
        row.clear();
        row.place = Place::Row(number);
        for (&column, (_, value)) in used.iter().zip(values.map_err(damaged)?.get_column_iter()) {
            if let Some(cell) = row.claim(column) {
                fill(cell, value, false, columns.raw_answers);
            }
        }
        if !row.is_blank() {
            on_row(&row).map_err(|error| error.at(row.place))?;
        }
    }
    Ok(())
}

/// The image column if it is text, its `path` if it is a struct, and nothing if it is only bytes.
fn without_pixels(field: &TypePtr) -> Result<Option<TypePtr>> {
    let info = field.get_basic_info();
    if field.is_primitive() {
        let is_bytes = field.get_physical_type() == Physical::BYTE_ARRAY
            && info.converted_type() == parquet::basic::ConvertedType::NONE;
        return Ok((!is_bytes).then(|| field.clone()));
    }
    let Some(path) = field.get_fields().iter().find(|member| member.name() == "path") else { return Ok(None) };
    let group =
        Type::group_type_builder(field.name()).with_repetition(info.repetition()).with_fields(vec![path.clone()]);
    Ok(Some(Arc::new(group.build().map_err(damaged)?)))
}

fn fill(cell: &mut Cell, value: &Value, in_list: bool, raw_answers: bool) {
    let mut push = |text: &str| if in_list { cell.push_item(text) } else { cell.push_value(text) };
    match value {
        Value::Null => {}
        Value::Str(text) => push(text),
        Value::Bytes(bytes) => push(&String::from_utf8_lossy(bytes.data())),
        Value::Bool(value) => push(if *value { "yes" } else { "no" }),
        Value::Float(number) => push(&number.to_string()),
        Value::Double(number) => push(&number.to_string()),
        Value::ListInternal(list) => list.elements().iter().for_each(|item| fill(cell, item, true, raw_answers)),
        Value::Group(members) => {
            let ranked = members
                .get_column_iter()
                .filter_map(|(name, value)| Some((member_rank(name.as_bytes(), raw_answers)?, value)));
            if let Some((_, value)) = ranked.min_by_key(|(rank, _)| *rank) {
                fill(cell, value, in_list, raw_answers);
            }
        }
        other => push(&other.to_string()),
    }
}

fn damaged(error: ParquetError) -> Error {
    if error.to_string().contains("Disabled feature") {
        return Error::new("its compression is not supported; write it with snappy, zstd, gzip or lz4");
    }
    Error::new(format!("the Parquet file is cut off or damaged ({error}); download it again"))
}
