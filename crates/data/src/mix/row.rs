//! A training row as its fields' source text, so that what is not changed is copied as it is.

use std::borrow::Cow;
use std::fmt;

use compact_str::CompactString;
use serde::de::{Deserialize, Deserializer, Error, MapAccess, Visitor};
use serde_json::Value;
use serde_json::value::RawValue;

/// LLaVA's, and the chat trainers'.
const TURN_KEYS: [&str; 2] = ["conversations", "messages"];

pub struct Row<'a>(Vec<(CompactString, &'a RawValue)>);

impl<'a> Row<'a> {
    fn field(&self, name: &str) -> Option<&'a RawValue> {
        self.0.iter().find(|(key, _)| key == name).map(|(_, value)| *value)
    }

    pub fn id(&self) -> &str {
        self.field("id").map_or("", |id| id.get().trim_matches('"'))
    }

    /// The first image's path.
    pub fn image(&self) -> Option<Cow<'a, str>> {
        let text = self.field("image").or_else(|| self.field("images"))?.get();
        match text.starts_with('[') {
            true => serde_json::from_str::<Vec<String>>(text).ok()?.into_iter().next().map(Cow::Owned),
            false => serde_json::from_str(text)
                .map(Cow::Borrowed)
                .or_else(|_| serde_json::from_str(text).map(Cow::Owned))
                .ok(),
        }
    }

    pub fn turns(&self) -> serde_json::Result<(&'static str, &'a RawValue)> {
        let found = TURN_KEYS
            .into_iter()
            .find_map(|key| Some((key, self.field(key)?)))
            .filter(|(_, turns)| turns.get().starts_with('['));
        found.ok_or_else(|| Error::custom("the row has no list of `conversations` or `messages`; mix takes dialogues, such as dialogues.json or an export"))
    }

    /// Ids become strings, since Arrow refuses a column of both. An empty `image` goes, since LLaVA tests for the key.
    pub fn write(&self, out: &mut Vec<u8>, turns: Option<&[Value]>) -> serde_json::Result<()> {
        let fields = self.0.iter().filter(|(key, value)| key != "image" || !matches!(value.get(), "null" | "\"\""));
        for (index, (key, value)) in fields.enumerate() {
            out.push(if index == 0 { b'{' } else { b',' });
            serde_json::to_writer(&mut *out, key)?;
            out.push(b':');
            match turns {
                Some(turns) if TURN_KEYS.contains(&key.as_str()) => serde_json::to_writer(&mut *out, turns)?,
                _ if key == "id" && !value.get().starts_with('"') => {
                    serde_json::to_writer(&mut *out, if value.get() == "null" { "" } else { value.get() })?
                }
                _ => out.extend_from_slice(value.get().as_bytes()),
            }
        }
        out.push(b'}');
        Ok(())
    }
}

impl<'de> Deserialize<'de> for Row<'de> {
    fn deserialize<D: Deserializer<'de>>(parser: D) -> Result<Self, D::Error> {
        parser.deserialize_map(Row(Vec::with_capacity(4)))
    }
}

impl<'de> Visitor<'de> for Row<'de> {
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
