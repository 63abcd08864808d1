//! Finds the rows in a JSON document: an array, JSON Lines, an array under some key, or an object keyed by id.

use std::collections::BTreeMap;
use std::io::Read;

use serde::Deserialize;
use serde::de::DeserializeSeed;
use serde_json::{Map, Value, json};

use super::column_names::Field;
use super::columns::Naming;
use super::json_row::RowFiller;
use super::json_stream::Stream;
use super::nested;
use super::row::Place;
use super::sink::Sink;
use crate::error::fail;
use crate::{Error, Result};

pub fn read(source: &mut dyn Read, sink: &mut Sink) -> Result<()> {
    let mut stream = Stream::new(source);
    let mut rows = Rows { filler: RowFiller::new(sink.columns), sink, found: false };
    if stream.peek()? == Some(b'{') && !rows.opens_with_row(&mut stream) {
        stream.mark();
        if rows.wrapper(&mut stream)? == Outer::IsRow {
            stream.back_to_mark()?;
        }
    }
    stream.items(|stream, place| rows.next(stream, place, None))
}

/// What the object that opens a document turns out to be.
#[derive(PartialEq)]
enum Outer {
    IsRow,
    HeldRows,
}

struct Rows<'a, 'b> {
    filler: RowFiller<'b>,
    sink: &'a mut Sink<'b>,
    found: bool,
}

impl Rows<'_, '_> {
    /// A small object with a question of its own is a row, whatever lists it has.
    fn opens_with_row(&mut self, stream: &mut Stream) -> bool {
        stream.glance(|parser| self.filler.deserialize(parser))
            && self.is_whole_row()
            && self.filler.row.cell(Field::Question).is_none_or(|question| !question.is_list)
    }

    fn wrapper(&mut self, stream: &mut Stream) -> Result<Outer> {
        let columns = self.sink.columns;
        stream.expect(b'{')?;
        let (mut more, mut first, mut keyed) = (!stream.eat(b'}')?, true, false);
        while more {
            let key = stream.value(|parser| String::deserialize(parser))?;
            stream.expect(b':')?;
            let targets = columns.find(&key).into_iter().map(|target| &columns[target.slot]);
            let mut targets = targets.filter(|column| !keyed && (key != "questions" || column.field == Field::Holder));
            let telling = targets.find(|column| column.is_telling).map(|column| column.field).filter(|_| !self.found);
            match (telling, stream.peek()?) {
                (Some(Field::Question), Some(b'{' | b'[')) => return self.columnar(stream),
                (Some(_), _) => return Ok(Outer::IsRow),
                (_, Some(b'[')) if first && key == "columns" => return self.columnar(stream),
                // Predictions as {"123": "blue", ...}.
                (_, Some(b'"'))
                    if keyed
                        || first && columns.are_for_predictions() && key.contains(|c: char| c.is_ascii_digit()) =>
                {
                    keyed = true;
                    stream.forget_mark();
                    let row =
                        json!({"question_id": key, "prediction": stream.value(|parser| String::deserialize(parser))?});
                    self.emit_value(&row, Place::Line(stream.line()))?;
                }
                (_, Some(b'{')) if keyed || first && columns.find(&key).is_empty() && self.is_at_row(stream)? => {
                    keyed = true;
                    self.next(stream, Place::Line(stream.line()), Some(&key))?;
                }
                (_, Some(b'[')) => self.array_of_rows(stream)?,
                (_, Some(b'"')) if key == "data_type" => {
                    self.sink.about.data_type = stream.value(|parser| String::deserialize(parser))?;
                }
                (_, Some(b'"')) if key == "data_subtype" => {
                    self.sink.about.data_subtype = stream.value(|parser| String::deserialize(parser))?;
                }
                _ => stream.skip_value()?,
            }
            (more, first) = (stream.more(b'}')?, false);
        }
        match (self.found, stream.peek()?) {
            (true, Some(b'{')) => fail!(
                "line {}: more follows the object that holds the rows; for JSON Lines with a list of questions on each line, give `--column question=LIST.KEY`",
                stream.line()
            ),
            (true, _) => Ok(Outer::HeldRows),
            (false, None) if self.sink.has_seen_columns() => Err(self.sink.not_found()),
            (false, _) => Ok(Outer::IsRow),
        }
    }

    fn array_of_rows(&mut self, stream: &mut Stream) -> Result<()> {
        stream.expect(b'[')?;
        let holds_objects = stream.peek()? == Some(b'{');
        if holds_objects && !self.found {
            self.note_columns(stream);
        }
        let holds_rows = holds_objects && self.is_at_row(stream)?;
        stream.array(&mut |stream, place| if holds_rows { self.next(stream, place, None) } else { stream.skip_value() })
    }

    fn is_at_row(&mut self, stream: &mut Stream) -> Result<bool> {
        stream.look(|parser| self.filler.deserialize(parser))?;
        Ok(self.is_whole_row())
    }

    /// An answer alone, as in `"votes": [{"answer": ..}]`, is no row.
    fn is_whole_row(&self) -> bool {
        let row = &self.filler.row;
        row.is_telling()
            && [Field::Id, Field::Question, Field::Image, Field::Holder].iter().any(|&field| row.has(field))
    }

    fn note_columns(&mut self, stream: &mut Stream) {
        // What is wrong with the row is said when it is read.
        let row = stream.look(|parser| Value::deserialize(parser)).unwrap_or_default();
        self.sink.saw_columns(if row.is_object() { nested::list_paths(&row) } else { Vec::new() });
    }

    fn next(&mut self, stream: &mut Stream, place: Place, key: Option<&str>) -> Result<()> {
        stream.forget_mark();
        if !self.found {
            self.note_columns(stream);
        }
        stream.value(|parser| self.filler.deserialize(parser))?;
        self.emit(place, key)
    }

    fn emit(&mut self, place: Place, key: Option<&str>) -> Result<()> {
        let (row, columns) = (&mut self.filler.row, self.sink.columns);
        if let Some(key) = key.filter(|_| !row.has(Field::Id)) {
            let mut ids = columns.find("id").into_iter();
            let id = ids.find(|id| columns[id.slot].naming == Naming::Recognised).and_then(|id| row.claim(id));
            id.into_iter().for_each(|cell| cell.push(key));
        }
        row.place = place;
        if !self.found && !row.is_telling() && self.sink.has_seen_columns() {
            return Err(self.sink.not_found());
        }
        self.found |= !row.is_blank();
        self.sink.take(row)
    }

    /// A column under each key, as pandas' `to_json()` writes it, or its `orient="split"`.
    fn columnar(&mut self, stream: &mut Stream) -> Result<Outer> {
        stream.back_to_mark()?;
        let table = stream.value(|parser| Map::deserialize(parser))?;
        let rows = match (table.get("columns"), table.get("data")) {
            (Some(Value::Array(names)), Some(Value::Array(data))) => {
                data.iter().map(|cells| name_cells(names, cells)).collect()
            }
            _ => transpose(table)?,
        };
        (1..).zip(rows).try_for_each(|(number, row)| self.emit_value(&row, Place::Row(number)))?;
        Ok(Outer::HeldRows)
    }

    fn emit_value(&mut self, row: &Value, place: Place) -> Result<()> {
        if !self.found {
            self.sink.saw_columns(nested::list_paths(row));
        }
        let text = row.to_string();
        self.filler
            .deserialize(&mut serde_json::Deserializer::from_str(&text))
            .map_err(|error| Error::new(error).at(place))?;
        self.emit(place, None)
    }
}

fn name_cells(names: &[Value], cells: &Value) -> Value {
    let Value::Array(cells) = cells else { return cells.clone() };
    names.iter().zip(cells).map(|(name, cell)| (name.as_str().unwrap_or_default(), cell.clone())).collect()
}

fn transpose(table: Map<String, Value>) -> Result<Vec<Value>> {
    // The shorter index first, so that 10 follows 9.
    let mut rows = BTreeMap::<(usize, String), Map<String, Value>>::new();
    for (name, cells) in table {
        let cells: Vec<_> = match cells {
            Value::Array(cells) => (0..).map(|index: u32| index.to_string()).zip(cells).collect(),
            Value::Object(cells) => cells.into_iter().collect(),
            _ => fail!(
                "the question is a list or an object where text is expected; write one question a row, or reach into it with `--column question=COLUMN.KEY`"
            ),
        };
        for (index, cell) in cells {
            rows.entry((index.len(), index)).or_default().insert(name.clone(), cell);
        }
    }
    Ok(rows.into_values().map(Value::Object).collect())
}
