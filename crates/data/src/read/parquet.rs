//! Parquet, reading only the wanted columns: in Hugging Face exports nearly all the bytes are images.

use std::sync::Arc;

use parquet::basic::{ConvertedType, Type as Physical};
use parquet::errors::ParquetError;
use parquet::file::reader::{ChunkReader, FileReader, SerializedFileReader};
use parquet::record::Field as Stored;
use parquet::schema::types::{Type, TypePtr};
use serde_json::Value;

use super::column_names::Field;
use super::nested;
use super::row::{Place, Row};
use super::sink::Sink;
use crate::{Error, Result};

pub fn read(source: impl ChunkReader + 'static, sink: &mut Sink) -> Result<()> {
    let (reader, columns) = (SerializedFileReader::new(source).map_err(damaged)?, sink.columns);
    let about = reader.metadata().file_metadata();
    let leaves = about.schema_descr().columns().iter();
    sink.saw_columns(
        leaves.map(|leaf| leaf.path().string().replace(".list.element", "").replace(".list.item", "")).collect(),
    );
    let (mut fields, mut used) = (Vec::new(), Vec::new());
    for field in about.schema().get_fields() {
        let targets = columns.find(field.name());
        if targets.is_empty() {
            continue;
        }
        let may_hold_pixels =
            targets.iter().all(|target| matches!(columns[target.slot].field, Field::Image | Field::Holder));
        let kept = if may_hold_pixels { without_bytes(field)? } else { Some(field.clone()) };
        if let Some(field) = kept {
            fields.push(field);
            used.push(targets);
        }
    }
    if !used.iter().flatten().any(|target| columns[target.slot].is_telling) {
        return Err(sink.not_found());
    }
    let projection = Type::group_type_builder(about.schema().name()).with_fields(fields).build().map_err(damaged)?;
    let mut row = Row::new(columns);
    for (number, values) in (1..).zip(reader.get_row_iter(Some(projection)).map_err(damaged)?) {
        let place = Place::Row(number);
        row.clear();
        row.place = place;
        for (targets, (_, value)) in used.iter().zip(values.map_err(damaged)?.into_columns()) {
            let value = to_json(value);
            targets
                .iter()
                .try_for_each(|&target| nested::fill(&mut row, target, &value))
                .map_err(|error| error.at(place))?;
        }
        sink.take(&mut row)?;
    }
    Ok(())
}

/// The column with every part that is plain bytes taken out, or nothing if that leaves nothing.
fn without_bytes(field: &TypePtr) -> Result<Option<TypePtr>> {
    let info = field.get_basic_info();
    if field.is_primitive() {
        let is_bytes =
            field.get_physical_type() == Physical::BYTE_ARRAY && info.converted_type() == ConvertedType::NONE;
        return Ok((!is_bytes).then(|| field.clone()));
    }
    let members = field.get_fields().iter().filter_map(|member| without_bytes(member).transpose());
    let members = members.collect::<Result<Vec<_>>>()?;
    let is_needed = !members.is_empty();
    Ok(is_needed.then(|| Arc::new(Type::GroupType { basic_info: info.clone(), fields: members })))
}

fn to_json(value: Stored) -> Value {
    match value {
        Stored::Null => Value::Null,
        Stored::Str(text) => text.into(),
        Stored::Bytes(bytes) => String::from_utf8_lossy(bytes.data()).into(),
        Stored::Bool(value) => value.into(),
        Stored::Float(number) => number.is_finite().then(|| number.to_string()).into(),
        Stored::Double(number) => number.is_finite().then(|| number.to_string()).into(),
        Stored::ListInternal(list) => list.elements().iter().cloned().map(to_json).collect(),
        Stored::Group(members) => {
            members.into_columns().into_iter().map(|(name, member)| (name, to_json(member))).collect()
        }
        other => other.to_string().into(),
    }
}

fn damaged(error: ParquetError) -> Error {
    if error.to_string().contains("Disabled feature") {
        return Error::new("its compression is not supported; write it with snappy, zstd, gzip or lz4");
    }
    Error::new(format!("the Parquet file is cut off or damaged ({error}); download it again"))
}
