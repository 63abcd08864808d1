//! Fills a `Row` from one JSON object, skipping what no column wants without building it.

use std::borrow::Cow;
use std::fmt;

use foldhash::HashMap;
use idkgen_abstain::text::whole_number;
use serde::de::{DeserializeSeed, Deserializer, Error, IgnoredAny, MapAccess, SeqAccess, Visitor};
use serde_json::value::RawValue;

use super::column_names::Field;
use super::columns::{Columns, Target};
use super::member_keys::Wanted;
use super::row::{Cell, Row};

const MOST_KEYS_KEPT: usize = 10_000;

pub struct RowFiller<'a> {
    /// Rows repeat their keys, so each is worked out once.
    known: HashMap<Box<[u8]>, Vec<Target>>,
    pub row: Row<'a>,
}

impl<'a> RowFiller<'a> {
    pub fn new(columns: &'a Columns) -> Self {
        Self { known: HashMap::default(), row: Row::new(columns) }
    }
}

impl<'de> DeserializeSeed<'de> for &mut RowFiller<'_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, parser: D) -> Result<(), D::Error> {
        self.row.clear();
        parser.deserialize_map(self)
    }
}

impl<'de> Visitor<'de> for &mut RowFiller<'_> {
    type Value = ();

    fn expecting(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str("a row as a JSON object, such as {\"question\": ...}")
    }

    fn visit_map<M: MapAccess<'de>>(self, mut map: M) -> Result<(), M::Error> {
        let columns = self.row.columns;
        while let Some(key) = map.next_key_seed(Key)? {
            if self.known.len() > MOST_KEYS_KEPT {
                self.known.clear();
            }
            let targets = match self.known.get(&*key) {
                Some(targets) => targets,
                None => self.known.entry((*key).into()).or_insert(columns.find(&String::from_utf8_lossy(&key))),
            };
            match targets[..] {
                [] => _ = map.next_value::<IgnoredAny>()?,
                [only] if !needs_source(columns[only.slot].field) => match self.row.claim(only) {
                    Some(cell) => map.next_value_seed(CellFiller::new(cell, columns[only.slot].field, columns))?,
                    None => _ = map.next_value::<IgnoredAny>()?,
                },
                ref targets => {
                    let source: &RawValue = map.next_value()?;
                    for &target in targets {
                        fill_from_source(&mut self.row, target, source).map_err(M::Error::custom)?;
                    }
                }
            }
        }
        Ok(())
    }
}

/// An id keeps its digits however many they are, and what holds more values is parsed later.
fn needs_source(field: Field) -> bool {
    matches!(field, Field::Id | Field::ImageId | Field::Holder | Field::Record | Field::Messages)
}

fn fill_from_source(row: &mut Row, target: Target, source: &RawValue) -> serde_json::Result<()> {
    let (columns, text) = (row.columns, source.get());
    let field = columns[target.slot].field;
    let Some(cell) = row.claim(target) else { return Ok(()) };
    match (field, text.as_bytes()[0]) {
        (Field::Id | Field::ImageId, b'-' | b'0'..=b'9') => cell.push(whole_number(text)),
        (Field::Holder | Field::Record | Field::Messages, b'[' | b'{') => cell.push(text),
        _ => CellFiller::new(cell, field, columns).deserialize(source)?,
    }
    Ok(())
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

    fn visit_str<E>(self, key: &str) -> Result<Self::Value, E> {
        Ok(key.as_bytes().to_vec().into())
    }
}

pub struct CellFiller<'a> {
    cell: &'a mut Cell,
    field: Field,
    wanted: Wanted,
}

impl<'a> CellFiller<'a> {
    pub fn new(cell: &'a mut Cell, field: Field, columns: &Columns) -> Self {
        let wanted = match field {
            Field::Image => Wanted::ImagePath,
            _ if columns.raw_answers => Wanted::TextAsTyped,
            _ => Wanted::Text,
        };
        Self { cell, field, wanted }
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
        self.cell.push(value);
        Ok(())
    }

    fn visit_bool<E: Error>(self, value: bool) -> Result<(), E> {
        self.visit_str(if value { "yes" } else { "no" })
    }

    fn visit_u64<E: Error>(self, value: u64) -> Result<(), E> {
        self.visit_str(&value.to_string())
    }

    fn visit_i64<E: Error>(self, value: i64) -> Result<(), E> {
        self.visit_str(&value.to_string())
    }

    fn visit_f64<E: Error>(self, value: f64) -> Result<(), E> {
        self.visit_str(&value.to_string())
    }

    fn visit_unit<E>(self) -> Result<(), E> {
        Ok(())
    }

    fn visit_seq<S: SeqAccess<'de>>(self, mut items: S) -> Result<(), S::Error> {
        self.cell.is_list = true;
        while items.next_element_seed(CellFiller { cell: self.cell, ..self })?.is_some() {}
        Ok(())
    }

    /// `{"answer": ..}` in a list of answers, or `{"bytes": .., "path": ..}` for an image.
    fn visit_map<M: MapAccess<'de>>(self, mut map: M) -> Result<(), M::Error> {
        let (start, mut best) = (self.cell.len(), None);
        while let Some(key) = map.next_key_seed(Key)? {
            match self.wanted.rank(&key).filter(|&rank| best.is_none_or(|best| rank < best)) {
                Some(rank) => {
                    best = Some(rank);
                    self.cell.truncate(start);
                    map.next_value_seed(CellFiller { cell: self.cell, ..self })?;
                }
                None => _ = map.next_value::<IgnoredAny>()?,
            }
        }
        let field = self.field;
        if best.is_none() && matches!(field, Field::Answers | Field::Answerable | Field::Question | Field::Prediction) {
            return Err(M::Error::custom(format!(
                "the column for `{field}` holds an object where text is expected; reach into it with `--column {field}=COLUMN.KEY`"
            )));
        }
        Ok(())
    }
}
