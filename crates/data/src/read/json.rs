//! Finds the rows in a JSON document: an array, JSON Lines, an array under some key, or an object keyed by id.

use std::io::Read;

use serde::Deserialize;
use serde::de::DeserializeSeed;
use serde_json::{Map, Value, json};

use super::columns::{Column, Columns, Field};
use super::json_row::RowFiller;
use super::json_stream::Stream;
use super::row::{Place, Row};
use super::{Header, OnRow};
use crate::error::fail;
use crate::{Error, Result};

pub fn read(source: &mut dyn Read, columns: &Columns, header: &mut Header, on_row: OnRow) -> Result<()> {
    let mut stream = Stream::new(source);
    let mut rows = Rows { filler: RowFiller::new(columns), columns, on_row, found: false };
    if stream.peek()? == Some(b'{') {
        stream.mark();
        rows.wrapper(&mut stream, header)?;
        stream.back_to_mark();
    }
    stream.items(|stream, place| rows.next(stream, place, None))
}

struct Rows<'a, 'b> {
    filler: RowFiller<'a>,
    columns: &'a Columns,
    on_row: OnRow<'b>,
    found: bool,
}

impl Rows<'_, '_> {
    /// Reads the first object if it holds the rows. If it is a row itself, the mark is left to go back to.
    fn wrapper(&mut self, stream: &mut Stream, header: &mut Header) -> Result<()> {
        stream.expect(b'{')?;
        let (mut more, mut first, mut keyed) = (!stream.eat(b'}')?, true, false);
        while more {
            let key = stream.value(|parser| String::deserialize(parser))?;
            stream.expect(b':')?;
            let column = self.columns.find(key.as_bytes()).filter(|_| key != "questions" && !keyed);
            match (column, stream.peek()?) {
                (Some(column), Some(b'{' | b'[')) if column.field == Field::Question && !self.found => {
                    return self.columnar(stream);
                }
                (None, Some(b'[')) if first && key == "columns" => return self.columnar(stream),
                // Predictions as {"123": "blue", ...}.
                (None, Some(b'"'))
                    if keyed
                        || first
                            && self.columns.telling == [Field::Prediction]
                            && key.contains(|c: char| c.is_ascii_digit()) =>
                {
                    keyed = true;
                    stream.forget_mark();
                    let row =
                        json!({"question_id": key, "prediction": stream.value(|parser| String::deserialize(parser))?});
                    self.emit_value(&row, Place::Line(stream.line()))?;
                }
                (Some(column), _) if self.columns.is_telling(column) && !self.found => return Ok(()),
                (None, Some(b'{')) if keyed || (first && self.is_row(stream)?) => {
                    keyed = true;
                    self.next(stream, Place::Line(stream.line()), Some(&key))?;
                }
                (None, Some(b'[')) => self.array_of_rows(stream)?,
                (_, Some(b'"')) if key == "data_type" => header.data_type = stream.value(|p| String::deserialize(p))?,
                (_, Some(b'"')) if key == "data_subtype" => {
                    header.data_subtype = stream.value(|parser| String::deserialize(parser))?;
                }
                _ => stream.skip_value()?,
            }
            (more, first) = (stream.more(b'}')?, false);
        }
        Ok(())
    }

    fn array_of_rows(&mut self, stream: &mut Stream) -> Result<()> {
        stream.expect(b'[')?;
        let holds_rows = stream.peek()? == Some(b'{') && self.is_row(stream)?;
        stream.array(&mut |stream, place| if holds_rows { self.next(stream, place, None) } else { stream.skip_value() })
    }

    /// Whether the next object has what a row needs. An answer alone, as in `"votes": [{"answer": ..}]`, has not.
    fn is_row(&mut self, stream: &mut Stream) -> Result<bool> {
        stream.look(|parser| self.filler.deserialize(parser))?;
        let row = &self.filler.row;
        Ok(self.is_telling(row) && [Field::Id, Field::Question, Field::Image].iter().any(|&field| row.has(field)))
    }

    fn is_telling(&self, row: &Row) -> bool {
        self.columns.telling.iter().any(|&field| row.has(field))
    }

    fn next(&mut self, stream: &mut Stream, place: Place, key: Option<&str>) -> Result<()> {
        stream.forget_mark();
        stream.value(|parser| self.filler.deserialize(parser))?;
        self.emit(place, key)
    }

    fn emit(&mut self, place: Place, key: Option<&str>) -> Result<()> {
        const KEY: Column = Column { field: Field::Id, rank: u8::MAX, name: "key", numbered: false };
        if let Some((key, cell)) = key.zip(key.and_then(|_| self.filler.row.claim(KEY))) {
            cell.push_value(key);
        }
        self.filler.row.place = place;
        if !self.found && !self.is_telling(&self.filler.row) && !self.filler.keys().is_empty() {
            return Err(self.columns.not_found(&format!(" (the keys are: {})", self.filler.keys())));
        }
        if self.filler.row.is_blank() {
            return Ok(());
        }
        self.found = true;
        (self.on_row)(&self.filler.row).map_err(|error| error.at(place))
    }

    /// A column under each key, as pandas' `to_json()` writes it, or its `orient="split"`.
    fn columnar(&mut self, stream: &mut Stream) -> Result<()> {
        stream.back_to_mark();
        let table = stream.value(|parser| Map::deserialize(parser))?;
        if let (Some(Value::Array(names)), Some(Value::Array(data))) = (table.get("columns"), table.get("data")) {
            return (1..).zip(data).try_for_each(|(number, cells)| {
                let named = names
                    .iter()
                    .zip(cells.as_array().into_iter().flatten())
                    .map(|(name, cell)| (name.as_str().unwrap_or_default().into(), cell.clone()));
                self.emit_value(
                    &if cells.is_object() { cells.clone() } else { Value::Object(named.collect()) },
                    Place::Row(number),
                )
            });
        }
        let mut rows = std::collections::BTreeMap::<(usize, String), Map<String, Value>>::new();
        for (name, cells) in table {
            let cells: Vec<_> = match cells {
                Value::Array(cells) => (0..).map(|index: u32| index.to_string()).zip(cells).collect(),
                Value::Object(cells) => cells.into_iter().collect(),
                _ => fail!("the question is a list or an object where text is expected; write one question a row"),
            };
            for (index, cell) in cells {
                rows.entry((index.len(), index)).or_default().insert(name.clone(), cell);
            }
        }
        (1..)
            .zip(rows.into_values())
            .try_for_each(|(number, row)| self.emit_value(&Value::Object(row), Place::Row(number)))
    }

    fn emit_value(&mut self, row: &Value, place: Place) -> Result<()> {
        let text = row.to_string();
        self.filler
            .deserialize(&mut serde_json::Deserializer::from_str(&text))
            .map_err(|error| Error::new(error).at(place))?;
        self.emit(place, None)
    }
}
