//! One turn of a dialogue, as LLaVA's `conversations` or the chat trainers' `messages` hold it.

use serde_json::Value;

pub fn is_from_user(turn: &Value) -> bool {
    turn["from"] == "human" || turn["role"] == "user"
}

pub fn content_key(turn: &Value) -> &'static str {
    if turn.get("value").is_some() { "value" } else { "content" }
}

pub fn text(turn: &Value) -> String {
    match &turn[content_key(turn)] {
        Value::Array(parts) => parts.iter().filter_map(|part| part["text"].as_str()).collect::<Vec<_>>().join("\n"),
        content => content.as_str().unwrap_or_default().into(),
    }
}
