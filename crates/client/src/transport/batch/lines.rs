//! The JSON Lines of a batch, in both directions.

use std::collections::HashMap;

use serde::Deserialize;
use serde_json::value::RawValue;
use serde_json::{Value, json};

use crate::cache::{BatchLine, BatchRecord, Wanted};
use crate::engine::{Engine, Sent, replies_by_row};
use crate::wire::{Completion, CutText, Failure, Outcome, Response};
use crate::{Cache, Job, Result, Usage};

pub const CHAT_PATH: &str = "/v1/chat/completions";

/// The id follows from what is asked and what is held, so exporting twice gives the same file.
pub fn batch_line(prompts: Vec<Wanted>) -> BatchLine {
    // Starting with the key puts these records in the order in which they are written.
    let (key, hash) = (String::from(prompts[0].key), blake3::hash(json!(prompts).to_string().as_bytes()));
    BatchLine { custom_id: format!("idk-{}{}", &key[..8], &hash.to_hex()[..24]), prompts }
}

pub fn request_line(line: &BatchLine, path: &str, body: &[u8]) -> Vec<u8> {
    let head = format!(r#"{{"custom_id":"{}","method":"POST","url":"{path}","body":"#, line.custom_id);
    [head.as_bytes(), body, b"}\n"].concat()
}

#[derive(Deserialize)]
pub struct ResultLine<'a> {
    pub custom_id: String,
    #[serde(borrow)]
    response: Option<LineResponse<'a>>,
    #[serde(default)]
    error: Value,
    /// Only a file of requests has this.
    pub method: Option<String>,
}

#[derive(Deserialize)]
struct LineResponse<'a> {
    status_code: Option<u16>,
    #[serde(borrow)]
    body: Option<&'a RawValue>,
}

impl ResultLine<'_> {
    /// Whether the provider counts it as completed, which it does even if its text is of no use.
    pub fn is_completed(&self) -> bool {
        self.response.as_ref().is_some_and(|response| (200..300).contains(&response.status_code.unwrap_or(200)))
    }

    pub fn outcome(&self, cut_text: CutText) -> Outcome {
        let status = self.response.as_ref().and_then(|response| response.status_code);
        let response = |status, body| Response { status, headers: Default::default(), body };
        match self.response.as_ref().and_then(|response| response.body) {
            Some(body) => Outcome::read(&response(status.unwrap_or(200), body.get().into()), cut_text),
            None if status.is_none() && self.error["code"].as_str().is_some_and(|code| code.starts_with("batch_")) => {
                Failure::NotRun.into()
            }
            None => {
                // vLLM's error is a string, an error, or an error inside another.
                let body = json!({"error": self.error.get("error").unwrap_or(&self.error)}).to_string();
                Failure::of(&response(status.unwrap_or(500), body)).into()
            }
        }
    }
}

/// How to read a line's result with no job at hand.
pub fn cut_text(line: &BatchLine) -> CutText {
    if line.prompts.len() > 1 { CutText::UsableInPart } else { CutText::Useless }
}

/// Stores a line's replies with no job at hand. Returns how many were new.
pub fn store(cache: &mut Cache, line: &BatchLine, completion: Completion, usage: Option<Usage>) -> Result<usize> {
    let by_row = replies_by_row(completion, usage, line.prompts.len(), 0, Some(&line.custom_id));
    let mut new = 0;
    for (wanted, replies) in line.prompts.iter().zip(by_row) {
        new += cache.add_replies(wanted.key, replies)?.new_replies;
    }
    Ok(new)
}

/// Takes the rows that these batches hold out of the queue, and returns their lines.
pub fn adopt<J: Job>(engine: &mut Engine<J>, batches: &[BatchRecord]) -> Result<HashMap<String, Sent>> {
    if batches.is_empty() {
        return Ok(HashMap::new());
    }
    let mut lines = Vec::new();
    for custom_id in batches.iter().flat_map(|batch| &batch.custom_ids) {
        lines.extend(engine.cache.batch_line(custom_id)?);
    }
    engine.adopt(lines)
}
