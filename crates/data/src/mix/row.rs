//! A training row as its fields' source text, so that what is not changed is copied as it is.

use std::borrow::Cow;
use std::fmt;

use compact_str::CompactString;
use serde::de::{Deserialize, Deserializer, Error, MapAccess, Visitor};
use serde_json::Value;
use serde_json::value::RawValue;

use super::image_column::{ImageColumn, ImageField, ImageKey};

/// LLaVA's, and the chat trainers'.
const TURN_KEYS: [&str; 2] = ["conversations", "messages"];

pub struct TrainingRow<'a>(Vec<(CompactString, &'a RawValue)>);

#[derive(Clone, Copy, PartialEq)]
pub enum ImageForm {
    Path,
    /// `{"path": ..}`
    Object,
    InTurns,
}

#[derive(Clone, Copy)]
struct ImageCell<'a> {
    key: ImageKey,
    /// Its JSON.
    source: &'a str,
}

pub struct Turns<'a> {
    pub key: &'static str,
    pub value: &'a RawValue,
}

impl<'a> TrainingRow<'a> {
    fn field(&self, name: &str) -> Option<&'a RawValue> {
        self.0.iter().find(|(key, _)| key == name).map(|(_, value)| *value)
    }

    pub fn id(&self) -> &str {
        self.field("id").map_or("", |id| id.get().trim_matches('"'))
    }

    /// An empty `image` is none.
    fn image_cell(&self) -> Option<ImageCell<'a>> {
        let filled = |key: ImageKey| {
            Some(ImageCell { key, source: self.field(key.name())?.get() }).filter(|cell| !is_empty(cell.source))
        };
        ImageKey::ALL.into_iter().find_map(filled)
    }

    pub fn images(&self) -> Vec<Cow<'a, str>> {
        let Some(ImageCell { source, .. }) = self.image_cell() else { return Vec::new() };
        if let Ok(path) = serde_json::from_str(source) {
            return vec![Cow::Borrowed(path)];
        }
        let images = match serde_json::from_str(source).unwrap_or_default() {
            Value::Array(images) => images,
            image => vec![image],
        };
        images
            .iter()
            .filter_map(|image| image.as_str().or(image["path"].as_str()))
            .map(|path| path.to_owned().into())
            .collect()
    }

    /// `None` if it has no image.
    pub fn image_form(&self) -> Option<ImageForm> {
        let Some(ImageCell { source, .. }) = self.image_cell() else {
            let turns = self.turns().ok()?.value.get();
            return [r#""image":"#, r#""image_url":"#]
                .iter()
                .any(|key| turns.contains(key))
                .then_some(ImageForm::InTurns);
        };
        match source.trim_start_matches('[').trim_start().as_bytes()[0] {
            b']' => None,
            b'{' => Some(ImageForm::Object),
            _ => Some(ImageForm::Path),
        }
    }

    pub fn turns(&self) -> serde_json::Result<Turns<'a>> {
        let found = TURN_KEYS.into_iter().find_map(|key| Some(Turns { key, value: self.field(key)? }));
        found.filter(|turns| turns.value.get().starts_with('[')).ok_or_else(|| Error::custom("the row has no list of `conversations` or `messages`; mix takes dialogues, such as dialogues.json or an export"))
    }

    /// Ids become strings, since Arrow refuses a column of both. An empty `image` goes, since LLaVA tests for the key.
    pub fn write(&self, out: &mut Vec<u8>, turns: Option<&[Value]>) -> serde_json::Result<Option<ImageField>> {
        let (image, mut image_field) = (self.image_cell(), None);
        let fields = self.0.iter().filter(|(key, value)| key != "image" || !is_empty(value.get()));
        for (index, (key, value)) in fields.enumerate() {
            out.push(if index == 0 { b'{' } else { b',' });
            let start = out.len() as u32;
            serde_json::to_writer(&mut *out, key)?;
            out.push(b':');
            match turns {
                Some(turns) if TURN_KEYS.contains(&key.as_str()) => serde_json::to_writer(&mut *out, turns)?,
                _ if key == "id" && !value.get().starts_with('"') => {
                    serde_json::to_writer(&mut *out, if value.get() == "null" { "" } else { value.get() })?
                }
                _ => out.extend_from_slice(value.get().as_bytes()),
            }
            if let Some(ImageCell { key, source }) = image.filter(|cell| cell.key.name() == key) {
                let column = ImageColumn { key, is_list: source.starts_with('[') };
                image_field = Some(ImageField { column, span: start..out.len() as u32 });
            }
        }
        out.push(b'}');
        Ok(image_field)
    }
}

fn is_empty(source: &str) -> bool {
    matches!(source, "null" | "\"\"")
}

impl<'de> Deserialize<'de> for TrainingRow<'de> {
    fn deserialize<D: Deserializer<'de>>(parser: D) -> Result<Self, D::Error> {
        parser.deserialize_map(TrainingRow(Vec::with_capacity(4)))
    }
}

impl<'de> Visitor<'de> for TrainingRow<'de> {
    type Value = Self;

    fn expecting(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str("a dialogue as a JSON object")
    }

    fn visit_map<M: MapAccess<'de>>(mut self, mut map: M) -> Result<Self, M::Error> {
        while let Some(field) = map.next_entry()? {
            self.0.push(field);
        }
        Ok(self)
    }
}
