//! Fills a `Row` from one JSON object, skipping what no column wants without building it.

use std::borrow::Cow;
use std::fmt;

use serde::de::{DeserializeSeed, Deserializer, Error, IgnoredAny, MapAccess, SeqAccess, Visitor};
use serde_json::value::RawValue;

use super::columns::{Column, Columns, Field};
use super::row::{Cell, Row};

pub struct RowFiller<'a> {
    columns: &'a Columns,
    /// The keys of the last row in order. Rows repeat them, so this saves looking each up.
    known: Vec<(Vec<u8>, Option<Column>)>,
    position: usize,
    pub row: Row,
}

impl<'a> RowFiller<'a> {
    pub fn new(columns: &'a Columns) -> Self {
        Self { columns, known: Vec::new(), position: 0, row: Row::new() }
    }

    pub fn keys(&self) -> String {
        let keys = self.known[..self.position].iter().take(20).map(|(key, _)| String::from_utf8_lossy(key));
        keys.map(|key| crate::error::excerpt(&key).escape_debug().to_string()).collect::<Vec<_>>().join(", ")
    }

    fn column(&mut self, key: &[u8]) -> Option<Column> {
        if self.known.get(self.position).is_none_or(|(known, _)| known != key) {
            self.known.truncate(self.position);
            self.known.push((key.into(), self.columns.find(key)));
        }
        self.position += 1;
        self.known[self.position - 1].1
    }
}

impl<'de> DeserializeSeed<'de> for &mut RowFiller<'_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, parser: D) -> Result<(), D::Error> {
        self.row.clear();
        self.position = 0;
        parser.deserialize_map(self)
    }
}

impl<'de> Visitor<'de> for &mut RowFiller<'_> {
    type Value = ();

    fn expecting(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str("a row as a JSON object, such as {\"question\": ...}")
    }

    fn visit_map<M: MapAccess<'de>>(self, mut map: M) -> Result<(), M::Error> {
        let raw_answers = self.columns.raw_answers;
        while let Some(key) = map.next_key_seed(Key)? {
            let Some((column, cell)) = self.column(&key).and_then(|column| Some((column, self.row.claim(column)?)))
            else {
                map.next_value::<IgnoredAny>()?;
                continue;
            };
            match column.field {
                Field::Id | Field::ImageId => cell.push_value(&id_text(map.next_value()?).map_err(M::Error::custom)?),
                Field::Nested => {
                    let nested: &RawValue = map.next_value()?;
                    if nested.get().starts_with('{') {
                        serde_json::Deserializer::from_str(nested.get())
                            .deserialize_map(&mut *self)
                            .map_err(M::Error::custom)?;
                    }
                }
                _ => map.next_value_seed(CellFiller { cell, in_list: false, raw_answers })?,
            }
        }
        Ok(())
    }
}

/// An id from its JSON source, so that a number of any length keeps its digits.
fn id_text(raw: &RawValue) -> serde_json::Result<Cow<'_, str>> {
    Ok(match raw.get() {
        "null" => "".into(),
        text if text.starts_with('"') && !text.contains('\\') => text[1..text.len() - 1].into(),
        text if text.starts_with(['"', '[', '{']) => serde_json::from_str::<String>(text)?.into(),
        number => idkgen_abstain::text::whole_number(number).into(),
    })
}

/// A key as bytes, which saves checking that it is UTF-8.
struct Key;

impl<'de> DeserializeSeed<'de> for Key {
    type Value = Cow<'de, [u8]>;

    #[inline]
    fn deserialize<D: Deserializer<'de>>(self, parser: D) -> Result<Self::Value, D::Error> {
        parser.deserialize_bytes(self)
    }
}

impl<'de> Visitor<'de> for Key {
    type Value = Cow<'de, [u8]>;

    fn expecting(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str("a key")
    }

    fn visit_borrowed_bytes<E>(self, key: &'de [u8]) -> Result<Self::Value, E> {
        Ok(key.into())
    }

    fn visit_bytes<E>(self, key: &[u8]) -> Result<Self::Value, E> {
        Ok(key.to_vec().into())
    }
}

struct CellFiller<'a> {
    cell: &'a mut Cell,
    in_list: bool,
    raw_answers: bool,
}

impl CellFiller<'_> {
    fn push<E>(self, value: &str) -> Result<(), E> {
        if self.in_list {
            self.cell.push_item(value)
        } else {
            self.cell.push_value(value)
        }
        Ok(())
    }
}

impl<'de> DeserializeSeed<'de> for CellFiller<'_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, parser: D) -> Result<(), D::Error> {
        parser.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for CellFiller<'_> {
    type Value = ();

    fn expecting(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str("text or a list")
    }

    fn visit_str<E>(self, value: &str) -> Result<(), E> {
        self.push(value)
    }

    fn visit_bool<E>(self, value: bool) -> Result<(), E> {
        self.push(if value { "yes" } else { "no" })
    }

    fn visit_u64<E>(self, value: u64) -> Result<(), E> {
        self.push(&value.to_string())
    }

    fn visit_i64<E>(self, value: i64) -> Result<(), E> {
        self.push(&value.to_string())
    }

    fn visit_f64<E>(self, value: f64) -> Result<(), E> {
        self.push(&value.to_string())
    }

    fn visit_unit<E>(self) -> Result<(), E> {
        Ok(())
    }

    fn visit_seq<S: SeqAccess<'de>>(self, mut items: S) -> Result<(), S::Error> {
        self.cell.is_list = true;
        while items.next_element_seed(CellFiller { cell: self.cell, in_list: true, ..self })?.is_some() {}
        Ok(())
    }

    /// `{"answer": ..}` in a list of answers, or `{"bytes": .., "path": ..}` for an image.
    fn visit_map<M: MapAccess<'de>>(self, mut map: M) -> Result<(), M::Error> {
        let (start, mut best) = (self.cell.text.len(), None);
        while let Some(key) = map.next_key_seed(Key)? {
            match member_rank(&key, self.raw_answers).filter(|&rank| best.is_none_or(|best| rank < best)) {
                Some(rank) => {
                    best = Some(rank);
                    self.cell.text.truncate(start);
                    map.next_value_seed(CellFiller { cell: self.cell, ..self })?;
                }
                None => drop(map.next_value::<IgnoredAny>()?),
            }
        }
        if best.is_none() && self.cell.column.is_some_and(|column| column.field == Field::Answers) {
            return Err(M::Error::custom("an answer is an object with no \"answer\" key; give a list of strings"));
        }
        Ok(())
    }
}

/// Which member of an object inside a cell holds the value. The lowest rank wins.
pub fn member_rank(key: &[u8], raw_answers: bool) -> Option<u8> {
    match key {
        b"raw_answer" if raw_answers => Some(0),
        b"answer" | b"path" => Some(1),
        _ if key.eq_ignore_ascii_case(b"answer") || key.eq_ignore_ascii_case(b"text") => Some(2),
        _ => None,
    }
}
