//! Several rows in one request, answered as `{"q1": ["..", ".."], "q2": ..}`.

use std::fmt;

use serde::de::{Deserializer, MapAccess, Visitor};
use serde_json::{Map, Value, json};

use crate::PackItem;

pub fn label(index: usize) -> String {
    format!("q{}", index + 1)
}

pub fn plain_text(items: &[PackItem], replies: u32) -> String {
    let items: String = items.iter().map(|PackItem { label, text }| format!("\n\n{label}:\n{text}")).collect();
    format!("Answer each item. Return a JSON object that maps each label to an array of {replies} replies.{items}")
}

/// Long and short replies average out over a pack, so each needs less room than one alone.
pub fn token_cap(rows: usize, replies: u32, max_tokens: u32) -> u64 {
    let (rows, each) = (rows as u64, u64::from(replies) * u64::from(max_tokens));
    each + (rows - 1) * each * 5 / 8 + rows * 10
}

pub fn schema(rows: usize, replies: u32) -> Value {
    let labels: Vec<_> = (0..rows).map(label).collect();
    let answers = json!({"type": "array", "items": {"type": "string"}, "minItems": replies, "maxItems": replies});
    let properties: Map<_, _> = labels.iter().map(|label| (label.clone(), answers.clone())).collect();
    let schema = json!({"type": "object", "properties": properties, "required": labels, "additionalProperties": false});
    json!({"type": "json_schema", "json_schema": {"name": "replies", "strict": true, "schema": schema}})
}

/// Each row's replies, matched by label. Of an object that was cut off, the whole entries are kept.
pub fn unpack(text: &str, rows: usize) -> Vec<Vec<String>> {
    let mut entries = Vec::new();
    // Without a schema, models put prose or a code fence around the object.
    let object = text.find('{').map_or("", |start| &text[start..]);
    let _ = serde_json::Deserializer::from_str(object).deserialize_map(Entries(&mut entries));
    let replies_for = |index| {
        let label = label(index);
        let mut found = entries.iter().filter(|(key, _)| key.trim().eq_ignore_ascii_case(&label));
        // A label that comes twice has lost track of its row.
        let items = match (found.next(), found.next()) {
            (Some((_, Value::Array(items))), None) => items.as_slice(),
            (Some((_, single)), None) => std::slice::from_ref(single),
            _ => &[],
        };
        items
            .iter()
            .filter_map(Value::as_str)
            .map(str::trim)
            .filter(|reply| !reply.is_empty())
            .map(String::from)
            .collect()
    };
    (0..rows).map(replies_for).collect()
}

struct Entries<'a>(&'a mut Vec<(String, Value)>);

impl<'de> Visitor<'de> for Entries<'_> {
    type Value = ();

    fn expecting(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str("an object")
    }

    fn visit_map<M: MapAccess<'de>>(self, mut map: M) -> Result<(), M::Error> {
        while let Some(entry) = map.next_entry()? {
            self.0.push(entry);
        }
        Ok(())
    }
}
