//! The simulated model: varied replies that follow the guidance in their prompt.

use std::collections::HashMap;
use std::hash::{DefaultHasher, Hash, Hasher};

use serde_json::{Map, Value};

use crate::Settings;
use crate::wording;

const IMAGE_TOKENS: u64 = 85;

/// Counts the replies given for each question, so that the next one differs.
#[derive(Default)]
pub struct Writer(HashMap<u64, usize>);

pub fn hash(text: &str) -> u64 {
    let mut hasher = DefaultHasher::new();
    text.hash(&mut hasher);
    hasher.finish()
}

pub fn text_of(message: &Value) -> &str {
    let parts = || message["content"].as_array()?.iter().find_map(|part| part["text"].as_str());
    message["content"].as_str().or_else(parts).unwrap_or_default()
}

pub fn last_message(body: &Value) -> &str {
    body["messages"].as_array().and_then(|messages| messages.last()).map_or("", text_of)
}

/// Not quite the client's own guess, so that it has something to learn.
pub fn message_tokens(message: &Value) -> u64 {
    text_of(message).len() as u64 * 10 / 42 + 3
}

pub fn schema_tokens(body: &Value) -> u64 {
    body.get("response_format").map_or(0, |format| format.to_string().len() as u64 / 4)
}

pub fn prompt_tokens(body: &Value, settings: &Settings) -> u64 {
    let messages = || body["messages"].as_array().into_iter().flatten();
    let parts = messages().filter_map(|message| message["content"].as_array()).flatten();
    let images = parts.filter(|part| part["type"] == "image_url" && !settings.drop_images).count() as u64;
    messages().map(message_tokens).sum::<u64>() + schema_tokens(body) + images * IMAGE_TOKENS
}

impl Writer {
    /// The text of one choice.
    pub fn content(&mut self, body: &Value, settings: &Settings) -> String {
        if settings.greedy {
            self.0.clear();
        }
        let text = last_message(body);
        if !text.contains("\nq1:\n") {
            return self.reply(text);
        }
        let items = text
            .split("\nq")
            .filter_map(|item| item.split_once(":\n"))
            .filter(|(number, _)| number.parse::<u32>().is_ok());
        let wanted =
            text.split_once("array of ").and_then(|(_, rest)| rest.split(' ').next()?.parse().ok()).unwrap_or(2);
        // A map sorts q10 before q2, which shows a client that goes by order.
        let replies: Map<_, _> = items
            .map(|(number, item)| (format!("q{number}"), (0..wanted).map(|_| self.reply(item)).collect()))
            .collect();
        Value::Object(replies).to_string()
    }

    fn reply(&mut self, item: &str) -> String {
        let line = |label| item.lines().rev().find_map(|line| line.strip_prefix(label));
        let question = line("Question: ").unwrap_or_else(|| item.lines().next().unwrap_or_default());
        let count = self.0.entry(hash(question)).or_default();
        *count += 1;
        let agreed = line("Agreed answer: ").map(|answer| format!("the answer is \"{answer}\". State it as a fact."));
        let guidance = line("Guidance: ").or(agreed.as_deref()).unwrap_or_default();
        wording::reply(question, guidance, *count + hash(question) as usize % 1000)
    }
}
